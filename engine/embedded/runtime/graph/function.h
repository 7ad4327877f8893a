#pragma once

#include "runtime/graph/graph.h"

#include <atomic>
#include <map>

namespace tfscope::runtime {

/// What the executor makes of a function, and the function owns.
class CompiledForm {
public:
    virtual ~CompiledForm() = default;
};

/// An immutable view of a graph as something to call: the nodes that it had when the view was made, with some as
/// inputs and some as outputs. Several functions may view one graph. Every node whose effect is Writes runs, in order.
class Function {
public:
    /// Inputs are Placeholder nodes or captures. `name` is used as it is: see uniqueFunctionName().
    static FunctionPtr make(std::string name, GraphPtr graph, std::vector<Output> inputs, std::vector<Output> outputs);
    /// Ends a trace as TensorFlow does: each result goes through an Identity, side effects are ordered by control
    /// inputs, and the graph's captures follow `arguments` as further inputs.
    static FunctionPtr finish(std::string name, const GraphPtr& graph, std::span<const Value> arguments,
                              std::span<const Value> results, bool resultsAreIdentities = false);
    ~Function();

    const std::string& name() const { return m_name; }
    const GraphPtr& graph() const { return m_graph; }
    int nodeCount() const { return m_nodeCount; }
    const std::vector<Output>& inputs() const { return m_inputs; }
    const std::vector<Output>& outputs() const { return m_outputs; }
    std::vector<DType> outputTypes() const;
    /// The strongest among its nodes.
    Effect effect() const { return m_effect; }

    /// Null until the executor fills it.
    std::atomic<const CompiledForm*>& compiled(bool optimized) const { return m_compiled[optimized]; }
    /// Somewhere to keep what is derived from this function, such as its gradient. Empty at first; needs the GIL.
    std::shared_ptr<void>& derived(const std::string& key) const;

private:
    Function() = default;

    std::string m_name;
    GraphPtr m_graph;
    int m_nodeCount = 0;
    std::vector<Output> m_inputs;
    std::vector<Output> m_outputs;
    Effect m_effect = Effect::None;
    mutable std::atomic<const CompiledForm*> m_compiled[2]{};
    mutable std::map<std::string, std::shared_ptr<void>> m_derived;
};

/// `stem` with a number that no other function has: "cond_true_12".
std::string uniqueFunctionName(std::string_view stem);

/// Applies its nodes one by one in the current context, and returns its outputs.
Values inlineFunction(const Function& function, std::span<const Value> arguments);

} // namespace tfscope::runtime
