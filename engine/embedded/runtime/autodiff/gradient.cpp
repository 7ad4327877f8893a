#include "runtime/autodiff/gradient.h"

#include "runtime/autodiff/tape.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

Gradient sumOfGradients(std::span<const Gradient> parts) {
    if (parts.size() == 1)
        return parts[0];
    Values values;
    if (!std::ranges::all_of(parts, &Gradient::isSparse)) {
        for (const Gradient& part : parts)
            values.push_back(part.dense());
        return applyAll("AddN", values)[0];
    }
    Values indices;
    const DType indexType = parts[0].indices.dtype();
    for (const Gradient& part : parts) {
        values.push_back(part.values);
        indices.push_back(part.indices.dtype() == indexType ? part.indices
                                                            : apply("Cast", {part.indices}, {{"DstT", indexType}}));
    }
    values.push_back(constant(Tensor::scalar<int32_t>(0), "axis"));
    indices.push_back(values.back());
    return {applyAll("ConcatV2", values)[0], applyAll("ConcatV2", indices)[0], parts[0].denseShape};
}

/// Brings a node's entry up to date.
void readEntryNode(TapeEntry& entry) {
    Node& node = *entry.node;
    entry.op = node.op;
    entry.customGradient = node.customGradient;
    entry.inputs.clear();
    entry.outputs.clear();
    for (const Output& input : node.inputs)
        entry.inputs.push_back(Value(input));
    for (size_t i = 0; i < node.outputs.size(); ++i)
        entry.outputs.push_back(Value(Output{&node, static_cast<int>(i)}));
}

class Backpropagation {
public:
    explicit Backpropagation(std::span<const uint64_t> sources) {
        for (const uint64_t source : sources)
            m_slots[source].isSource = true;
    }

    /// Notes whether the entry's outputs depend on a source.
    void follow(const TapeEntry& entry) {
        const auto isNeeded = [&](const Value& input) { return needs(input); };
        if ((entry.op->differentiable || entry.customGradient) && std::ranges::any_of(entry.inputs, isNeeded)) {
            for (const Value& output : entry.outputs)
                m_slots[output.id()];
        }
    }

    void add(uint64_t id, Gradient gradient) {
        if (const auto slot = m_slots.find(id); gradient && slot != m_slots.end())
            slot->second.parts.push_back(std::move(gradient));
    }

    Gradient total(uint64_t id) {
        const auto found = m_slots.find(id);
        if (found == m_slots.end() || found->second.parts.empty())
            return {};
        Slot& slot = found->second;
        Gradient sum = sumOfGradients(slot.parts);
        slot.parts.clear();
        if (slot.isSource)
            slot.parts.push_back(sum);
        return sum;
    }

    void differentiate(const TapeEntry& entry) {
        SmallVector<bool, 8> needed;
        for (const Value& input : entry.inputs)
            needed.push_back(needs(input));
        if ((!entry.op->differentiable && !entry.customGradient) || std::ranges::count(needed, true) == 0)
            return;
        SmallVector<Gradient, 1> upstream;
        for (const Value& output : entry.outputs)
            upstream.push_back(total(output.id()));
        if (std::ranges::none_of(upstream, [](const Gradient& gradient) { return static_cast<bool>(gradient); }))
            return;

        // A rule may extend its node, so it reads a copy of the attributes.
        const Attrs attrs = entry.node ? entry.node->attrs : entry.attrs;
        const NameScope scope(entry.node ? entry.node->name : std::string_view());
        SmallVector<Gradient, 2> results(entry.inputs.size());
        GradientContext context(*entry.op, attrs, entry.inputs, entry.outputs, upstream, needed, results);
        if (entry.customGradient)
            entry.customGradient->differentiate(context);
        else if (entry.op->gradientRule)
            entry.op->gradientRule(context);
        else
            fail(ErrorCode::LookupError, "the {} op has no gradient", entry.op->name);
        for (size_t i = 0; i < results.size(); ++i) {
            if (needed[i])
                add(entry.inputs[i].id(), withShapeOf(entry.inputs[i], std::move(results[i])));
        }
    }

private:
    struct Slot {
        Gradients parts;
        bool isSource = false;
    };

    bool needs(const Value& value) const {
        return kDifferentiableTypes.contains(value.dtype()) && m_slots.contains(value.id());
    }

    /// A gradient has its value's shape, even where shape rules lose sight of that.
    static Gradient withShapeOf(const Value& value, Gradient gradient) {
        if (gradient.values.node() && !gradient.isSparse() && value.dtype() != DType::Variant) {
            const HandleDataPtr variable = value.dtype() == DType::Resource ? value.handle() : nullptr;
            Shape& shape = gradient.values.node()->outputs[gradient.values.output().index].shape;
            if (variable || value.dtype() != DType::Resource)
                shape = shape.mergedWith(variable ? variable->shape : value.shape()).value_or(shape);
        }
        return gradient;
    }

    std::unordered_map<uint64_t, Slot> m_slots;
};

} // namespace

Value Gradient::dense() const {
    if (!isSparse())
        return values;
    const auto bound = [](int32_t index) { return constant(Tensor::filled(DType::Int32, {1}, index)); };
    const Value rows = apply("StridedSlice", {denseShape, bound(0), bound(1), bound(1)}, {{"shrink_axis_mask", 1}});
    return apply("UnsortedSegmentSum", {values, indices, rows});
}

Value GradientContext::upstream(int index) const {
    return m_upstream[index] ? m_upstream[index].dense() : zeroGradient(m_outputs[index]);
}

Value zeroGradient(const Value& value) {
    if (value.dtype() != DType::Resource)
        return apply("ZerosLike", {value});
    const HandleDataPtr variable = value.handle();
    if (!variable || variable->dtype == DType::Invalid)
        return constant(Tensor::scalar(0.0F));
    return apply("ZerosLike", {apply("ReadVariableOp", {value}, {{"dtype", variable->dtype}})});
}

Gradients backpropagate(std::deque<TapeEntry>& entries, std::span<const uint64_t> targets,
                        std::span<const Gradient> upstream, std::span<const uint64_t> sources, bool consume) {
    Backpropagation pass(sources);
    const size_t count = entries.size();
    for (size_t i = 0; i < count; ++i) {
        if (entries[i].node)
            readEntryNode(entries[i]);
        if (entries[i].op)
            pass.follow(entries[i]);
    }
    for (size_t i = 0; i < targets.size(); ++i)
        pass.add(targets[i], upstream[i]);
    for (size_t i = count; i-- > 0;) {
        if (entries[i].op)
            pass.differentiate(entries[i]);
        if (consume)
            entries[i] = {};
    }
    Gradients results;
    for (const uint64_t source : sources)
        results.push_back(pass.total(source));
    return results;
}

Gradients graphGradients(const Graph& graph, std::span<const Output> targets, std::span<const Gradient> upstream,
                         std::span<const Output> sources, std::span<const Output> stops) {
    const auto idsOf = [](std::span<const Output> outputs) {
        std::vector<uint64_t> ids;
        for (const Output& output : outputs)
            ids.push_back(output.node->outputIds[output.index]);
        return ids;
    };
    std::deque<TapeEntry> entries;
    for (Node* node : graph.nodesInOrder(graph.nodeCount())) {
        if (!node->inputs.empty() && !node->outputs.empty() && std::ranges::count(stops, node, &Output::node) == 0)
            entries.push_back({node});
    }
    const NameScope scope("gradients");
    return backpropagate(entries, idsOf(targets), upstream, idsOf(sources), true);
}

} // namespace tfscope::runtime
