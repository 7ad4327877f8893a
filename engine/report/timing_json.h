#pragma once

#include "report/report_data.h"

#include <nlohmann/json_fwd.hpp>

namespace tfscope::report {

/// The diagnosis with the breakdown and the comparisons: all that docs/report.schema.json describes.
nlohmann::ordered_json fullJsonReport(const ReportData& data);

} // namespace tfscope::report
