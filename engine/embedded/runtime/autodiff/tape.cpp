#include "runtime/autodiff/tape.h"

#include "runtime/core/environment.h"

#include <algorithm>

namespace tfscope::runtime {

void Tape::start() {
    auto*& tapes = threadState().tapes;
    if (!tapes)
        tapes = new std::vector<std::shared_ptr<OpRecorder>>;
    tapes->push_back(shared_from_this());
}

void Tape::stop() {
    auto*& tapes = threadState().tapes;
    if (tapes && std::erase(*tapes, shared_from_this()) > 0 && tapes->empty())
        delete std::exchange(tapes, nullptr);
}

void Tape::watch(const Value& value) {
    if (m_followed.insert(value.id()).second && value.dtype() == DType::Resource)
        m_resources.push_back(value);
}

bool Tape::follows(const Value& value) const {
    if (!kDifferentiableTypes.contains(value.dtype()))
        return false;
    if (m_followed.contains(value.id()) || (value.node() && m_nodes.contains(value.node())))
        return true;
    const HandleDataPtr variable = m_watchesVariables && value.dtype() == DType::Resource ? value.handle() : nullptr;
    return variable && variable->trainable;
}

void Tape::record(const OpDef& op, const Attrs& attrs, std::span<const Value> inputs, std::span<const Value> outputs,
                  const std::shared_ptr<const CustomGradient>& customGradient) {
    bool followed = false;
    for (const Value& input : inputs) {
        if (follows(input)) {
            followed = true;
            if (input.dtype() == DType::Resource)
                watch(input);
        }
    }
    if (!followed)
        return;
    for (const Value& output : outputs)
        m_followed.insert(output.id());
    if (Node* node = outputs[0].node()) {
        m_nodes.insert(node);
        m_entries.push_back({node, outputs[0].graph()});
    } else {
        m_entries.push_back({nullptr, nullptr, &op, attrs, Values(inputs), Values(outputs), customGradient});
    }
}

Gradients Tape::gradient(std::span<const Value> targets, std::span<const Gradient> upstream,
                         std::span<const Value> sources, bool consume) {
    const NameScope scope("gradient_tape");
    std::vector<uint64_t> targetIds;
    Gradients seeds;
    for (size_t i = 0; i < targets.size(); ++i) {
        const Value& target = targets[i];
        if (!follows(target))
            continue;
        targetIds.push_back(target.id());
        if (upstream[i])
            seeds.push_back(upstream[i]);
        else if (target.shape().isFullyKnown() && (!currentGraph() || target.shape().elementCount() < 1000))
            seeds.emplace_back(constant(Tensor::filled(target.dtype(), target.shape(), 1), "ones"));
        else
            seeds.emplace_back(apply("OnesLike", {target}));
    }
    std::vector<uint64_t> sourceIds;
    for (const Value& source : sources)
        sourceIds.push_back(follows(source) ? source.id() : 0);
    return backpropagate(m_entries, targetIds, seeds, sourceIds, consume);
}

} // namespace tfscope::runtime
