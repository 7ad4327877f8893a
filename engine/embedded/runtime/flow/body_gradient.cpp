#include "runtime/flow/control_flow.h"

#include <algorithm>

namespace tfscope::runtime {

bool mayHaveGradient(const ValueType& type) {
    if (kHandleTypes.contains(type.dtype)) // A variant of unknown contents may well be a list.
        return type.handle ? kDifferentiableTypes.contains(type.handle->dtype) : type.dtype == DType::Variant;
    return kInexactTypes.contains(type.dtype);
}

Value restoreType(const Value& value, const ValueType& type) {
    const Output seen = currentGraph()->capture(value);
    seen.node->outputs[seen.index] = type;
    return Value(seen);
}

BodyGradient::BodyGradient(const Function& forward, std::span<const Output> targets,
                           std::span<const ValueType> upstream, std::span<const Output> sources, bool dense) {
    const GraphPtr graph = Graph::make(forward.name() + "_grad", forward.graph());
    const GraphScope scope(graph);
    std::vector<Output> inputs;
    Gradients seeds;
    for (const ValueType& type : upstream) {
        seeds.emplace_back(graph->addPlaceholder(type));
        inputs.push_back(seeds.back().values.output());
    }
    const Gradients gradients = graphGradients(*forward.graph(), targets, seeds, sources);

    std::vector<Output> outputs;
    for (size_t i = 0; i < sources.size(); ++i) {
        reached.push_back(dense || gradients[i]);
        if (reached.back())
            outputs.push_back(graph->capture(gradients[i] ? gradients[i].dense() : zeroGradient(Value(sources[i]))));
    }

    for (const Output& capture : graph->internalCaptures())
        inputs.push_back(capture);
    needs = graph->externalCaptures();
    function = Function::make(graph->name(), graph, std::move(inputs), std::move(outputs));
}

std::vector<Value> BodyGradient::inlineWith(std::span<const Value> arguments) const {
    const Values results = inlineFunction(*function, arguments);
    std::vector<Value> bySource;
    const Value* next = results.begin();
    for (const bool has : reached)
        bySource.push_back(has ? *next++ : Value());
    return bySource;
}

Provenance provenanceOf(const Value& needed, const Function& forward) {
    if (needed.isEager() || needed.graph() != forward.graph())
        return {Provenance::Outside};
    Output output = needed.output();
    // A resource cannot be kept for later. It is always an input, perhaps handed on by a loop.
    while (needed.dtype() == DType::Resource && output.index < static_cast<int>(output.node->inputs.size()))
        output = output.node->inputs[output.index];
    const auto found = std::ranges::find(forward.inputs(), output);
    if (found != forward.inputs().end())
        return {Provenance::Input, static_cast<size_t>(found - forward.inputs().begin())};
    return {output.node->is("Const") ? Provenance::Constant : Provenance::Computed};
}

} // namespace tfscope::runtime
