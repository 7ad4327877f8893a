#pragma once

#include "report/report_data.h"

#include <nlohmann/json_fwd.hpp>

namespace tfscope::report {

/// Null for a run that recorded no memory.
nlohmann::ordered_json memoryJson(const ReportData& data);

} // namespace tfscope::report
