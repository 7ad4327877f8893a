#pragma once

#include "session/session.h"

#include <span>
#include <unordered_map>

namespace tfscope::analysis {

/// Finds a trace's nodes by the names that XLA has for them, in its instructions and in its errors. XLA inlines
/// calls, and puts the calling node's name in front of those inside, but compiles each loop body and branch apart.
class NodePaths {
public:
    struct Node {
        std::string address; ///< "NAME", or "FUNCTION::NAME".
        std::string type;
        session::Id site = 0;
    };

    /// Empty when the graph is missing or damaged.
    NodePaths(const session::Session& session, session::Id run, session::Id trace);

    /// The names of the graph's library functions.
    const std::vector<std::string>& functions() const { return m_functions; }

    /// Looks from each of the `roots` in turn, which are functions or "" for the main graph, and then from anywhere.
    /// `type` may be empty. Null where several nodes fit, since no line is better than a wrong one.
    const Node* find(const std::string& path, std::string_view type, std::span<const std::string> roots) const;

private:
    struct Reached {
        std::string root;
        size_t node = 0;
    };

    std::vector<Node> m_nodes;
    std::vector<std::string> m_functions;
    std::unordered_map<std::string, std::vector<Reached>> m_byPath;
};

} // namespace tfscope::analysis
