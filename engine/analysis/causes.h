#pragma once

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// Gives each of the function's traces its number, cause and changes.
void explainTraces(const FunctionDiagnosis& function, Diagnosis& diagnosis);

} // namespace tfscope::analysis
