#include "call_log.h"

#include "recording.h"

#include "runtime/gpu/gpu.h"

namespace tfscope::python {

namespace {

/// Each trace has its first run and this many warm ones timed, within the allowances of its function.
constexpr uint64_t kTimedWarmRuns = 20;
/// A comparison keeps most calls free of the cost of timing.
constexpr uint64_t kTimedWarmRunsWhenComparing = 3;
constexpr int kTimedFirstRunsPerFunction = 16;
constexpr int kTimedWarmRunsPerFunction = 400;
constexpr int kRunGraphsPerFunction = 32;
/// Past those, a function has one call timed in each such period.
constexpr int64_t kSamplingPeriodNs = 500'000'000;

struct FunctionAllowance {
    int firstRuns = kTimedFirstRunsPerFunction;
    int warmRuns = kTimedWarmRunsPerFunction;
    int runGraphs = kRunGraphsPerFunction;
    int64_t nextSampleNs = 0;
};

FunctionAllowance& allowanceOf(uint32_t function) {
    static auto& allowances = *new std::vector<FunctionAllowance>;
    if (function >= allowances.size())
        allowances.resize(function + 1);
    return allowances[function];
}

bool takeTimingSample(uint32_t function, uint64_t earlierRuns, int64_t now) {
    if (recording.opTiming != OpTiming::Sampled)
        return recording.opTiming == OpTiming::All;
    FunctionAllowance& allowance = allowanceOf(function);
    int& left = earlierRuns == 0 ? allowance.firstRuns : allowance.warmRuns;
    if (earlierRuns <= (recording.wantsResults ? kTimedWarmRunsWhenComparing : kTimedWarmRuns) && left > 0)
        --left;
    else if (now < allowance.nextSampleNs || (recording.wantsResults && earlierRuns % 16 != 0))
        return false;
    allowance.nextSampleNs = now + kSamplingPeriodNs;
    return true;
}

constinit thread_local CallLog* innermostCallLog = nullptr;

} // namespace

CallLog::CallLog(RecordedObject& object) : m_object(object) {
    if (!recording.active || object.id == 0)
        return;
    m_outer = innermostCallLog;
    const bool nested = runtime::currentGraph() || (m_outer && (m_outer->m_record.flags & protocol::CallEager) != 0);
    if (!nested) {
        if (recording.maxCalls != 0 && recording.realCalls >= recording.skipCalls + recording.maxCalls) {
            callBridge("close_window", nullptr);
            return;
        }
        ++recording.realCalls;
    }
    const bool skipped = nested && m_outer ? (m_outer->m_record.flags & protocol::CallSkipped) != 0
                                           : !nested && recording.realCalls <= recording.skipCalls;
    m_record.flags = protocol::CallFailed | (nested ? protocol::CallNested : 0U) |
                     (skipped ? protocol::CallSkipped : 0U) | (object.direct ? protocol::CallDirect : 0U);
    m_record.id = ++recording.lastCallId;
    m_record.object = object.id;
    m_record.site = currentUserLine().site;
    m_record.track = currentTrack();
    m_open = true;
    innermostCallLog = this;
    m_record.startNs = protocol::nowNs();
}

CallLog::~CallLog() {
    finish();
}

bool CallLog::forcesEager() {
    return recording.eager && recording.active;
}

CallLog* CallLog::current() {
    return innermostCallLog;
}

bool CallLog::markTraced(uint32_t object) {
    const bool isOurs = m_record.object == object && m_record.executeNs == 0;
    m_record.flags |= isOurs ? protocol::CallMiss : 0U;
    return isOurs;
}

OpTimer* CallLog::eagerTimer() const {
    if ((m_record.flags & protocol::CallEager) == 0)
        return nullptr;
    return m_timer || !m_outer ? m_timer.get() : m_outer->eagerTimer();
}

void CallLog::served(RecordedTrace& trace, const runtime::FunctionPtr& function, uint32_t key,
                     std::span<const Value> arguments) {
    if (!m_open || !recording.active)
        return;
    m_record.trace = trace.id;
    m_record.key = key;
    for (const Value& argument : arguments) {
        const runtime::HandleDataPtr variable = argument.dtype() == DType::Resource ? argument.handle() : nullptr;
        m_record.elements += std::max<int64_t>((variable ? variable->shape : argument.shape()).elementCount(), 0);
    }
    if ((m_record.flags & protocol::CallMiss) == 0)
        reportReuse(trace, arguments);
    if (!runtime::currentGraph())
        beginRun(trace, function);
    if (m_record.executeNs == 0)
        m_record.executeNs = protocol::nowNs();
}

void CallLog::reportReuse(RecordedTrace& trace, std::span<const Value> arguments) const {
    // An outer trace takes over what this one read.
    const bool isDue = m_record.startNs >= trace.reportReuseAt || runtime::currentGraph();
    if (!isDue && !(trace.hasTripped && isTrue(callObject(trace.hasTripped.get()).get())))
        return;
    const Items next(
        callBridge("trace_reused", "IKLO", trace.id, m_record.id, m_record.startNs, wrapAll(arguments).get()).get());
    trace.reportReuseAt = toInteger(next[0]);
    trace.hasTripped = next[1] == Py_None ? Ref() : Ref::borrow(next[1]);
}

void CallLog::beginRun(RecordedTrace& trace, const runtime::FunctionPtr& function) {
    if (!function->compiled(true)) {
        m_record.executeNs = protocol::nowNs();
        runtime::planOf(*function);
        recording.channel->write(protocol::PhaseRecord{m_record.id, m_record.executeNs, protocol::nowNs(),
                                                       protocol::PhaseKind::Optimize, m_record.track, 0, trace.id});
    }
    if (recording.watchesCalls) {
        if (Ref visit = callBridge("watch_call", "IK", trace.id, m_record.id); visit.get() != Py_None) {
            m_visitor = std::make_unique<NodeVisitor>(std::move(visit), *function);
            m_record.flags |= protocol::CallOpsTimed; // So that its duration stays out of the statistics.
        }
    }
    if ((m_record.flags & protocol::CallSkipped) != 0)
        return;
    const bool timed = !m_visitor && takeTimingSample(m_object.function, trace.runs, m_record.startNs);
    if (!trace.runGraphSent && (timed || (trace.runs == 0 && allowanceOf(m_object.function).runGraphs-- > 0))) {
        trace.runGraphSent = true;
        sendRunGraph(trace.id, *function);
    }
    ++trace.runs;
    if (timed) {
        m_record.flags |= protocol::CallOpsTimed;
        m_timer = std::make_unique<OpTimer>(m_record, function.get());
    }
}

void CallLog::runsEagerly(PyObject* args) {
    if (!m_open)
        return;
    m_record.flags |= protocol::CallEager;
    for (PyObject* argument : Items(args)) {
        if (isTensor(argument))
            m_record.elements += std::max<int64_t>(valueOf(argument).shape().elementCount(), 0);
    }
    if ((m_record.flags & (protocol::CallNested | protocol::CallSkipped)) == 0 &&
        takeTimingSample(m_object.function, m_object.eagerCalls++, m_record.startNs))
        m_timer = std::make_unique<OpTimer>(m_record, nullptr);
    if (eagerTimer())
        m_record.flags |= protocol::CallOpsTimed;
    m_record.executeNs = protocol::nowNs();
}

void CallLog::returned(PyObject* callable, PyObject* args, PyObject* kwargs, PyObject* result) {
    if (!m_open)
        return;
    m_record.flags &= ~protocol::CallFailed;
    finish();
    if (recording.active && recording.wantsResults && m_object.reportsResults &&
        (m_record.flags & protocol::CallNested) == 0) {
        const Ref again =
            callBridge("call_returned", "OKOOO", callable, m_record.id, args, kwargs ? kwargs : Py_None, result);
        m_object.reportsResults = isTrue(again.get());
    }
}

void CallLog::finish() {
    if (!std::exchange(m_open, false))
        return;
    // Otherwise a call's time would be that of queueing its work.
    if (runtime::gpu::isOpen() && (m_record.flags & protocol::CallNested) == 0)
        runtime::gpu::synchronize();
    m_record.endNs = protocol::nowNs();
    if (m_record.executeNs == 0)
        m_record.executeNs = m_record.endNs;
    innermostCallLog = m_outer;
    m_timer.reset();
    m_visitor.reset();
    if (recording.active)
        recording.channel->write(m_record);
}

} // namespace tfscope::python
