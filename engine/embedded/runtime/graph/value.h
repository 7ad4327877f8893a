#pragma once

#include "runtime/core/op_context.h"

namespace tfscope::runtime {

class CustomGradient;
class Graph;
struct Node;
using GraphPtr = std::shared_ptr<Graph>;

/// One output of a node.
struct Output {
    Node* node = nullptr;
    int index = 0;

    const ValueType& type() const;
    bool operator==(const Output&) const = default;
};

/// A tensor as programs see it: eager, or the output of a node, whose graph it keeps alive.
class Value {
public:
    Value() = default; ///< No value.
    /// Eager. An op that is being traced captures it; constant() makes a node instead.
    explicit Value(Tensor tensor);
    explicit Value(Output output);
    /// An eager value again, from its parts.
    Value(Tensor tensor, uint64_t id) : m_tensor(std::move(tensor)), m_id(id) {}

    explicit operator bool() const { return m_id != 0; }
    bool isEager() const { return static_cast<bool>(m_tensor); }
    const Tensor& tensor() const { return m_tensor; }
    Output output() const { return m_output; }
    Node* node() const { return m_output.node; }
    const GraphPtr& graph() const { return m_graph; }
    /// What tapes know the value by. A capture has the id of what it captured.
    uint64_t id() const { return m_id; }

    DType dtype() const { return m_tensor ? m_tensor.dtype() : m_output.type().dtype; }
    const Shape& shape() const { return m_tensor ? m_tensor.shape() : m_output.type().shape; }
    int rank() const { return shape().rank(); }
    HandleDataPtr handle() const;
    ValueType type() const;

private:
    Tensor m_tensor;
    GraphPtr m_graph;
    Output m_output;
    uint64_t m_id = 0;
};
using Values = SmallVector<Value, 2>;

/// Reserves `count` consecutive value ids.
uint64_t newValueIds(size_t count);

struct ApplyOptions {
    /// Made unique within the current name scope; the op's name when empty. One that ends in '/' is taken as it is.
    std::string_view name;
    std::shared_ptr<const CustomGradient> gradient; ///< Replaces the op's rule.
    Node** created = nullptr;                       ///< Receives the node, in a trace.
};

/// Hears of the ops that this thread applies, as a gradient tape does. See ThreadState::tapes.
class OpRecorder {
public:
    /// Whether an op on this value would be recorded.
    virtual bool follows(const Value& value) const = 0;
    virtual void record(const OpDef& op, const Attrs& attrs, std::span<const Value> inputs,
                        std::span<const Value> outputs,
                        const std::shared_ptr<const CustomGradient>& customGradient) = 0;

protected:
    ~OpRecorder() = default;
};

/// Runs the op, or adds it to the graph that this thread is tracing, and tells the active tapes.
Values applyOp(const OpDef& op, std::span<const Value> inputs, Attrs attrs = {}, const ApplyOptions& options = {});
Values applyAll(std::string_view op, std::span<const Value> inputs, Attrs attrs = {});
/// The first output, if there is one: `apply("Sum", {x, axes}, {{"keep_dims", true}})`. With arguments from namespace
/// std, write `runtime::apply`.
Value apply(std::string_view op, std::initializer_list<Value> inputs, Attrs attrs = {});

/// An eager value, or a Const node in a trace.
Value constant(Tensor tensor, std::string_view name = "Const");

/// The value if it can be worked out before the run, and otherwise no tensor.
Tensor constantValue(const Value& value);
Tensor constantValue(Output output);
/// An integer vector read as a shape, as far as it is known before the run.
Shape valueAsShape(const Value& value);
Shape valueAsShape(Output output);

} // namespace tfscope::runtime
