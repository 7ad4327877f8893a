#include "runtime/graph/value.h"

#include "runtime/core/dispatch.h"
#include "runtime/core/environment.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/graph_error.h"

namespace tfscope::runtime {

namespace {

std::atomic<uint64_t> nextValueId{1};

[[noreturn]] void failNotEager(const OpDef& op, const Value& value) {
    if (!value)
        fail(ErrorCode::ValueError, "{} was given no value for one of its inputs", op.name);
    throw OutOfScopeError(ErrorCode::TypeError, value, "eager code");
}

Values applyEagerly(const OpDef& op, std::span<const Value> inputs, const Attrs& attrs) {
    SmallVector<Tensor*, 6> tensors;
    for (const Value& input : inputs) {
        if (!input.isEager())
            failNotEager(op, input);
        // Kernels change only the inputs that are donated to them.
        tensors.push_back(const_cast<Tensor*>(&input.tensor()));
    }
    EagerObserver* observer = host.eagerObserver;
    const int64_t start = observer ? observer->began() : 0;
    Values outputs;
    for (Tensor& result : dispatchOp(op, tensors, attrs))
        outputs.push_back(Value(std::move(result)));
    if (observer)
        observer->ended(start, op, inputs, outputs);
    return outputs;
}

void recordOnTapes(const OpDef& op, const Attrs& attrs, std::span<const Value> inputs, std::span<const Value> outputs,
                   const std::shared_ptr<const CustomGradient>& customGradient) {
    const auto isDifferentiable = [](const Value& output) { return kDifferentiableTypes.contains(output.dtype()); };
    if ((!op.differentiable && !customGradient) || std::ranges::none_of(outputs, isDifferentiable))
        return;
    for (const auto& tape : *threadState().tapes)
        tape->record(op, attrs, inputs, outputs, customGradient);
}

} // namespace

OutOfScopeError::OutOfScopeError(ErrorCode code, const Value& value, std::string_view user)
    : Error(code, {}), tensor(fmt::format("{}:{}", value.node()->name, value.output().index)) {
    message =
        fmt::format("the symbolic tensor '{}' belongs to the graph '{}', and is out of scope in {}. Return it from "
                    "the function or branch that makes it",
                    tensor, value.graph()->name(), user);
}

uint64_t newValueIds(size_t count) {
    return nextValueId.fetch_add(count, std::memory_order_relaxed);
}

Value::Value(Tensor tensor) : m_tensor(std::move(tensor)), m_id(m_tensor ? newValueIds(1) : 0) {}

Value::Value(Output output)
    : m_graph(output.node->graph->shared_from_this()), m_output(output), m_id(output.node->outputIds[output.index]) {}

HandleDataPtr Value::handle() const {
    if (!m_tensor)
        return m_output.type().handle;
    const Payload* payload = m_tensor.anyPayload();
    return payload ? payload->handleData() : nullptr;
}

ValueType Value::type() const {
    return m_tensor ? ValueType::of(m_tensor) : m_output.type();
}

Values applyOp(const OpDef& op, std::span<const Value> inputs, Attrs attrs, const ApplyOptions& options) {
    const ThreadState& state = threadState();
    if (!state.graph) {
        Values outputs = applyEagerly(op, inputs, attrs);
        if (state.tapes)
            recordOnTapes(op, attrs, inputs, outputs, options.gradient);
        return outputs;
    }
    SmallVector<Output, 4> captured;
    for (const Value& input : inputs)
        captured.push_back(state.graph->capture(input));
    Node& node = state.graph->addNode(op, captured, std::move(attrs), options.name);
    node.customGradient = options.gradient;
    if (options.created)
        *options.created = &node;
    Values outputs;
    for (size_t i = 0; i < node.outputs.size(); ++i)
        outputs.push_back(Value(Output{&node, static_cast<int>(i)}));
    if (state.tapes)
        recordOnTapes(op, node.attrs, inputs, outputs, options.gradient);
    return outputs;
}

Values applyAll(std::string_view op, std::span<const Value> inputs, Attrs attrs) {
    return applyOp(opNamed(op), inputs, std::move(attrs));
}

Value apply(std::string_view op, std::initializer_list<Value> inputs, Attrs attrs) {
    Values outputs = applyOp(opNamed(op), {inputs.begin(), inputs.size()}, std::move(attrs));
    return outputs.empty() ? Value() : std::move(outputs[0]);
}

Value constant(Tensor tensor, std::string_view name) {
    Graph* graph = currentGraph();
    if (!graph)
        return Value(std::move(tensor));
    static const OpDef& op = opNamed("Const");
    const DType dtype = tensor.dtype();
    return Value(Output{&graph->addNode(op, {}, {{"value", std::move(tensor)}, {"dtype", dtype}}, name), 0});
}

} // namespace tfscope::runtime
