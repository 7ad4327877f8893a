// The gradient of an If or a Case is another, on the same selector. The forward node gains an output for each value
// that a branch's gradient needs, so that nothing is computed twice and a random draw keeps its value.

#include "runtime/flow/control_flow.h"

#include <algorithm>

namespace tfscope::runtime {
namespace {

/// What a branch gives for a value that only another branch computes.
Output standIn(const GraphPtr& graph, DType dtype) {
    const GraphScope scope(graph);
    return (dtype == DType::Variant ? apply("OptionalNone", {}) : constant(Tensor::zeros(dtype, {}))).output();
}

/// Makes `node` also give `kept`, which are values of its branches.
void keepIntermediates(Node& node, std::vector<FunctionPtr> branches, const std::vector<Output>& kept, bool indexed) {
    for (FunctionPtr& branch : branches) {
        const GraphPtr& graph = branch->graph();
        std::vector<Output> outputs = branch->outputs();
        for (const Output& value : kept)
            outputs.push_back(value.node->graph == graph.get() ? value : standIn(graph, value.type().dtype));
        branch = Function::make(uniqueFunctionName(branch->name() + "_rewritten"), graph, branch->inputs(), outputs);
    }
    node.extend(branchAttrs(branches, indexed));
}

} // namespace

void conditionalGradient(GradientContext& context) {
    Node* node = context.node();
    if (!node)
        fail(ErrorCode::LookupError, "{} can be differentiated only inside a tf.function", context.op().name);
    const bool indexed = context.op().findAttr("branches") != nullptr;
    // From the node, since an earlier gradient may have rewritten them.
    const std::vector<FunctionPtr> branches = branchesOf(node->attrs);

    std::vector<int> targets;
    std::vector<Value> upstream;
    for (int i = 0; i < context.outputCount(); ++i) {
        // As in TensorFlow, an unused result counts with zeros, so what only it depends on gets zeros and not None.
        const Output result = branches[0]->outputs()[i];
        if (context.rawUpstream(i) || (result.node->is("Identity") && kInexactTypes.contains(result.type().dtype))) {
            targets.push_back(i);
            upstream.push_back(context.upstream(i));
        }
    }
    std::vector<int> sources;
    for (int i = 1; i < context.inputCount(); ++i) {
        if (context.needs(i) && mayHaveGradient(context.input(i).type()))
            sources.push_back(i);
    }

    std::vector<BodyGradient> gradients;
    std::vector<Output> kept;
    for (const FunctionPtr& branch : branches) {
        std::vector<Output> outputs;
        std::vector<ValueType> types;
        std::vector<Output> inputs;
        for (const int target : targets) {
            outputs.push_back(branch->outputs()[target]);
            types.push_back(outputs.back().type());
        }
        inputs.reserve(sources.size());
        for (const int source : sources)
            inputs.push_back(branch->inputs()[source - 1]);
        for (const Value& needed : gradients.emplace_back(*branch, outputs, types, inputs, false).needs) {
            if (provenanceOf(needed, *branch).kind == Provenance::Computed)
                kept.push_back(needed.output());
        }
    }
    std::vector<size_t> reached;
    for (size_t i = 0; i < sources.size(); ++i) {
        if (std::ranges::any_of(gradients, [i](const BodyGradient& gradient) { return gradient.reached[i]; }))
            reached.push_back(i);
    }
    if (reached.empty())
        return;
    int nextKept = static_cast<int>(node->outputs.size());
    if (!kept.empty())
        keepIntermediates(*node, branches, kept, indexed);

    std::vector<Body> bodies;
    for (size_t b = 0; b < branches.size(); ++b) {
        Body& body = bodies.emplace_back();
        body.name = uniqueFunctionName(branches[b]->name() + "_grad");
        body.graph = Graph::make(body.name, currentGraphPtr());
        const GraphScope scope(body.graph);
        std::vector<Value> arguments = upstream;
        for (const Value& needed : gradients[b].needs) {
            const Provenance origin = provenanceOf(needed, *branches[b]);
            if (origin.kind == Provenance::Computed)
                arguments.push_back(restoreType(Value(Output{node, nextKept++}), needed.type()));
            else if (origin.kind == Provenance::Input)
                arguments.push_back(context.input(static_cast<int>(origin.input) + 1));
            else
                arguments.push_back(origin.kind == Provenance::Constant ? constant(constantValue(needed)) : needed);
        }
        const std::vector<Value> results = gradients[b].inlineWith(arguments);
        for (const size_t i : reached)
            body.results.push_back(results[i] ? results[i] : zeroGradient(context.input(sources[i])));
    }
    const Values results = addConditional(context.input(0), bodies, indexed, indexed ? "Case" : "If");
    for (size_t i = 0; i < reached.size(); ++i)
        context.set(sources[reached[i]], results[i]);
}

} // namespace tfscope::runtime
