#pragma once

#include "runtime/graph/function.h"

namespace tfscope::runtime {

/// No gradient, a dense one, or TensorFlow's IndexedSlices: `values` are rows `indices` of a tensor of `denseShape`.
/// The gradient of a resource has the dtype and shape of the variable's value.
struct Gradient {
    Gradient() = default;
    Gradient(Value dense) : values(std::move(dense)) {}
    Gradient(Value values, Value indices, Value denseShape)
        : values(std::move(values)), indices(std::move(indices)), denseShape(std::move(denseShape)) {}

    explicit operator bool() const { return static_cast<bool>(values); }
    bool isSparse() const { return static_cast<bool>(indices); }
    /// No value when there is no gradient.
    Value dense() const;

    Value values;
    Value indices;
    Value denseShape;
};
using Gradients = std::vector<Gradient>;

/// A gradient rule builds its results with apply(), so it works eagerly and in a trace, and can be differentiated
/// again. It is called when at least one output has a gradient. Inputs that it does not set get none.
class GradientContext : public OpContext {
public:
    GradientContext(const OpDef& op, const Attrs& attrs, std::span<const Value> inputs, std::span<const Value> outputs,
                    std::span<const Gradient> upstream, std::span<const bool> needed, std::span<Gradient> results)
        : OpContext(op, attrs, static_cast<int>(inputs.size()), static_cast<int>(outputs.size())), m_inputs(inputs),
          m_outputs(outputs), m_upstream(upstream), m_needed(needed), m_results(results) {}

    const Value& input(int index) const { return m_inputs[index]; }
    const Value& output(int index = 0) const { return m_outputs[index]; }
    /// The forward node; null if the op ran eagerly.
    Node* node() const { return m_outputs[0].node(); }

    /// Dense, and zeros for an output that has no gradient.
    Value upstream(int index = 0) const;
    const Gradient& rawUpstream(int index = 0) const { return m_upstream[index]; }

    /// Whether anybody wants this input's gradient.
    bool needs(int input) const { return m_needed[input]; }
    void set(int input, Gradient gradient) { m_results[input] = std::move(gradient); }

private:
    std::span<const Value> m_inputs;
    std::span<const Value> m_outputs;
    std::span<const Gradient> m_upstream;
    std::span<const bool> m_needed;
    std::span<Gradient> m_results;
};

/// A gradient rule with state, for one use of an op.
class CustomGradient {
public:
    virtual ~CustomGradient() = default;
    virtual void differentiate(GradientContext& context) const = 0;
};

/// Zeros that can stand for the gradient of `value`: by ZerosLike, or of the variable's value for a resource.
Value zeroGradient(const Value& value);

/// The gradients of `sources`, given those of `targets` (where one is missing, the target is skipped), all in `graph`.
/// Ops go to the current graph: `graph` itself, or one that has it as its outer and captures what it needs of it.
/// Nothing flows back through `stops`.
Gradients graphGradients(const Graph& graph, std::span<const Output> targets, std::span<const Gradient> upstream,
                         std::span<const Output> sources, std::span<const Output> stops = {});

} // namespace tfscope::runtime
