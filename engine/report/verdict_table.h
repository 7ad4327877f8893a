#pragma once

// All of a comparison's verdicts at a glance, for the window and the reports.

#include "report/timing_tables.h"

namespace tfscope::report {

/// The verdict as the few words that open its sentence: "Keep the decorator".
std::string adviceOf(const analysis::FunctionComparison& function);
/// A row for each function: its name and advice, and then figures.
TextRows verdictRows(const analysis::Comparison& comparison);

} // namespace tfscope::report
