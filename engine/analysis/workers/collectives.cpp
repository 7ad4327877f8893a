#include "analysis/workers/collectives.h"

#include "analysis/profile/timed_calls.h"
#include "session/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

using session::Id;

/// The time during which some op other than a collective ran.
int64_t computingNs(const session::Session& session, const session::Run& run, const session::Call& call) {
    int64_t busyNs = 0;
    int64_t untilNs = 0;
    int64_t collectiveNs = 0;
    int64_t anyUntilNs = 0;
    for (const session::Op& op : session.opsOfCall(run.id, call.id)) {
        collectiveNs += std::max<int64_t>(0, op.endNs - std::max(op.startNs, anyUntilNs));
        anyUntilNs = std::max(anyUntilNs, op.endNs);
        if (!run.opName(op.name).type.starts_with("Collective")) {
            busyNs += std::max<int64_t>(0, op.endNs - std::max(op.startNs, untilNs));
            untilNs = std::max(untilNs, op.endNs);
        }
    }
    return call.endNs - call.executeNs - (collectiveNs - busyNs);
}

/// By trace: what a call takes without its collectives, for those that had ops timed.
std::map<Id, int64_t> typicalComputing(const session::Session& session, const session::Run& run,
                                       const std::set<Id>& traces) {
    constexpr size_t mostCalls = 32;
    std::map<Id, std::vector<int64_t>> samples;
    for (const session::Call& call : timedCallsOf(session, run).warm) {
        if (traces.contains(call.trace) && samples[call.trace].size() < mostCalls)
            samples[call.trace].push_back(computingNs(session, run, call));
    }
    std::map<Id, int64_t> typical;
    for (auto& [trace, times] : samples) {
        std::ranges::sort(times);
        typical[trace] = times[times.size() / 2];
    }
    return typical;
}

bool isWarmStep(const session::Call& call) {
    return !(call.flags & (protocol::CallMiss | protocol::CallCompiled));
}

/// When the last of the others came to a step. One whose call does not overlap this is of another job.
std::optional<int64_t> lastOtherArrival(const std::vector<WorkerSteps>& workers, const WorkerSteps& worker,
                                        size_t step) {
    std::optional<int64_t> last;
    for (const WorkerSteps& other : workers) {
        if (&other != &worker && step < other.calls.size() && other.calls[step].executeNs <= worker.calls[step].endNs &&
            other.calls[step].endNs >= worker.calls[step].executeNs)
            last = std::max(last.value_or(0), other.calls[step].executeNs);
    }
    return last;
}

} // namespace

std::vector<WorkerSteps> stepsOfWorkers(const session::Session& session, const session::Run& run) {
    std::set<Id> traces;
    for (const facts::Collective& fact : session::factsOf<facts::Collective>(session, run.id))
        traces.insert(fact.trace);
    traces.erase(0);
    if (traces.empty())
        return {};
    std::map<Id, WorkerSteps> byProcess;
    session.forEachCall(run.id, [&](const session::Call& call) {
        if (traces.contains(call.trace) && call.count == 1 &&
            !(call.flags & (protocol::CallNested | protocol::CallFailed)))
            byProcess[run.track(call.track).process].calls.push_back(call);
        return true;
    });
    std::vector<WorkerSteps> workers;
    workers.reserve(byProcess.size());
    for (auto& [process, worker] : byProcess) {
        worker.process = process;
        std::ranges::sort(worker.calls, {}, &session::Call::startNs);
        worker.stepsNs = static_cast<double>(worker.calls.back().endNs - worker.calls.front().endNs);
        workers.push_back(std::move(worker));
    }
    const std::map<Id, int64_t> computing = typicalComputing(session, run, traces);
    for (WorkerSteps& worker : workers) {
        for (size_t step = 0; step < worker.calls.size(); ++step) {
            const session::Call& call = worker.calls[step];
            const int64_t others = lastOtherArrival(workers, worker, step).value_or(call.executeNs);
            const auto typical = isWarmStep(call) ? computing.find(call.trace) : computing.end();
            const int64_t readyNs =
                typical == computing.end() ? others : std::min(call.endNs, call.executeNs + typical->second);
            const int64_t waitNs = typical == computing.end() ? others - call.executeNs : call.endNs - readyNs;
            worker.waitsNs.push_back(static_cast<double>(std::max<int64_t>(0, waitNs)));
            if (isWarmStep(call)) {
                worker.waitNs += worker.waitsNs.back();
                worker.lateNs += static_cast<double>(std::max<int64_t>(0, call.executeNs - others));
            }
        }
    }
    return workers;
}

std::string titleOfProcess(const session::Run& run, Id id) {
    const session::Process& process = run.process(id);
    return fmt::format("{} ({}, pid {})", run.shortPath(process.name), process.host, process.pid);
}

} // namespace tfscope::analysis
