#pragma once

#include "runtime/autodiff/gradient.h"

#include <deque>
#include <unordered_set>

namespace tfscope::runtime {

/// One op to differentiate through: a node, which is read when the gradient is taken because it may have been extended
/// since, or else an eager op with its values.
struct TapeEntry {
    Node* node = nullptr;
    GraphPtr graph;
    const OpDef* op = nullptr;
    Attrs attrs;
    Values inputs;
    Values outputs;
    std::shared_ptr<const CustomGradient> customGradient;
};

/// Walks the entries backwards from the targets, and returns the gradient of each source. Entries may be appended
/// meanwhile. With `consume`, each is emptied once it has been passed.
Gradients backpropagate(std::deque<TapeEntry>& entries, std::span<const uint64_t> targets,
                        std::span<const Gradient> upstream, std::span<const uint64_t> sources, bool consume);

/// What tf.GradientTape records: the ops that depend on watched values.
class Tape final : public OpRecorder, public std::enable_shared_from_this<Tape> {
public:
    explicit Tape(bool watchesVariables) : m_watchesVariables(watchesVariables) {}

    /// Between these, it records this thread's ops in the current graph, or its eager ones.
    void start();
    void stop();

    void watch(const Value& value);
    /// Whether the value is watched, is made from something watched, or is a variable that would be watched if read.
    bool follows(const Value& value) const override;
    const std::vector<Value>& watchedResources() const { return m_resources; }

    void record(const OpDef& op, const Attrs& attrs, std::span<const Value> inputs, std::span<const Value> outputs,
                const std::shared_ptr<const CustomGradient>& customGradient) override;

    /// A target with no upstream gradient gets ones. With `consume`, the tape lets go of its values as it goes.
    Gradients gradient(std::span<const Value> targets, std::span<const Gradient> upstream,
                       std::span<const Value> sources, bool consume);

private:
    bool m_watchesVariables;
    std::unordered_set<uint64_t> m_followed;
    std::unordered_set<const Node*> m_nodes;
    std::vector<Value> m_resources;
    std::deque<TapeEntry> m_entries;
};

} // namespace tfscope::runtime
