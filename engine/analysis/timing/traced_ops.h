#pragma once

// The ops of a trace that stand for work, as opposed to the constants, inputs and plumbing around them.

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

struct TracedOp {
    std::string type;
    size_t position = 0; ///< In the order of tracing.
    bool used = false;   ///< A result or an effect of the function depends on it.
};

/// By node name, with "FUNCTION::" before those of library functions. Empty when the graph is missing or damaged.
std::map<std::string, TracedOp> tracedOps(const session::Session& session, session::Id run, session::Id trace);

/// None when the backend did not report the graph that ran.
std::optional<OptimizedOps> countOptimizedOps(const session::Session& session, session::Id run, session::Id trace);

} // namespace tfscope::analysis
