#include "runtime/autodiff/call_gradient.h"

#include "runtime/autodiff/tape.h"
#include "runtime/core/environment.h"

#include <algorithm>
#include <map>

namespace tfscope::runtime {

namespace {

/// Which outputs have a gradient, and which inputs want one.
struct GradientRequest {
    std::string key(const Function& function) const {
        std::string text;
        for (const size_t output : outputs)
            text += fmt::format("{}:{},", function.outputs()[output].node->index, function.outputs()[output].index);
        for (const size_t input : inputs)
            text += fmt::format("<{}", input);
        return text;
    }

    std::vector<size_t> outputs;
    std::vector<size_t> inputs;
};

struct BackwardFunction {
    FunctionPtr function;
    std::vector<int> resultCounts; ///< For each input: 0, 1 or, for slices, 3.
};

/// Shared by a function and its extensions.
struct GradientFamily {
    size_t ownOutputs = 0;
    std::map<std::string, BackwardFunction> backward;
};

std::shared_ptr<GradientFamily> familyOf(const Function& function) {
    std::shared_ptr<void>& family = function.derived("gradient family");
    if (!family)
        family = std::make_shared<GradientFamily>(GradientFamily{function.outputs().size(), {}});
    return std::static_pointer_cast<GradientFamily>(family);
}

bool carriesGradient(Output output) {
    return kDifferentiableTypes.contains(output.type().dtype) && output.type().dtype != DType::Resource;
}

const BackwardFunction& backwardFunction(const Function& forward, const GradientRequest& request) {
    const std::string key = request.key(forward);
    auto& known = familyOf(forward)->backward;
    if (const auto found = known.find(key); found != known.end())
        return found->second;

    const GraphPtr graph = Graph::make("__backward_" + forward.graph()->name(), forward.graph());
    const GraphScope scope(graph);
    Values arguments;
    Gradients upstream;
    std::vector<Output> targets;
    std::vector<Output> sources;
    for (const size_t output : request.outputs) {
        targets.push_back(forward.outputs()[output]);
        arguments.push_back(graph->addPlaceholder(targets.back().type()));
        upstream.emplace_back(arguments.back());
    }
    sources.reserve(request.inputs.size());
    for (const size_t input : request.inputs)
        sources.push_back(forward.inputs()[input]);

    BackwardFunction backward;
    Values results;
    for (const Gradient& gradient : graphGradients(*forward.graph(), targets, upstream, sources)) {
        const Value parts[] = {gradient.values, gradient.indices, gradient.denseShape};
        backward.resultCounts.push_back(gradient.isSparse() ? 3 : static_cast<int>(static_cast<bool>(gradient)));
        results.append(std::span(parts).first(backward.resultCounts.back()));
    }
    backward.function = Function::finish(uniqueFunctionName("__inference___backward" + forward.name().substr(1)), graph,
                                         arguments, results);
    return known[key] = std::move(backward);
}

int positionAmong(const std::vector<Output>& outputs, Output wanted) {
    const auto found = std::ranges::find(outputs, wanted);
    return found == outputs.end() ? -1 : static_cast<int>(found - outputs.begin());
}

/// `forward`, with further outputs if `backward` captures values that it does not yet give.
FunctionPtr extendedFor(const FunctionPtr& forward, const Function& backward) {
    std::shared_ptr<void>& known = forward->derived(backward.name());
    if (!known) {
        std::vector<Output> outputs = forward->outputs();
        for (const Value& value : backward.graph()->externalCaptures()) {
            if (value.graph() == forward->graph() && !value.node()->is("Const") &&
                positionAmong(forward->inputs(), value.output()) < 0 && positionAmong(outputs, value.output()) < 0)
                outputs.push_back(value.output());
        }
        FunctionPtr extended;
        if (outputs.size() > forward->outputs().size()) {
            extended = Function::make(uniqueFunctionName("__forward" + forward->name().substr(1)), forward->graph(),
                                      forward->inputs(), std::move(outputs));
            extended->derived("gradient family") = familyOf(*forward);
        }
        known = std::make_shared<FunctionPtr>(std::move(extended));
    }
    const FunctionPtr& extended = *static_cast<FunctionPtr*>(known.get());
    return extended ? extended : forward;
}

/// All outputs of `extended`, for a call that may have been made with fewer.
Values extendedOutputs(const GradientContext& g, const FunctionPtr& extended) {
    Values values;
    if (Node* node = g.node()) {
        if (node->outputs.size() < extended->outputs().size())
            node->extend({{"f", extended}, {"Tout", extended->outputTypes()}});
        for (size_t i = 0; i < node->outputs.size(); ++i)
            values.push_back(Value(Output{node, static_cast<int>(i)}));
        return values;
    }
    if (g.outputCount() == std::ssize(extended->outputs())) {
        for (int i = 0; i < g.outputCount(); ++i)
            values.push_back(g.output(i));
        return values;
    }
    // Only a persistent tape that differentiates its own gradient gets here.
    if (extended->effect() == Effect::Writes)
        fail(ErrorCode::Unimplemented,
             "one tape cannot take a second derivative through '{}', which has side effects. Nest two tapes instead",
             extended->graph()->name());
    for (int i = 0; i < g.inputCount(); ++i)
        values.push_back(g.input(i));
    return callFunction(extended, values);
}

/// `function`, with the further outputs that the gradients of this thread's tapes will need.
FunctionPtr forwardUnderTapes(const FunctionPtr& function, std::span<const Value> arguments) {
    const auto& tapes = *threadState().tapes;
    const auto followsAny = [&](const auto& tape) {
        return std::ranges::any_of(arguments, [&](const Value& argument) { return tape->follows(argument); });
    };
    GradientRequest request;
    for (size_t i = 0; i < std::min(arguments.size(), function->inputs().size()); ++i) {
        if (std::ranges::any_of(tapes, [&](const auto& tape) { return tape->follows(arguments[i]); }))
            request.inputs.push_back(i);
    }
    // Each tape may differentiate the gradient of the one inside it, and so the further outputs too.
    FunctionPtr forward = function;
    for (auto order = std::ranges::count_if(tapes, followsAny); order > 0; --order) {
        request.outputs.clear();
        for (size_t i = 0; i < forward->outputs().size(); ++i) {
            if (carriesGradient(forward->outputs()[i]))
                request.outputs.push_back(i);
        }
        try {
            if (!request.outputs.empty())
                forward = extendedFor(forward, *backwardFunction(*forward, request).function);
        } catch (const Error&) {
            break; // It is raised again if this gradient is ever asked for.
        }
    }
    return forward;
}

} // namespace

void differentiateCall(GradientContext& g) {
    const FunctionPtr forward = g.attr("f").function();
    const size_t ownOutputs = familyOf(*forward)->ownOutputs;
    GradientRequest request;
    Values arguments;
    for (int i = 0; i < g.outputCount(); ++i) {
        // As in TensorFlow, an unused output counts with zeros, so what only it depends on gets zeros and not None.
        if (carriesGradient(forward->outputs()[i]) && (static_cast<size_t>(i) < ownOutputs || g.rawUpstream(i))) {
            request.outputs.push_back(i);
            arguments.push_back(g.upstream(i));
        }
    }
    for (int i = 0; i < g.inputCount(); ++i) {
        if (g.needs(i))
            request.inputs.push_back(i);
    }

    const BackwardFunction& backward = backwardFunction(*forward, request);
    const FunctionPtr extended = extendedFor(forward, *backward.function);
    const Values outputs = extendedOutputs(g, extended);
    for (const Value& value : backward.function->graph()->externalCaptures()) {
        if (value.graph() != forward->graph())
            arguments.push_back(value);
        else if (const int input = positionAmong(forward->inputs(), value.output()); input >= 0)
            arguments.push_back(g.input(input));
        else if (value.node()->is("Const"))
            arguments.push_back(constant(value.node()->attr("value").tensor()));
        else
            arguments.push_back(outputs[positionAmong(extended->outputs(), value.output())]);
    }

    const Values results = callFunction(backward.function, arguments);
    const Value* result = results.begin();
    for (size_t i = 0; i < request.inputs.size(); ++i) {
        const int count = backward.resultCounts[i];
        if (count > 0)
            g.set(static_cast<int>(request.inputs[i]),
                  count == 3 ? Gradient(result[0], result[1], result[2]) : Gradient(result[0]));
        result += count;
    }
}

Values callFunction(const FunctionPtr& function, std::span<const Value> arguments) {
    const ThreadState& state = threadState();
    // A node can be extended when its gradient is taken, but an eager call has to keep intermediate values as it runs.
    const FunctionPtr callee = state.tapes && !state.graph ? forwardUnderTapes(function, arguments) : function;
    const OpDef& op = opNamed(callee->effect() == Effect::None ? "PartitionedCall" : "StatefulPartitionedCall");
    Values results = applyOp(op, arguments, {{"f", callee}, {"Tout", callee->outputTypes()}});
    results.resize(function->outputs().size());
    return results;
}

} // namespace tfscope::runtime
