#pragma once

// A traced graph with what the probe said of each node: its line, its layer and its part in a step.

#include "analysis/steps/flops.h"
#include "session/session.h"

#include <set>
#include <unordered_map>

namespace tfscope::proto {
class GraphDef;
}

namespace tfscope::analysis {

class ModelGraph {
public:
    struct Node;
    struct Edge {
        const Node* from = nullptr; ///< Null for an argument of a function.
        Sizes sizes{-1};            ///< One open axis if even the rank is open.
    };

    struct Node {
        const proto::NodeDef* def = nullptr;
        std::string function; ///< Empty in the main graph.
        std::string address;
        session::Id site = 0;
        session::NodeTag tag;
        Sizes output{-1};
        bool givesFloats = false;
        int elementBytes = 0; ///< Of its first output. 0 if that is no number.
        std::vector<Edge> inputs;
    };

    /// Empty when the graph is missing or damaged.
    ModelGraph(const session::Session& session, session::Id run, session::Id trace);
    ModelGraph(const ModelGraph&) = delete;
    ModelGraph& operator=(const ModelGraph&) = delete;
    ~ModelGraph();

    /// In the order of tracing within each function.
    const std::vector<Node>& nodes() const { return m_nodes; }
    const Node* find(const std::string& address) const;
    /// The functions that the node runs, and those that they run.
    std::set<std::string> bodiesOf(const Node& node) const;
    /// The main graph and the functions that it always calls.
    std::set<std::string> alwaysRun() const;

private:
    void addBodies(const Node& node, bool onlyCalls, std::set<std::string>& found) const;

    std::unique_ptr<proto::GraphDef> m_graph;
    std::vector<Node> m_nodes;
    std::unordered_map<std::string, size_t> m_byAddress;
    std::unordered_map<std::string, std::pair<size_t, size_t>> m_ranges; ///< Of each function's nodes.
};

} // namespace tfscope::analysis
