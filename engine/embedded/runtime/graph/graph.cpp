#include "runtime/graph/graph.h"

#include "runtime/core/environment.h"
#include "runtime/graph/function.h"
#include "runtime/graph/graph_def.h"
#include "runtime/graph/graph_error.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

/// TensorFlow embeds an eager tensor of up to this many elements as a constant.
constexpr int64_t kMaxEmbeddedCapture = 128;

class TracedShapes final : public ShapeContext {
public:
    TracedShapes(const Node& node, std::span<ValueType> outputs)
        : ShapeContext(*node.op, node.attrs, static_cast<int>(node.inputs.size()), outputs), m_inputs(node.inputs) {}

    DType dtype(int input) const override { return m_inputs[input].type().dtype; }
    const Shape& shape(int input) const override { return m_inputs[input].type().shape; }
    Tensor constant(int input) const override { return constantValue(m_inputs[input]); }
    Shape valueAsShape(int input) const override { return runtime::valueAsShape(m_inputs[input]); }
    HandleDataPtr handle(int input) const override { return m_inputs[input].type().handle; }

private:
    std::span<const Output> m_inputs;
};

/// Adds the outputs that the node's op, inputs and attributes imply, beyond those that it has.
void inferOutputs(Node& node) {
    const DTypes dtypes = resolveTypes(*node.op, node.inputTypes(), node.attrs, ErrorCode::TypeError);
    ValueTypes outputs(dtypes.size());
    for (size_t i = 0; i < dtypes.size(); ++i)
        outputs[i].dtype = dtypes[i];
    try {
        TracedShapes context(node, outputs);
        if (node.op->shapeRule)
            node.op->shapeRule(context);
    } catch (Error& error) {
        if (error.code == ErrorCode::InvalidArgument)
            error.code = ErrorCode::ValueError;
        error.message = fmt::format("{} (node '{}'): {}", node.op->name, node.name, error.message);
        throw NodeError(error, node.op->name);
    }
    for (size_t i = node.outputs.size(); i < outputs.size(); ++i) {
        node.outputs.push_back(std::move(outputs[i]));
        node.outputIds.push_back(newValueIds(1));
    }
}

void checkNodeName(std::string_view name, bool isOutermost) {
    const auto isPlain = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
    };
    const auto isAllowed = [&](char c) {
        return isPlain(c) || c == '_' || c == '/' || c == '-' || c == '>' || c == '\\';
    };
    if (!std::ranges::all_of(name, isAllowed) || (isOutermost && (name.empty() || !isPlain(name[0]))))
        fail(ErrorCode::ValueError,
             "'{}' cannot name a node or scope: start with a letter, digit or '.', and go on with those or _ - / >",
             name);
}

bool isInside(const Graph& inner, const Graph& outer) {
    GraphPtr around = inner.outer();
    while (around && around.get() != &outer)
        around = around->outer();
    return around != nullptr;
}

} // namespace

/// A graph must not own the graphs around it, which come to own it.
struct Capture {
    Node* internal;
    Tensor eager;
    std::weak_ptr<Graph> graph;
    Output external;
};

const AttrValue& Node::attr(std::string_view attrName) const {
    return attrOrDefault(*op, attrs, attrName);
}

DTypes Node::inputTypes() const {
    DTypes types;
    for (const Output& input : inputs)
        types.push_back(input.type().dtype);
    return types;
}

Effect Node::effect() const {
    if (op->effect != Effect::OfBodies)
        return op->effect;
    Effect strongest = Effect::None;
    for (const FunctionPtr& body : bodiesOf(*this))
        strongest = std::max(strongest, body->effect());
    return strongest;
}

void Node::extend(const Attrs& changed, std::span<const Output> moreInputs) {
    if (!unextended)
        unextended = std::make_shared<const Node>(*this);
    for (const Attr& item : changed)
        attrs.set(item.name, item.value);
    inputs.append(moreInputs);
    inferOutputs(*this);
}

struct Graph::State {
    std::string reserveName(std::string_view wanted) {
        std::string full = nameScope;
        full += wanted;
        // TensorFlow ignores case here, so that "Add" is followed by "add_1".
        std::string key = full;
        for (char& c : key)
            c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        for (int use = nameUses[key]++; use > 0; ++use) {
            const std::string suffix = '_' + std::to_string(use);
            if (nameUses.emplace(key + suffix, 1).second)
                return full + suffix;
        }
        return full;
    }

    std::string name;
    std::weak_ptr<Graph> outer;
    std::vector<std::unique_ptr<Node>> nodes;
    std::string nameScope;
    std::unordered_map<std::string, int> nameUses;
    std::vector<Node*> controlScope;
    std::vector<Capture> captures;
    std::unordered_map<uint64_t, size_t> captureById;
};

Graph::Graph() : m_state(std::make_unique<State>()) {}
Graph::~Graph() = default;

GraphPtr Graph::make(std::string name, const GraphPtr& outer) {
    GraphPtr graph(new Graph);
    graph->m_state->name = std::move(name);
    graph->m_state->outer = outer;
    return graph;
}

const std::string& Graph::name() const {
    return m_state->name;
}

GraphPtr Graph::outer() const {
    return m_state->outer.lock();
}

int Graph::nodeCount() const {
    return static_cast<int>(m_state->nodes.size());
}

Node& Graph::node(int index) const {
    return *m_state->nodes[index];
}

Node* Graph::findNode(std::string_view name) const {
    for (const auto& node : m_state->nodes) {
        if (node->name == name)
            return node.get();
    }
    return nullptr;
}

std::vector<Node*> Graph::nodesInOrder(int count) const {
    std::vector<Node*> order;
    order.reserve(count);
    std::vector<bool> placed(nodeCount());
    const auto place = [&](const auto& self, Node* node) -> void {
        if (placed[node->index])
            return;
        placed[node->index] = true;
        for (const Output& input : node->inputs)
            self(self, input.node);
        order.push_back(node);
    };
    for (int i = 0; i < count; ++i)
        place(place, &node(i));
    return order;
}

Node& Graph::addNode(const OpDef& op, std::span<const Output> inputs, Attrs attrs, std::string_view name) {
    auto node = std::make_unique<Node>();
    node->graph = this;
    node->op = &op;
    node->name = name.ends_with('/') ? std::string(name.substr(0, name.size() - 1))
                                     : uniqueName(name.empty() ? op.name.substr(op.name.starts_with('_')) : name);
    node->device = threadState().device;
    node->inputs.append(inputs);
    for (Node* control : m_state->controlScope) {
        const auto implies = [&](const Output& input) {
            return input.node == control || std::ranges::count(input.node->controlInputs, control) > 0;
        };
        if (std::ranges::none_of(inputs, implies))
            node->controlInputs.push_back(control);
    }
    node->attrs = std::move(attrs);
    node->site = host.currentSite ? host.currentSite() : 0;
    inferOutputs(*node);
    node->index = nodeCount();
    Node& added = *m_state->nodes.emplace_back(std::move(node));
    if (host.nodeAdded)
        host.nodeAdded(added);
    return added;
}

Node& Graph::adoptNode(Node node) {
    node.graph = this;
    node.index = nodeCount();
    node.name = m_state->reserveName(node.name);
    return *m_state->nodes.emplace_back(std::make_unique<Node>(std::move(node)));
}

Value Graph::addPlaceholder(const ValueType& type, std::string_view name) {
    static const OpDef& placeholder = opNamed("Placeholder");
    Node& node = addNode(placeholder, {}, {{"dtype", type.dtype}, {"shape", type.shape}}, name);
    node.controlInputs.clear();
    node.outputs[0].handle = type.handle;
    return Value(Output{&node, 0});
}

Output Graph::capture(const Value& value, std::string_view name) {
    if (value.graph().get() == this)
        return value.output();
    if (!value)
        fail(ErrorCode::ValueError, "an op was given no value for one of its inputs");
    if (const auto known = m_state->captureById.find(value.id()); known != m_state->captureById.end())
        return {m_state->captures[known->second].internal, 0};

    if (!value.isEager() && !isInside(*this, *value.graph()))
        throw OutOfScopeError(isInside(*value.graph(), *this) ? ErrorCode::InaccessibleTensor : ErrorCode::TypeError,
                              value, "'" + this->name() + "'");

    const std::string fallback = value.isEager() ? std::to_string(value.id()) : value.node()->name;
    name = name.empty() ? fallback : name;
    const bool embedded =
        value.isEager() && kPlainTypes.contains(value.dtype()) && value.tensor().size() <= kMaxEmbeddedCapture;
    Node* internal = embedded
                         ? &addNode(opNamed("Const"), {}, {{"value", value.tensor()}, {"dtype", value.dtype()}}, name)
                         : addPlaceholder(value.type(), name).node();
    internal->controlInputs.clear();
    internal->outputIds[0] = value.id();
    m_state->captureById.emplace(value.id(), m_state->captures.size());
    m_state->captures.push_back({internal, value.tensor(), value.graph(), value.output()});
    return {internal, 0};
}

std::vector<Output> Graph::internalCaptures() const {
    std::vector<Output> outputs;
    outputs.reserve(m_state->captures.size());
    for (const Capture& capture : m_state->captures)
        outputs.push_back({capture.internal, 0});
    return outputs;
}

std::vector<Value> Graph::externalCaptures() const {
    std::vector<Value> values;
    for (const Capture& capture : m_state->captures) {
        values.push_back(capturedBy(*capture.internal));
        if (!values.back())
            fail(ErrorCode::TypeError, "'{}' captured the symbolic tensor '{}' of a trace that has ended", name(),
                 capture.internal->name);
    }
    return values;
}

Value Graph::capturedBy(const Node& node) const {
    const auto known =
        node.outputIds.empty() ? m_state->captureById.end() : m_state->captureById.find(node.outputIds[0]);
    if (known == m_state->captureById.end())
        return {};
    const Capture& capture = m_state->captures[known->second];
    if (capture.eager)
        return {capture.eager, node.outputIds[0]};
    const GraphPtr owner = capture.graph.lock();
    return owner ? Value(capture.external) : Value();
}

const std::string& Graph::nameScope() const {
    return m_state->nameScope;
}

void Graph::setNameScope(std::string scope) {
    m_state->nameScope = std::move(scope);
}

std::string Graph::uniqueName(std::string_view name) {
    checkNodeName(name, m_state->nameScope.empty());
    return m_state->reserveName(name);
}

std::vector<Node*>& Graph::controlScope() {
    return m_state->controlScope;
}

} // namespace tfscope::runtime
