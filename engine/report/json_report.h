#pragma once

#include "analysis/diagnosis.h"

#include <nlohmann/json_fwd.hpp>

namespace tfscope::report {

/// The report of docs/reports.md, as a value. Every `comparison` is null, for a caller that has one to fill in.
nlohmann::ordered_json jsonReport(const analysis::Diagnosis& diagnosis);
nlohmann::ordered_json findingsJson(const session::Run& run, const std::vector<analysis::Finding>& findings);

/// Indented, with a final line end. Bytes that are not UTF-8 are replaced.
std::string jsonText(const nlohmann::ordered_json& value);

} // namespace tfscope::report
