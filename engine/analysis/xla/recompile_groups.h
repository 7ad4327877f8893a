#pragma once

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// Compilations of one function, under traces that already had one, with the same cause, input and calling line.
struct RecompileGroup {
    Id function = 0;
    CompileCause cause = CompileCause::Shape;
    std::string part; ///< As `partOf` gives it.
    /// The input that best tells the cause, then the arguments that always changed with it. None for an unknown cause.
    std::vector<std::string> arguments;
    Id site = 0;
    std::vector<Id> compilations; ///< In order.
    int64_t compileNs = 0;
    int64_t values = 0; ///< How many shapes or values the input took, the one before the first included.

    /// "`data[0]` and `data[1]`".
    std::string subject() const;
    /// "`pulse` took 30 shapes at line 18".
    std::string summary(const session::Run& run) const;
};

/// The largest first, but those of gradients, which only follow their function, last.
std::vector<RecompileGroup> groupRecompilations(const Diagnosis& diagnosis, const FunctionDiagnosis& function);

/// The inputs that ever changed from one compilation to another, those that did so most often first.
std::vector<std::string> changingInputs(const Diagnosis& diagnosis, const FunctionDiagnosis& function);

/// The function's compilations by program, each in order.
std::vector<std::vector<Id>> programsOf(const session::Run& run, const FunctionDiagnosis& function);

} // namespace tfscope::analysis
