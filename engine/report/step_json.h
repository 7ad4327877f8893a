#pragma once

#include "report/report_data.h"

#include <nlohmann/json_fwd.hpp>

namespace tfscope::report {

/// Adds each function's `steps`, and `layers`, `layer_steps`, `pipelines` and `peak`.
void addStepsJson(const ReportData& data, nlohmann::ordered_json& report);

} // namespace tfscope::report
