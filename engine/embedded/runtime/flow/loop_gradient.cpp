// The gradient of a While is a second loop that runs as many times. The forward loop gains a list for each value that
// the body's gradient needs, and pushes onto it; the backward loop pops. As in TensorFlow, the first loop variable
// counts the iterations.

#include "runtime/flow/control_flow.h"
#include "runtime/flow/tensor_list.h"

namespace tfscope::runtime {
namespace {

/// Widens `marked`, a set of loop variables, by those that depend on them (or that they depend on) after any number of
/// iterations.
std::vector<bool> spreadOverIterations(const Function& body, std::vector<bool> marked, bool forwards) {
    const Graph& graph = *body.graph();
    const std::vector<Output>& from = forwards ? body.inputs() : body.outputs();
    const std::vector<Output>& to = forwards ? body.outputs() : body.inputs();
    std::vector<bool> reached(graph.nodeCount());
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < marked.size(); ++i) {
            if (marked[i])
                reached[from[i].node->index] = true;
        }
        for (int step = 0; step < graph.nodeCount(); ++step) {
            const Node& node = graph.node(forwards ? step : graph.nodeCount() - 1 - step);
            if (!node.op->differentiable && !node.customGradient)
                continue;
            for (const Output& input : node.inputs) {
                if (reached[forwards ? input.node->index : node.index] && mayHaveGradient(input.type()))
                    reached[forwards ? node.index : input.node->index] = true;
            }
        }
        for (size_t i = 0; i < marked.size(); ++i) {
            if (!marked[i] && reached[to[i].node->index] && mayHaveGradient(body.inputs()[i].type()))
                marked[i] = grew = true;
        }
    }
    return marked;
}

bool isInvariant(const Function& body, size_t index) {
    Output output = body.outputs()[index];
    while (output.node->is("Identity"))
        output = output.node->inputs[0];
    return output == body.inputs()[index] || output.type().dtype == DType::Resource;
}

ValueType gradientType(const ValueType& type) {
    return type.dtype == DType::Resource ? ValueType{type.handle->dtype, type.handle->shape, nullptr} : type;
}

/// Makes the loop also give, for each of `kept`, the list of its values in all iterations.
void accumulate(Node& node, const std::vector<Value>& kept) {
    const FunctionPtr test = node.attr("cond").function();
    const FunctionPtr body = node.attr("body").function();
    std::vector<Output> lists;
    std::vector<Output> testInputs = test->inputs();
    std::vector<Output> bodyInputs = body->inputs();
    std::vector<Output> bodyOutputs = body->outputs();
    for (const Value& value : kept) {
        {
            const GraphScope scope(node.graph->shared_from_this());
            const Value list = apply("EmptyTensorList", {shapeConstant(value.shape()), constant(Tensor::scalar(-1))},
                                     {{"element_dtype", value.dtype()}});
            lists.push_back(list.output());
        }
        const GraphScope scope(body->graph());
        const Value list = body->graph()->addPlaceholder(lists.back().type(), "accumulator");
        testInputs.push_back(test->graph()->addPlaceholder(lists.back().type(), "accumulator").output());
        bodyInputs.push_back(list.output());
        bodyOutputs.push_back(apply("TensorListPushBack", {list, value}).output());
    }
    const auto rewritten = [](const Function& function, std::vector<Output> inputs, std::vector<Output> outputs) {
        return Function::make(uniqueFunctionName(function.name() + "_rewritten"), function.graph(), std::move(inputs),
                              std::move(outputs));
    };
    node.extend(loopAttrs(rewritten(*test, testInputs, test->outputs()), rewritten(*body, bodyInputs, bodyOutputs)),
                lists);
}

Body startBody(const std::string& stem, const std::vector<ValueType>& types) {
    Body body;
    body.name = uniqueFunctionName(stem);
    body.graph = Graph::make(body.name, currentGraphPtr());
    for (const ValueType& type : types)
        body.arguments.push_back(body.graph->addPlaceholder(type, "placeholder"));
    return body;
}

class LoopGradient {
public:
    explicit LoopGradient(GradientContext& context)
        : m_context(context), m_node(*context.node()), m_body(m_node.attr("body").function()) {}

    void run() {
        chooseVariables();
        if (!m_variables.empty())
            addBackwardLoop();
        for (int i = 0; i < m_context.inputCount(); ++i) {
            if (m_needed[i] && !m_influential[i])
                m_context.set(i, zeroGradient(m_context.input(i)));
        }
    }

private:
    /// Only variables that lie between a needed input and an output with a gradient take part.
    void chooseVariables() {
        m_needed.resize(m_body->inputs().size());
        m_influential.resize(m_needed.size());
        for (int i = 0; i < m_context.inputCount(); ++i)
            m_needed[i] = m_context.needs(i) && mayHaveGradient(m_context.input(i).type());
        for (int i = 0; i < m_context.outputCount(); ++i)
            m_influential[i] = static_cast<bool>(m_context.rawUpstream(i));
        m_influential = spreadOverIterations(*m_body, m_influential, false);
        const std::vector<bool> influenced = spreadOverIterations(*m_body, m_needed, true);
        for (int i = 0; i < m_context.inputCount(); ++i) {
            if (influenced[i] && m_influential[i])
                m_variables.push_back(i);
        }
    }

    bool mustAccumulate(const Provenance& origin) const {
        return origin.kind == Provenance::Computed ||
               (origin.kind == Provenance::Input && !isInvariant(*m_body, origin.input));
    }

    void addBackwardLoop() {
        // The backward loop's variables: a counter, one gradient per forward variable, and the lists.
        std::vector<Value> initial{constant(Tensor::zeros(m_context.output(0).dtype(), {}), "grad_counter")};
        std::vector<ValueType> types{initial[0].type()};
        std::vector<Output> targets;
        std::vector<Output> sources;
        for (const int i : m_variables) {
            const bool invariant = isInvariant(*m_body, i);
            if (m_context.rawUpstream(i))
                initial.push_back(m_context.upstream(i));
            else
                initial.push_back(zeroGradient(invariant ? m_context.input(i) : m_context.output(i)));
            types.push_back(gradientType(m_node.outputs[i]));
            sources.push_back(m_body->inputs()[i]);
            targets.push_back(invariant ? sources.back() : m_body->outputs()[i]);
        }
        const BodyGradient gradient(*m_body, targets, std::span(types).subspan(1), sources, true);

        std::vector<Value> kept;
        for (const Value& needed : gradient.needs) {
            if (mustAccumulate(provenanceOf(needed, *m_body)))
                kept.push_back(needed);
        }
        const auto firstList = static_cast<int>(m_node.outputs.size());
        if (!kept.empty())
            accumulate(m_node, kept);
        for (int i = firstList; i < static_cast<int>(m_node.outputs.size()); ++i) {
            initial.emplace_back(Output{&m_node, i});
            types.push_back(initial.back().type());
        }

        const Values results = addLoop(backwardTest(types), backwardBody(types, gradient), initial, "while_grad");
        for (size_t k = 0; k < m_variables.size(); ++k) {
            if (m_needed[m_variables[k]])
                m_context.set(m_variables[k], results[k + 1]);
        }
    }

    Body backwardTest(const std::vector<ValueType>& types) const {
        Body test = startBody(m_node.attr("cond").function()->name() + "_grad", types);
        const GraphScope scope(test.graph);
        test.results.push_back(apply("Less", {test.arguments[0], m_context.output(0)}));
        return test;
    }

    Body backwardBody(const std::vector<ValueType>& types, const BodyGradient& gradient) const {
        Body body = startBody(m_body->name() + "_grad", types);
        const GraphScope scope(body.graph);
        auto list = body.arguments.begin() + 1 + std::ssize(m_variables);
        std::vector<Value> arguments(body.arguments.begin() + 1, list);
        std::vector<Value> remaining;
        for (const Value& needed : gradient.needs) {
            const Provenance origin = provenanceOf(needed, *m_body);
            if (mustAccumulate(origin)) {
                const Value operands[] = {*list++, shapeConstant(needed.shape())};
                const Values popped = applyAll("TensorListPopBack", operands, {{"element_dtype", needed.dtype()}});
                remaining.push_back(popped[0]);
                arguments.push_back(restoreType(popped[1], needed.type()));
            } else if (origin.kind == Provenance::Input) {
                arguments.emplace_back(m_node.inputs[origin.input]);
            } else {
                arguments.push_back(origin.kind == Provenance::Constant ? constant(constantValue(needed)) : needed);
            }
        }
        const Value& counter = body.arguments[0];
        body.results = gradient.inlineWith(arguments);
        body.results.insert(body.results.begin(),
                            apply("AddV2", {counter, constant(Tensor::filled(counter.dtype(), {}, 1))}));
        body.results.insert(body.results.end(), remaining.begin(), remaining.end());
        return body;
    }

    GradientContext& m_context;
    Node& m_node;
    const FunctionPtr m_body;
    std::vector<bool> m_needed;
    std::vector<bool> m_influential;
    std::vector<int> m_variables;
};

} // namespace

void loopGradient(GradientContext& context) {
    if (!context.node() || !kIndexTypes.contains(context.input(0).dtype()))
        fail(ErrorCode::LookupError, "only a loop that tf.while_loop or AutoGraph staged can be differentiated");
    LoopGradient(context).run();
}

} // namespace tfscope::runtime
