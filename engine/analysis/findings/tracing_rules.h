#pragma once

// The rules of tracing that scripts die of, and how each shows in an exception of either backend.

#include "session/run.h"

namespace tfscope::analysis {

/// Where an exception was raised. A rule can apply in several.
enum ErrorStage : unsigned { BeforeTrace = 1, InTrace = 2, InGraph = 4, OutsideCalls = 8 };

/// Which statement broke the rule.
enum class Culprit { Raiser, Method, Constructor, TensorStore, Return, ArgumentChange };

struct TracingRule {
    unsigned stages;
    /// The rule applies if "TYPE: MESSAGE", in lower case, holds one of these. An empty one matches anything.
    std::vector<std::string_view> signs;
    Culprit culprit;
    std::string_view message; ///< {0} is the function and {1} the name that the culprit stored to. So in `fix`.
    std::string_view fix;
};

/// Null for an error that eager code would raise just the same.
const TracingRule* ruleBrokenBy(const session::ScriptError& error, ErrorStage stage);

} // namespace tfscope::analysis
