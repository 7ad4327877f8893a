#pragma once

#include "runtime/graph/value.h"

namespace tfscope::runtime {

struct Node {
    Graph* graph = nullptr;
    const OpDef* op = nullptr;
    int index = 0;     ///< In the graph. Data inputs always come earlier.
    unsigned site = 0; ///< Where the program made it, as numbered by the site provider; 0 when unknown.
    std::string name;
    std::string_view device;
    SmallVector<Output, 2> inputs;
    std::vector<Node*> controlInputs;
    Attrs attrs;
    ValueTypes outputs;
    SmallVector<uint64_t, 1> outputIds;
    std::shared_ptr<const CustomGradient> customGradient;
    std::shared_ptr<const Node> unextended; ///< As it was before the first extend(), if there was one.

    bool is(std::string_view opName) const { return op->name == opName; }
    /// The given value, or else the default.
    const AttrValue& attr(std::string_view attrName) const;
    DTypes inputTypes() const;
    /// Never OfBodies.
    Effect effect() const;
    /// For a gradient that needs a call, branch or loop to keep more: the node takes new attributes and further inputs
    /// (which must come earlier in the graph, or be Const or Placeholder nodes, or depend on such only), and gains the
    /// outputs that they imply. Its earlier outputs must keep their meaning.
    void extend(const Attrs& changed, std::span<const Output> moreInputs = {});
};

inline const ValueType& Output::type() const {
    return node->outputs[index];
}

/// The nodes of one trace, in program order. Nodes are only ever added, and their addresses are stable.
class Graph : public std::enable_shared_from_this<Graph> {
public:
    /// The graph may capture eager tensors, and the values of `outer` and of the graphs around that.
    static GraphPtr make(std::string name, const GraphPtr& outer);
    ~Graph();

    const std::string& name() const;
    GraphPtr outer() const;
    int nodeCount() const;
    Node& node(int index) const;
    Node* findNode(std::string_view name) const;

    /// Checks dtypes and runs the shape rule. Most code wants applyOp().
    Node& addNode(const OpDef& op, std::span<const Output> inputs, Attrs attrs, std::string_view name = {});
    /// Adds a ready-made node with no checks, for a graph that is only to be looked at. Its name is made unique.
    Node& adoptNode(Node node);
    Value addPlaceholder(const ValueType& type, std::string_view name = "Placeholder");

    /// `value` as this graph sees it. One from outside becomes a further input, once: a Placeholder, or a Const for a
    /// small eager tensor. Throws TypeError for a value of an unrelated graph.
    Output capture(const Value& value, std::string_view name = {});
    /// The nodes that stand for captures, and what each stands for, in the order of capture.
    std::vector<Output> internalCaptures() const;
    std::vector<Value> externalCaptures() const;
    /// What a node stands for, if it is a capture whose graph is still alive.
    Value capturedBy(const Node& node) const;
    /// The first `count` nodes, each preceded by any later ones that Node::extend has made it depend on.
    std::vector<Node*> nodesInOrder(int count) const;

    /// Empty, or ending in '/'.
    const std::string& nameScope() const;
    void setNameScope(std::string scope);
    /// Reserves `name` within the current scope, with a suffix if it is taken, and returns it in full.
    std::string uniqueName(std::string_view name);
    /// Nodes added from now on get these control inputs.
    std::vector<Node*>& controlScope();

private:
    Graph();
    struct State;
    std::unique_ptr<State> m_state;
};

/// The graph that this thread is tracing; null when it runs eagerly.
Graph* currentGraph();
GraphPtr currentGraphPtr();

/// While it lives, this thread's ops go to `graph`, or run eagerly if that is null. Outer tapes see none of them.
class GraphScope {
public:
    explicit GraphScope(GraphPtr graph);
    ~GraphScope();
    GraphScope(const GraphScope&) = delete;
    GraphScope& operator=(const GraphScope&) = delete;

private:
    struct Saved;
    std::unique_ptr<Saved> m_saved;
};

/// Prefixes the names of the nodes made while it lives. It does nothing in eager mode.
class NameScope {
public:
    explicit NameScope(std::string_view name);
    ~NameScope();
    NameScope(const NameScope&) = delete;
    NameScope& operator=(const NameScope&) = delete;

private:
    GraphPtr m_graph;
    std::string m_saved;
};

} // namespace tfscope::runtime
