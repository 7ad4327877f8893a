#pragma once

#include "block_log.h"
#include "objects.h"

#include "protocol/channel.h"
#include "runtime/core/environment.h"
#include "runtime/exec/plan.h"

namespace tfscope::python {

enum class OpTiming { Off, Sampled, All };

/// The native side of a recording. `bridge` is tfscope_worker.embedded's object for all that is too rare to be worth
/// doing here. Needs the GIL, except for the channel.
struct Recording {
    bool active = false;
    std::unique_ptr<protocol::ChannelWriter> channel;
    PyObject* bridge = nullptr;
    OpTiming opTiming = OpTiming::Off;
    bool eager = false;
    bool wantsResults = false;
    bool watchesCalls = false;
    uint64_t skipCalls = 0;
    uint64_t maxCalls = 0;
    uint64_t lastCallId = 0;
    uint64_t realCalls = 0;
    uint64_t callsTimedInPart = 0;
};
extern Recording& recording;

/// Calls a method of the bridge, with arguments as for Py_BuildValue.
template <class... Args>
Ref callBridge(const char* method, const char* format, Args... arguments) {
    return Ref::steal(PyObject_CallMethod(recording.bridge, method, format, arguments...));
}

uint32_t currentTrack();

/// The innermost line of the user's code on this thread.
struct UserLine {
    uint32_t site = 0;
    // Of the eager ops that it ran outside any call.
    uint32_t stack = 0;
    uint64_t count = 0;
    uint64_t elements = 0;
    int64_t busyNs = 0;
    int64_t firstNs = 0;
    int64_t lastNs = 0;
};
UserLine& currentUserLine();
const std::vector<UserLine*>& allUserLines();
/// The site of the user's frames on this thread, with its callers.
unsigned currentUserStack();

/// Remembers the ids of an eager op's tensors, if its line has run few ops or a tape asks for all.
void keepOp(const UserLine& line, const runtime::OpDef& op, std::span<const Value> inputs,
            std::span<const Value> outputs);

/// Times the steps or eager ops of one call, up to a number of records.
class OpTimer final : public runtime::RunObserver {
public:
    /// `root` is null for a call that runs eagerly.
    OpTimer(const protocol::CallRecord& call, const runtime::Function* root);
    /// Stops listening, and sends the records.
    ~OpTimer();

    int64_t stepBegan() override;
    void stepEnded(int64_t began, const runtime::Plan& plan, const runtime::Step& step,
                   std::span<const runtime::Tensor> outputs) override;
    void addEagerOp(uint32_t name, int64_t start, int64_t end, uint64_t bytes);

private:
    void labelSteps(const runtime::Plan& plan) const;

    const protocol::CallRecord& m_call;
    const runtime::Function* m_root;
    runtime::RunObserver* m_outer;
    std::vector<protocol::OpRecord> m_records;
    size_t m_limit;
    int64_t m_lastEnd = 0;
    std::optional<BlockLog> m_blocks;
};

/// Shows a Python function the outputs and inputs of each node of one call.
class NodeVisitor final : public runtime::RunObserver {
public:
    NodeVisitor(Ref visit, const runtime::Function& root);
    ~NodeVisitor();

    void willRead(std::span<runtime::Tensor* const> inputs) override;
    int64_t stepBegan() override { return 0; }
    void stepEnded(int64_t, const runtime::Plan& plan, const runtime::Step& step,
                   std::span<const runtime::Tensor> outputs) override;

private:
    Ref m_visit;
    const runtime::Function& m_root;
    runtime::RunObserver* m_outer;
    std::vector<std::vector<runtime::Tensor>> m_inputs; ///< Of the steps under way: a loop's, then one in its body.
};

/// Totals eager ops by line, and times those of sampled calls.
runtime::EagerObserver& eagerOpLog();
void flushEagerOps();

/// Sends the optimised graph of a trace.
void sendRunGraph(uint32_t trace, const runtime::Function& function);

/// "NAME" for a node of the root's graph, and "FUNCTION::NAME" for one of a function that it calls.
std::string qualifiedNodeName(const runtime::Function& root, const runtime::Function& owner, std::string_view name);

} // namespace tfscope::python
