#pragma once

// XLA's compilations in the text report. Without `all`, a long table loses its middle.

#include "analysis/diagnosis.h"

namespace tfscope::report {

/// What goes under the function's traces. Empty if it was never compiled.
std::string compilationsText(const analysis::Diagnosis& diagnosis, const analysis::FunctionDiagnosis& function,
                             bool all);
/// Those of no listed function.
std::string otherCompilationsText(const analysis::Diagnosis& diagnosis, bool all);

} // namespace tfscope::report
