#pragma once

#include "formats/hlo.h"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tfscope::proto {
class GraphDef;
class NodeDef;
} // namespace tfscope::proto

namespace tfscope::layout {

constexpr int none = -1;

struct NodeSketch;

enum class Role : uint8_t { Op, Input, Capture, Variable, VariableRead, Constant, Missing };
enum class Change : uint8_t { Same, Added, Removed, Changed };

struct Input {
    int node = none;
    int output = 0; ///< `none` when a function's body names an output whose position is not known.
    bool control = false;
    Change change = Change::Same;
};

struct Node {
    const proto::NodeDef* def = nullptr; ///< Made up for a function's arguments and for missing nodes.
    const NodeSketch* sketch = nullptr;  ///< While it is being traced, `def` has only its name and op.
    int body = 0;
    Role role = Role::Op;
    bool isOutput = false;
    Change change = Change::Same;
    int64_t site = 0;
    std::vector<Input> inputs;
    std::vector<int> consumers;
    std::vector<int> bodies; ///< What it calls: a function, its branches, or its condition and loop body.
    Input binding;           ///< For an argument of a body: what the caller passes.
    std::string variable;    ///< The name of the variable or captured tensor behind it.
    std::string origin;      ///< As run or as compiled: the address of the traced node that it was made from.
    std::string path;        ///< What it is grouped by, if not its name: for XLA's, the name scope of that node.
    int64_t bytes = 0;       ///< And the buffers that XLA gave it.
    std::string changes;     ///< For Change::Changed: one line for each difference.

    const std::string& name() const;
    const std::string& op() const;
};

/// The main graph, or one use of a library function. A function that is called from two nodes has two bodies.
struct Body {
    std::string function; ///< Empty for the main graph.
    std::string label;    ///< "then", "loop body" and so on.
    int caller = none;
    std::vector<int> nodes;
    bool hasParts = false; ///< It is a training step, and its nodes' paths begin with their parts.
};

/// What is known of a graph beyond its GraphDef. Nodes are named as Graph::address names them.
struct GraphHints {
    struct Capture {
        bool variable = false;
        std::string name;
    };
    std::string function; ///< The library function to show in place of the main graph.
    std::map<std::string, std::vector<int64_t>> sites;
    std::map<std::string, Capture> captures;
    std::vector<std::vector<std::string>> fusions;
    /// Like `sites`, for the body of a training step: the group that each node goes in.
    std::map<std::string, std::vector<std::string_view>> parts;
};

/// A GraphDef with its names resolved and its calls expanded. A body's nodes come after the node that calls it.
struct Graph {
    std::vector<Node> nodes;
    std::vector<Body> bodies;
    std::vector<std::vector<int>> fusions; ///< Nodes that ran as one.
    std::vector<std::string> problems;     ///< Faults that did not stop it being read, for the user.
    std::vector<std::shared_ptr<const void>> storage;
    int64_t program = 0; ///< For a graph as compiled, whose nodes are instructions: the session's id for it.
    formats::HloMemory memory;

    bool isFusion(int node) const { return program && nodes[node].bodies.size() == 1 && nodes[node].op() == "fusion"; }
    /// "NAME" in the main graph and for an instruction, and "FUNCTION::NAME" in a library function, as in sessions.
    std::string address(int node) const;
    /// The first node with this address, or else with this origin, or `none`. It takes linear time.
    int find(const std::string& address) const;
    /// A body's nodes, each after its inputs wherever no cycle prevents that.
    std::vector<int> sorted(int body) const;
    /// Marks the nodes that the given ones depend on (or that depend on them), through calls too, and themselves.
    std::vector<bool> reach(const std::vector<int>& from, bool upstream) const;
    /// Fills in Node::consumers.
    void linkConsumers();
};

/// Never fails on a malformed graph: see Graph::problems. Throws FormatError if `hints.function` is not in it.
Graph buildGraph(std::shared_ptr<const proto::GraphDef> def, const GraphHints& hints = {});

} // namespace tfscope::layout
