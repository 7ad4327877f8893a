#pragma once

#include "analysis/diagnosis.h"

namespace tfscope::report {

/// The findings with their source and fixes, then every function with the cause of its traces. Unless `allTraces`,
/// a long list of traces is cut in the middle.
std::string textReport(const analysis::Diagnosis& diagnosis, bool allTraces = false);

/// A few lines for the end of a run: the totals and the gravest findings.
std::string textSummary(const analysis::Diagnosis& diagnosis);

/// A paragraph for each thing that the run could not see.
std::string notSeenLines(const analysis::Diagnosis& diagnosis, const std::string& prefix);

/// "train.py:20: slow: MESSAGE [retracing]", on one line, as editors and CI systems read it.
std::string findingLine(const std::string& place, const analysis::Finding& finding);

} // namespace tfscope::report
