#pragma once

// What to do about a function that XLA compiles for each shape, whether or not it is traced for each too.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// How to pad `argument`, which `subject` spells, and what each padding would leave. Empty if no shape varied.
std::string paddingAdvice(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const std::string& argument,
                          const std::string& subject);

/// What to do if the shapes cannot be helped, as a clause.
std::string wayOutOfXla(const session::Run& run, const session::Compilation& example);

/// The cure for retraces of a compiled function, given the one that would serve a plain function.
std::string cureUnderXla(const Diagnosis& diagnosis, const FunctionDiagnosis& function, Cause cause,
                         const std::string& argument, std::string plainCure);

} // namespace tfscope::analysis
