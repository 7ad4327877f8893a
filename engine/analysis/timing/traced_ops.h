#pragma once

// The ops of a trace that stand for work, as opposed to the constants, inputs and plumbing around them.

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

struct TracedOp {
    std::string type;
    size_t position = 0; ///< In the order of tracing.
    session::Id site = 0;
    bool used = false; ///< A result or an effect of the function depends on it.
};

/// By node name, with "FUNCTION::" before those of library functions. Empty when the graph is missing or damaged.
std::map<std::string, TracedOp> tracedOps(const session::Session& session, session::Id run, session::Id trace);

/// The source line of each op that ran. A graph's op often has none of its own, and takes that of its traced nodes.
class OpSites {
public:
    OpSites(const session::Session& session, session::Id run) : m_session(session), m_run(run) {}

    session::Id of(const session::OpName& name);

private:
    const session::Session& m_session;
    session::Id m_run;
    std::map<session::Id, std::map<std::string, TracedOp>> m_traces;
};

/// None when the backend did not report the graph that ran.
std::optional<OptimizedOps> countOptimizedOps(const session::Session& session, session::Id run, session::Id trace);

/// Whether the op keeps a random state of its own, which a graph and eager code seed in different ways.
bool isRandomOp(std::string_view type);

} // namespace tfscope::analysis
