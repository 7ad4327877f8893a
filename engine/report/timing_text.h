#pragma once

#include "report/report_data.h"

namespace tfscope::report {

/// Each function's figures, ending with its verdict. `detailed` adds the tables.
std::string comparisonText(const session::Run& run, const analysis::Comparison& comparison, bool detailed);

/// The diagnosis, where the time went, and the comparison if there is one.
std::string fullTextReport(const ReportData& data, bool allTraces = false);

} // namespace tfscope::report
