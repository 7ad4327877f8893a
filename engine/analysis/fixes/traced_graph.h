#pragma once

// A recorded graph, as far as telling two traces apart needs.

#include "session/session.h"

namespace tfscope::analysis {

struct TracedNode {
    std::string name; ///< The same for the same node of another trace, also inside a loop or a branch.
    std::string op;
    session::Id site = 0;
    std::vector<size_t> inputs;                              ///< Indices of nodes.
    std::string attributes;                                  ///< Those that say what it computes.
    std::vector<std::optional<std::vector<int64_t>>> shapes; ///< Of its outputs.
    bool inBody = false;
    bool seeded = false; ///< It draws from a random stream that a seed fixes.

    /// Of a constant.
    std::string dtype;
    std::string content;
    std::vector<double> numbers; ///< Empty for strings, and for more than a few thousand.

    bool isConstant() const { return op == "Const"; }
};

/// The nodes of the main graph and then of its functions, each in order. Empty if the session has no graph.
std::vector<TracedNode> tracedNodes(const session::Session& session, session::Id run, session::Id trace);

} // namespace tfscope::analysis
