#include "analysis/timing/call_times.h"

#include "analysis/profile/op_profile.h"
#include "analysis/timing/verdict.h"
#include "formats/op_traits.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tfscope::analysis {
namespace {

using session::Call;
using session::Id;

/// How many op-timed calls, around the median one, give the means of op time.
constexpr size_t inspectedCalls = 9;

struct SortedCalls {
    FunctionTimes result;
    std::set<Id> tracesRun;
    std::vector<double> dispatches;
    std::vector<double> untimedWarmUps;
    std::vector<Call> timed;
    std::optional<Call> timedWarmUp;
    bool compiled = false; ///< Then warm-up cannot stand in for a typical call.
};

std::vector<Call> callsInOrderOfEnding(const session::Session& session, Id run) {
    std::vector<Call> calls;
    session.forEachCall(run, [&](const Call& call) {
        calls.push_back(call);
        return true;
    });
    std::stable_sort(calls.begin(), calls.end(), [](const Call& a, const Call& b) { return a.endNs < b.endNs; });
    return calls;
}

/// The part of a call's execution in which no op ran on the CPU.
int64_t timeBetweenOps(const session::Session& session, const session::Run& run, const Call& call) {
    int64_t coveredNs = 0;
    int64_t reachedNs = call.executeNs;
    for (const session::Op& op : session.opsOfCall(run.id, call.id)) {
        if (ranOnGpu(run.opName(op.name)))
            continue;
        coveredNs += std::max<int64_t>(0, op.endNs - std::max(reachedNs, op.startNs));
        reachedNs = std::max(reachedNs, op.endNs);
    }
    return std::max<int64_t>(0, call.endNs - call.executeNs - coveredNs);
}

/// Those whose work is the same however they are called. A graph can speed others up by reusing their buffers.
void addHeavyOps(const session::Session& session, const session::Run& run, const Call& call, ModeTimes& times) {
    const auto isHeavy = [](const session::OpName& name) {
        return formats::opFamily(name.type) == formats::OpFamily::Linear ||
               formats::opKind(name.type) == formats::OpKind::Random;
    };
    const OpTime heavy = profileOps(session, run, {.call = call.id, .named = isHeavy}).cpu;
    times.heavyOps = heavy.count;
    // Ops side by side share the cores, so their sum overstates their work.
    const int64_t executeNs = std::max({int64_t{1}, call.endNs - call.executeNs, heavy.totalNs});
    times.heavyShare = static_cast<double>(heavy.totalNs) / static_cast<double>(executeNs);
}

void addOpTimes(const session::Session& session, const session::Run& run, SortedCalls& sorted) {
    ModeTimes& times = sorted.result.times;
    const bool isWarm = !sorted.timed.empty();
    std::vector<Call> timed = std::move(sorted.timed);
    if (!isWarm && sorted.timedWarmUp)
        timed.push_back(*sorted.timedWarmUp);
    std::sort(timed.begin(), timed.end(),
              [](const Call& a, const Call& b) { return a.endNs - a.executeNs < b.endNs - b.executeNs; });
    const size_t count = std::min(timed.size(), inspectedCalls);
    const size_t first = (timed.size() - count) / 2;
    double inspected = 0;
    const Call* typical = nullptr;
    for (size_t i = first; i < first + count; ++i) {
        const OpProfile profile = profileOps(session, run, {.call = timed[i].id});
        if (profile.byName.empty())
            continue;
        ++inspected;
        times.opsPerCall += static_cast<double>(profile.cpu.count);
        times.cpuOpsNs += static_cast<double>(profile.cpu.totalNs);
        times.gpuOpsNs += static_cast<double>(profile.gpu.totalNs);
        if (!typical || i <= (timed.size() - 1) / 2)
            typical = &timed[i];
    }
    if (typical) {
        times.timedCall = typical->id;
        times.betweenOpsNs = static_cast<double>(timeBetweenOps(session, run, *typical));
        if (isWarm)
            addHeavyOps(session, run, *typical, times);
    }
    for (double* sum : {&times.cpuOpsNs, &times.gpuOpsNs, &times.opsPerCall})
        *sum /= std::max(1.0, inspected);
}

void sortCall(const Call& call, double ns, SortedCalls& sorted) {
    ModeTimes& times = sorted.result.times;
    const bool opsTimed = call.flags & protocol::CallOpsTimed;
    const bool warmUp =
        sorted.tracesRun.insert(call.trace).second || call.flags & (protocol::CallMiss | protocol::CallCompiled);
    const int64_t number = times.calls + 1;
    times.calls += call.count;
    const bool isLaunch = call.flags & protocol::CallLaunched && !warmUp; // Its duration is not that of its work.
    if (call.count == 1 && !isLaunch)
        sorted.result.calls.push_back({call.id, number, ns, warmUp, opsTimed});
    if (warmUp) {
        times.warmUp.push_back({number, ns});
        if (call.flags & protocol::CallCompiled)
            sorted.compiled = true;
        else if (opsTimed)
            sorted.timedWarmUp = call;
        else
            sorted.untimedWarmUps.push_back(ns);
    } else if (opsTimed) {
        sorted.timed.push_back(call);
    } else if (call.count == 1) {
        if (!isLaunch)
            times.samples.push_back(ns);
        sorted.dispatches.push_back(static_cast<double>(call.executeNs - call.startNs));
    }
}

} // namespace

std::map<Id, FunctionTimes> gatherCallTimes(const session::Session& session, const session::Run& run) {
    std::map<Id, int64_t> tracingInCall;
    for (const auto& [id, trace] : run.traces)
        if (trace.call && trace.finished && !trace.parent)
            tracingInCall[trace.call] += trace.durationNs();

    std::map<Id, SortedCalls> functions;
    std::map<Id, int64_t> nestedWrappersNs; // By track, since the last call from Python.
    for (const Call& call : callsInOrderOfEnding(session, run.id)) {
        const bool eager = call.flags & protocol::CallEager;
        if (call.flags & protocol::CallNested) {
            nestedWrappersNs[call.track] += eager ? std::max<int64_t>(1, call.executeNs - call.startNs) : 0;
            continue;
        }
        const int64_t wrappersNs = std::exchange(nestedWrappersNs[call.track], 0);
        const session::FunctionObject& object = run.object(call.object);
        // A concrete function stays a graph when everything else runs eagerly.
        if (call.flags & (protocol::CallFailed | protocol::CallReplay) || !object.role.empty() ||
            eager != (run.mode == "eager"))
            continue;
        int64_t ns = call.endNs - call.startNs;
        if (eager)
            ns = call.endNs - call.executeNs - wrappersNs;
        else if (const auto traced = tracingInCall.find(call.id); traced != tracingInCall.end())
            ns = traced->second + call.endNs - call.executeNs; // The rest is mostly tfscope saving the new graph.
        SortedCalls& sorted = functions[object.function];
        sorted.result.callsOthers |= wrappersNs > 0;
        sortCall(call, static_cast<double>(ns), sorted);
    }

    std::map<Id, FunctionTimes> results;
    for (auto& [id, sorted] : functions) {
        ModeTimes& times = sorted.result.times;
        if (std::ssize(times.samples) < minimumSamples && std::ssize(times.warmUp) > minimumSamples &&
            !sorted.compiled) {
            sorted.result.everyCallTraced = true;
            if (std::ssize(sorted.untimedWarmUps) < minimumSamples)
                for (const WarmUpCall& call : times.warmUp)
                    times.samples.push_back(call.ns);
            else
                times.samples = std::move(sorted.untimedWarmUps);
            times.warmUp.resize(1);
        }
        addOpTimes(session, run, sorted);
        sorted.result.dispatchNs = centerOf(sorted.dispatches, Center::Median);
        results[id] = std::move(sorted.result);
    }
    return results;
}

} // namespace tfscope::analysis
