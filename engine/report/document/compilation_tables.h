#pragma once

#include "analysis/diagnosis.h"
#include "report/document/document.h"

namespace tfscope::report {

/// Appends the second level of the function's cache, if XLA compiled it, and what padding would make of that.
void addCompilations(Section& section, const analysis::Diagnosis& diagnosis,
                     const analysis::FunctionDiagnosis& function);

} // namespace tfscope::report
