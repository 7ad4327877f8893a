#include "call_log.h"
#include "recording.h"

#include "runtime/exec/run_graph.h"
#include "runtime/gpu/timing.h"

#include <unordered_map>

namespace tfscope::python {

namespace {

/// How many op records a call may have beyond one for each step of its own graph, so that a long loop stays cheap.
constexpr size_t kSampledRecordsPerCall = 2000;
constexpr size_t kAllRecordsPerCall = 1'000'000;
/// Eager ops outside any call are listed one by one until there are this many, and always totalled.
constexpr uint64_t kListedEagerOps = 2000;
constexpr int64_t kEagerFlushPeriodNs = 500'000'000;

class EagerOpLog final : public runtime::EagerObserver {
public:
    int64_t began() override {
        if (!recording.active || !PyGILState_Check())
            return 0;
        const CallLog* call = CallLog::current();
        return !call || call->eagerTimer() ? protocol::nowNs() : 0;
    }

    void ended(int64_t start, const runtime::OpDef& op, std::span<const Value> inputs,
               std::span<const Value> outputs) override {
        if (start == 0 || !recording.active || op.name == "_ResetRandomStreams") // The script ran no op.
            return;
        const int64_t end = protocol::nowNs();
        UserLine& line = currentUserLine();
        uint64_t elements = 0;
        uint64_t bytes = 0;
        for (const Value& output : outputs) {
            elements += output.tensor().size();
            bytes += output.tensor().byteSize();
        }
        if (const CallLog* call = CallLog::current())
            return call->eagerTimer()->addEagerOp(nameOf(op, line.site), start, end, bytes);
        if (op.name.starts_with("IteratorGetNext"))
            return; // It is reported as a wait for input.

        keepOp(line, op, inputs, outputs);
        if (line.count++ == 0) {
            line.firstNs = start;
            line.stack = currentUserStack();
        }
        line.elements += elements;
        line.busyNs += end - start;
        line.lastNs = end;
        if (recording.opTiming == OpTiming::All ||
            (recording.opTiming == OpTiming::Sampled && ++m_listed <= kListedEagerOps)) {
            const protocol::OpRecord record{0, start, end, 0, bytes, nameOf(op, line.site), currentTrack()};
            runtime::gpu::claimLastOp(start, {0, record.name});
            recording.channel->write(std::span(&record, 1));
        }
        if (end >= m_nextFlushNs && std::exchange(m_nextFlushNs, end + kEagerFlushPeriodNs) != 0)
            flushEagerOps();
    }

private:
    uint32_t nameOf(const runtime::OpDef& op, uint32_t site) {
        const uint64_t key = uint64_t{site} << 32 | op.index;
        if (const auto known = m_names.find(key); known != m_names.end())
            return known->second;
        const int64_t name = toInteger(callBridge("name_eager_op", "OI", textObject(op.name).get(), site).get());
        return m_names[key] = static_cast<uint32_t>(name);
    }

    std::unordered_map<uint64_t, uint32_t> m_names;
    uint64_t m_listed = 0;
    int64_t m_nextFlushNs = 0;
};

Ref originNames(const runtime::Function& root, const runtime::Function& owner,
                std::span<const runtime::Origin> origins) {
    return listObject(origins, [&](const runtime::Origin& origin) {
        return textObject(qualifiedNodeName(root, origin.function ? *origin.function : owner, origin.node->name));
    });
}

} // namespace

std::string qualifiedNodeName(const runtime::Function& root, const runtime::Function& owner, std::string_view name) {
    return owner.graph() == root.graph() ? std::string(name) : fmt::format("{}::{}", owner.name(), name);
}

void sendRunGraph(uint32_t trace, const runtime::Function& function) {
    const Ref origins = Ref::steal(PyDict_New());
    const std::string graphDef = serializeRunGraph(
        function, [&](const runtime::Function& owner, std::string_view name, std::span<const runtime::Origin> sources) {
            checkStatus(PyDict_SetItem(origins.get(), textObject(qualifiedNodeName(function, owner, name)).get(),
                                       originNames(function, owner, sources).get()));
        });
    const Ref blob = Ref::steal(PyBytes_FromStringAndSize(graphDef.data(), static_cast<Py_ssize_t>(graphDef.size())));
    callBridge("send_run_graph", "IOO", trace, blob.get(), origins.get());
}

OpTimer::OpTimer(const protocol::CallRecord& call, const runtime::Function* root)
    : m_call(call), m_root(root), m_outer(runtime::threadState().observer),
      m_limit(recording.opTiming == OpTiming::All ? kAllRecordsPerCall : kSampledRecordsPerCall) {
    if (root) {
        const runtime::Plan& plan = runtime::planOf(*root);
        if (!plan.steps.empty() && plan.steps[0].labelOwner != call.trace)
            labelSteps(plan);
        if (plan.timedRuns++ == 1) // The first that is warm.
            m_blocks.emplace();
        m_limit += plan.steps.size();
        m_records.reserve(plan.steps.size());
    }
    runtime::threadState().observer = root ? this : nullptr;
}

OpTimer::~OpTimer() {
    runtime::threadState().observer = m_outer;
    if (!recording.active || m_records.empty())
        return;
    recording.channel->write(std::span<const protocol::OpRecord>(m_records));
    recording.channel->write(protocol::PhaseRecord{m_call.id, m_call.executeNs, listening ? m_call.endNs : m_lastEnd,
                                                   protocol::PhaseKind::Sampled, m_call.track, 0, m_call.trace});
    if (const std::string blocks = m_blocks ? m_blocks->frame(m_call) : ""; !blocks.empty())
        recording.channel->write(blocks);
    if (!listening)
        ++recording.callsTimedInPart;
}

void OpTimer::labelSteps(const runtime::Plan& plan) const {
    const GilLock lock;
    const std::vector<std::string> names = runNames(plan);
    const auto describe = [&](const runtime::Step& step) {
        const runtime::Instruction& instruction = *step.instruction;
        const std::string name = qualifiedNodeName(*m_root, plan.function, names[&step - plan.steps.data()]);
        return Ref::steal(Py_BuildValue("OOOI", textObject(instruction.op->name).get(), textObject(name).get(),
                                        originNames(*m_root, plan.function, instruction.origins).get(),
                                        instruction.origins[0].node->site));
    };
    const Items labels(callBridge("name_steps", "IO", m_call.trace, listObject(plan.steps, describe).get()).get());
    for (size_t i = 0; i < plan.steps.size(); ++i) {
        plan.steps[i].label = static_cast<uint32_t>(toInteger(labels[i]));
        plan.steps[i].labelOwner = m_call.trace;
    }
}

int64_t OpTimer::stepBegan() {
    return protocol::nowNs();
}

void OpTimer::stepEnded(int64_t began, const runtime::Plan& plan, const runtime::Step& step,
                        std::span<const runtime::Tensor> outputs) {
    const int64_t end = protocol::nowNs();
    // The ops of a body stand for the loop or branch, which keeps only the time after timing stopped.
    if (began < m_lastEnd && listening)
        return;
    if (step.labelOwner != m_call.trace)
        labelSteps(plan);
    uint64_t bytes = 0;
    for (const runtime::Tensor& output : outputs)
        bytes += output.byteSize();
    m_records.push_back({m_call.id, std::max(began, m_lastEnd), end, 0, bytes, step.label, m_call.track});
    runtime::gpu::claimLastOp(began, {m_call.id, step.label});
    m_lastEnd = end;
    listening = m_records.size() < m_limit;
}

void OpTimer::addEagerOp(uint32_t name, int64_t start, int64_t end, uint64_t bytes) {
    listening = m_records.size() < m_limit;
    if (listening) {
        m_records.push_back({m_call.id, start, end, 0, bytes, name, m_call.track});
        runtime::gpu::claimLastOp(start, {m_call.id, name});
        m_lastEnd = end;
    }
}

NodeVisitor::NodeVisitor(Ref visit, const runtime::Function& root)
    : m_visit(std::move(visit)), m_root(root), m_outer(std::exchange(runtime::threadState().observer, this)) {
    asTraced = true;
}

NodeVisitor::~NodeVisitor() {
    runtime::threadState().observer = m_outer;
}

void NodeVisitor::willRead(std::span<runtime::Tensor* const> inputs) {
    std::vector<runtime::Tensor>& kept = m_inputs.emplace_back();
    kept.reserve(inputs.size());
    for (const runtime::Tensor* input : inputs)
        kept.push_back(*input);
}

void NodeVisitor::stepEnded(int64_t, const runtime::Plan& plan, const runtime::Step& step,
                            std::span<const runtime::Tensor> outputs) {
    const GilLock lock;
    const runtime::GraphScope unseenByTapes(nullptr);
    const runtime::Node& node = *step.instruction->origins[0].node;
    const auto wrapped = [](const runtime::Tensor& tensor) {
        return runtime::kHandleTypes.contains(tensor.dtype()) ? none() : wrap(Value(tensor));
    };
    const Ref values = listObject(outputs, wrapped);
    const Ref inputs = listObject(m_inputs.back(), wrapped);
    m_inputs.pop_back();
    callObject(m_visit.get(), textObject(qualifiedNodeName(m_root, plan.function, node.name)).get(),
               textObject(node.op->name).get(), values.get(), inputs.get());
}

runtime::EagerObserver& eagerOpLog() {
    static auto& log = *new EagerOpLog;
    return log;
}

void flushEagerOps() {
    const Ref rows = Ref::steal(PyList_New(0));
    for (size_t i = 0; i < allUserLines().size(); ++i) {
        if (const UserLine& line = *allUserLines()[i]; line.count > 0) {
            const Ref row = Ref::steal(
                Py_BuildValue("IKLLLK", line.stack, line.count, line.busyNs, line.firstNs, line.lastNs, line.elements));
            checkStatus(PyList_Append(rows.get(), row.get()));
        }
    }
    callBridge("send_totals", "OK", rows.get(), std::exchange(recording.callsTimedInPart, 0));
}

} // namespace tfscope::python
