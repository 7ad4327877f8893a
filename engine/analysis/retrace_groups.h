#pragma once

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// Retraces of one function with the same cause, argument and call line.
struct RetraceGroup {
    Id function = 0;
    Cause cause = Cause::PythonValue;
    Rebirth rebirth = Rebirth::None;
    std::string argument; ///< A sequence, when several of its items changed.
    std::string file;
    int line = 0;
    std::vector<Id> traces; ///< In order.
    int64_t traceNs = 0;
    /// How many distinct values, shapes or objects the argument took, the one before the first retrace included.
    int64_t distinct = 0;
    std::vector<std::string> values; ///< Their texts, unless the argument is a sequence.

    /// "`step` took 24 values at line 20".
    std::string summary(const session::Run& run) const;
};

/// Every trace but the first call, the largest group first.
std::vector<RetraceGroup> groupRetraces(const Diagnosis& diagnosis, const FunctionDiagnosis& function);
/// Of some of a function's traces.
std::vector<RetraceGroup> groupRetraces(const Diagnosis& diagnosis, Id function, const std::vector<Id>& traces);

} // namespace tfscope::analysis
