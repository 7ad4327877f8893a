#include "runtime/graph/function.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

void addControlInput(Node& node, Node* earlier) {
    if (earlier && earlier != &node && std::ranges::find(node.controlInputs, earlier) == node.controlInputs.end())
        node.controlInputs.push_back(earlier);
}

/// Chains the uses of each resource, and the effects that have no resource, with control inputs. Returns the nodes that
/// must run. Plans keep program order anyway: the edges are for readers of the graph, and for TensorFlow.
std::vector<Node*> orderEffects(const Graph& graph) {
    struct History {
        Node* lastWrite = nullptr;
        std::vector<Node*> readsSince;
    };
    std::unordered_map<uint64_t, History> histories;
    std::vector<bool> consumed(graph.nodeCount());
    for (int i = 0; i < graph.nodeCount(); ++i) {
        for (const Output& input : graph.node(i).inputs)
            consumed[input.node->index] = true;
    }

    std::vector<Node*> mustRun;
    for (int i = 0; i < graph.nodeCount(); ++i) {
        Node& node = graph.node(i);
        const Effect effect = node.effect();
        const bool hasBodies = node.op->effect == Effect::OfBodies;
        if (effect == Effect::None || (effect == Effect::Random && !hasBodies))
            continue;
        if (effect != Effect::Reads || hasBodies || consumed[i])
            mustRun.push_back(&node);
        const auto use = [&](History& history, bool writes) {
            addControlInput(node, history.lastWrite);
            if (!writes)
                return history.readsSince.push_back(&node);
            for (Node* read : history.readsSince)
                addControlInput(node, read);
            history = {&node, {}};
        };
        bool hasResource = false;
        for (const Output& input : node.inputs) {
            if (input.type().dtype == DType::Resource) {
                hasResource = true;
                use(histories[input.node->outputIds[input.index]], effect == Effect::Writes);
            }
        }
        if (!hasResource)
            use(histories[0], true);
    }
    return mustRun;
}

} // namespace

Function::~Function() {
    for (const auto& form : m_compiled)
        delete form.load();
}

FunctionPtr Function::make(std::string name, GraphPtr graph, std::vector<Output> inputs, std::vector<Output> outputs) {
    for (const std::vector<Output>* ends : {&inputs, &outputs}) {
        for (const Output& end : *ends) {
            if (!end.node || end.node->graph != graph.get())
                fail(ErrorCode::ValueError, "an input or output of '{}' is not a tensor of its graph", name);
        }
    }
    std::shared_ptr<Function> function(new Function);
    function->m_name = std::move(name);
    function->m_nodeCount = graph->nodeCount();
    for (int i = 0; i < graph->nodeCount(); ++i)
        function->m_effect = std::max(function->m_effect, graph->node(i).effect());
    function->m_graph = std::move(graph);
    function->m_inputs = std::move(inputs);
    function->m_outputs = std::move(outputs);
    return function;
}

FunctionPtr Function::finish(std::string name, const GraphPtr& graph, std::span<const Value> arguments,
                             std::span<const Value> results, bool resultsAreIdentities) {
    static const OpDef& identity = opNamed("Identity");
    std::vector<Output> outputs;
    for (const Value& result : results) {
        const Output returned = graph->capture(result);
        outputs.push_back(resultsAreIdentities ? returned : Output{&graph->addNode(identity, {&returned, 1}, {}), 0});
    }
    if (std::vector<Node*> mustRun = orderEffects(*graph); !mustRun.empty() && !outputs.empty()) {
        std::swap(graph->controlScope(), mustRun);
        Node& effects = graph->addNode(opNamed("NoOp"), {}, {});
        std::swap(graph->controlScope(), mustRun);
        for (const Output& output : outputs)
            output.node->controlInputs.push_back(&effects);
    }
    std::vector<Output> inputs;
    for (const Value& argument : arguments)
        inputs.push_back(argument.output());
    for (const Output& capture : graph->internalCaptures())
        inputs.push_back(capture);
    return make(std::move(name), graph, std::move(inputs), std::move(outputs));
}

std::vector<DType> Function::outputTypes() const {
    std::vector<DType> types;
    types.reserve(m_outputs.size());
    for (const Output& output : m_outputs)
        types.push_back(output.type().dtype);
    return types;
}

std::shared_ptr<void>& Function::derived(const std::string& key) const {
    return m_derived[key];
}

std::string uniqueFunctionName(std::string_view stem) {
    static std::atomic<int> count{0};
    return fmt::format("{}_{}", stem, ++count);
}

Values inlineFunction(const Function& function, std::span<const Value> arguments) {
    if (arguments.size() != function.inputs().size())
        fail("'{}' takes {} inputs, but was given {}", function.name(), function.inputs().size(), arguments.size());
    std::vector<Values> values(function.graph()->nodeCount());
    for (size_t i = 0; i < arguments.size(); ++i)
        values[function.inputs()[i].node->index] = {arguments[i]};
    for (const Node* node : function.graph()->nodesInOrder(function.nodeCount())) {
        if (!values[node->index].empty() || node->is("NoOp") || node->is("Placeholder"))
            continue;
        Values inputs;
        for (const Output& input : node->inputs)
            inputs.push_back(values[input.node->index].empty() ? Value() : values[input.node->index][input.index]);
        Node* copy = nullptr;
        values[node->index] = applyOp(*node->op, inputs, node->attrs, {node->name, node->customGradient, &copy});
        if (copy && node->site != 0)
            copy->site = node->site;
    }
    Values results;
    for (const Output& output : function.outputs())
        results.push_back(values[output.node->index].empty() ? Value() : values[output.node->index][output.index]);
    return results;
}

} // namespace tfscope::runtime
