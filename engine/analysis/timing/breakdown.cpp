#include "analysis/timing/breakdown.h"

#include "analysis/profile/op_profile.h"
#include "analysis/workers/collectives.h"
#include "formats/op_traits.h"
#include "session/facts.h"

#include <algorithm>
#include <tuple>

namespace tfscope::analysis {
namespace {

using protocol::PhaseKind;
using session::Id;

constexpr std::array<std::pair<std::string_view, std::string_view>, allActivities.size()> activityWords{{
    {"import", "Import"},
    {"tracing", "Tracing"},
    {"compiling", "Compiling"},
    {"dispatch", "Dispatch"},
    {"graph", "Graph execution"},
    {"input_wait", "Waiting for input"},
    {"eager_ops", "Eager ops"},
    {"python", "Other Python"},
    {"collective_wait", "Waiting for other workers"},
    {"tfscope", "tfscope's own work"},
}};

std::shared_ptr<const session::Run> partOf(session::Run run, Id process) {
    std::erase_if(run.processes, [&](const auto& each) { return each.first != process; });
    std::erase_if(run.callTotals,
                  [&](const session::CallTotal& total) { return run.object(total.object).process != process; });
    std::erase_if(run.traces, [&](const auto& each) { return each.second.process != process; });
    std::erase_if(run.phaseTotals, [&](const session::PhaseTotal& total) { return total.process != process; });
    std::erase_if(run.eagerTotals, [&](const session::EagerTotal& total) { return total.process != process; });
    return std::make_shared<const session::Run>(std::move(run));
}

class BreakdownBuilder {
public:
    BreakdownBuilder(const session::Session& session, Id run, Id process)
        : m_session(session), m_run(process ? partOf(*session.run(run), process) : session.run(run)) {}

    Breakdown build() {
        for (const auto& own : factsOfProcesses<facts::OwnWork>())
            addOwnWork(own);
        addTraces();
        addPhases();
        addCollectives();
        addCalls();
        for (const session::EagerTotal& total : m_run->eagerTotals)
            addAtLine(Activity::EagerOps, total.site, static_cast<double>(total.busyNs), total.count);

        Breakdown result;
        const double afterwardsNs = ownWorkNs();
        result.wallNs = static_cast<double>(m_run->recordedNs()) - afterwardsNs;
        for (const auto& end : factsOfProcesses<facts::ScriptEnded>())
            result.exitNs +=
                std::max(0.0, static_cast<double>(m_run->process(end.process).endNs - end.timeNs) - afterwardsNs);
        add({.activity = Activity::Python, .ns = result.exitNs});
        addPython(result.wallNs - m_accountedNs);
        for (auto& [key, entry] : m_entries)
            result.entries.push_back(std::move(entry));
        std::stable_sort(result.entries.begin(), result.entries.end(),
                         [](const auto& a, const auto& b) { return a.ns > b.ns; });
        return result;
    }

private:
    using Line = std::pair<std::string, int>;

    /// What the calls of one trace spent on other things than running it.
    struct Inside {
        double preparingNs = 0;
        double waitingNs = 0;
        double collectiveNs = 0;
        double awaitedNs = 0; ///< And how long the script waited for their work, after they had returned.
    };

    template <class Kind>
    std::vector<Kind> factsOfProcesses() const {
        std::vector<Kind> found = session::factsOf<Kind>(m_session, m_run->id);
        std::erase_if(found, [&](const Kind& fact) { return !m_run->processes.contains(fact.process); });
        return found;
    }

    void addOwnWork(const facts::OwnWork& own) {
        const session::Site& site = m_run->site(own.site);
        const session::Trace& trace = m_run->trace(own.trace);
        (trace.call ? m_ownInCalls[trace.object] : m_knownAtLine[{site.file, site.line}]) +=
            static_cast<double>(own.ns);
        add({.activity = Activity::Own, .ns = static_cast<double>(own.ns)});
    }

    void addCollectives() {
        for (const WorkerSteps& worker : stepsOfWorkers(m_session, *m_run)) {
            for (size_t step = 0; step < worker.calls.size() && m_run->processes.contains(worker.process); ++step) {
                const session::Call& call = worker.calls[step];
                addOfFunction(Activity::Collective, call.object, call.site, worker.waitsNs[step], 1, true);
                m_inside[call.trace].collectiveNs += worker.waitsNs[step];
            }
        }
        for (const facts::Collective& eager : factsOfProcesses<facts::Collective>())
            addAtLine(Activity::Collective, eager.site, static_cast<double>(eager.ns), 1);
    }

    void add(BreakdownEntry entry) {
        if (entry.ns <= 0)
            return;
        m_accountedNs += entry.ns;
        const auto [at, fresh] =
            m_entries.try_emplace({entry.activity, entry.function, entry.file, entry.line, entry.owner}, entry);
        if (!fresh) {
            at->second.ns += entry.ns;
            at->second.count += entry.count;
            at->second.sampled |= entry.sampled;
        }
    }

    void addAtLine(Activity activity, Id siteId, double ns, int64_t count) {
        const session::Site& site = m_run->site(siteId);
        m_knownAtLine[{site.file, site.line}] += ns;
        add({activity, site.function, site.file, site.line, ns, count});
    }

    void addOfFunction(Activity activity, Id object, Id siteId, double ns, int64_t count, bool sampled = false) {
        const session::Site& site = m_run->site(siteId);
        const session::Function& function = m_run->function(m_run->object(object).function);
        add({activity, function.name, site.file, site.line, ns, count, sampled, true, function.id});
    }

    void addTraces() {
        const auto length = [&](const session::Trace& trace) {
            return static_cast<double>(trace.finished ? trace.durationNs() : m_run->durationNs - trace.startNs);
        };
        std::map<Id, double> nested;
        for (const auto& [id, trace] : m_run->traces)
            nested[trace.parent] += length(trace);
        for (const auto& [id, trace] : m_run->traces) {
            addOfFunction(Activity::Tracing, trace.object, trace.site, length(trace) - nested[id], 1);
            if (!trace.parent)
                add({.activity = Activity::Own, .ns = static_cast<double>(trace.ownNs)});
            if (trace.call && !trace.parent)
                m_tracingInCalls[trace.object] += length(trace) + static_cast<double>(trace.ownNs);
        }
    }

    void addPhases() {
        for (const session::PhaseTotal& total : m_run->phaseTotals) {
            const auto ns = static_cast<double>(total.totalNs);
            const session::Trace& trace = m_run->trace(total.trace);
            const Id site = total.site ? total.site : trace.site;
            if (total.kind == PhaseKind::Import) {
                const session::Site& place = m_run->site(site);
                add({Activity::Import, place.function, place.file, place.line, ns, total.count});
            } else if (total.kind == PhaseKind::Optimize || total.kind == PhaseKind::Compile) {
                // Beside XLA's compilations, a graph's one optimisation would only blur their count.
                const bool counts = total.kind == PhaseKind::Compile || m_run->compilations.empty();
                addOfFunction(Activity::Compiling, trace.object, site, ns, counts ? total.count : 0);
                m_inside[total.trace].preparingNs += total.inCall ? ns : 0;
            } else if (total.kind == PhaseKind::DeviceWait && total.trace) {
                m_knownAtLine[{m_run->site(site).file, m_run->site(site).line}] += ns;
                m_inside[total.trace].awaitedNs += ns;
            } else if (total.kind == PhaseKind::DeviceWait) {
                addAtLine(Activity::EagerOps, site, ns, 0);
            } else if (total.kind == PhaseKind::InputWait && total.inCall && total.trace) {
                addOfFunction(Activity::InputWait, trace.object, site, ns, total.count);
                m_inside[total.trace].waitingNs += ns;
            } else if (total.kind == PhaseKind::InputWait) {
                addAtLine(Activity::InputWait, site, ns, total.count);
                m_inside[0].waitingNs += total.inCall ? ns : 0;
            }
        }
    }

    /// By trace, how long its graph waited for an iterator in the calls whose ops were timed.
    std::map<Id, double> timedWaits() const {
        const auto waitsForInput = [](const session::OpName& name) {
            // The embedded engine times the ops of a dataset's functions in place of the op that runs them.
            const bool ofDataset = name.node.starts_with("__inference_Dataset_");
            return name.trace && (ofDataset || formats::opKind(name.type) == formats::OpKind::IteratorRead);
        };
        std::map<Id, double> waits;
        if (std::ranges::none_of(m_run->opNames, [&](const auto& each) { return waitsForInput(each.second); }))
            return waits;
        for (const auto& [name, entry] :
             profileOps(m_session, *m_run, {.named = waitsForInput, .withWarmUp = true}).byName)
            waits[m_run->opName(name).trace] += static_cast<double>(entry.time.totalNs);
        return waits;
    }

    void addCalls() {
        struct Executed {
            double allNs = 0;
            double timedNs = 0;
            double calls = 0;
            double timedCalls = 0;
            double untimedWarmUpNs = 0;
        };
        std::map<Id, Executed> byTrace;
        std::map<Id, double> beforeMisses;
        for (const session::CallTotal& total : m_run->callTotals) {
            if (total.flags & protocol::CallNested)
                continue;
            Executed& executed = byTrace[total.trace];
            executed.allNs += static_cast<double>(total.executeNs);
            executed.calls += static_cast<double>(total.count);
            if (total.flags & protocol::CallOpsTimed) {
                executed.timedNs += static_cast<double>(total.executeNs);
                executed.timedCalls += static_cast<double>(total.count);
            } else if (total.flags & (protocol::CallMiss | protocol::CallCompiled)) {
                executed.untimedWarmUpNs += static_cast<double>(total.executeNs);
            }
            if (total.flags & protocol::CallMiss)
                beforeMisses[total.object] += static_cast<double>(total.totalNs - total.executeNs);
        }

        std::map<Id, double> waits = timedWaits();
        for (const session::CallTotal& total : m_run->callTotals) {
            if (total.flags & protocol::CallNested)
                continue;
            const Executed& executed = byTrace[total.trace];
            const Inside& inside = m_inside[total.trace];
            const double share = executed.allNs > 0 ? static_cast<double>(total.executeNs) / executed.allNs : 0;
            double runningNs = std::max(0.0, executed.allNs + inside.awaitedNs - inside.preparingNs - inside.waitingNs -
                                                 inside.collectiveNs) *
                               share;
            if (inside.waitingNs == 0 && waits[total.trace] > 0 && executed.timedCalls > 0) {
                const double scale = executed.calls / executed.timedCalls * share;
                const double timedPreparingNs = std::max(0.0, inside.preparingNs - executed.untimedWarmUpNs);
                // The first calls are the timed ones, and can find a prefetch buffer that filled during tracing. Their
                // computing is typical even then, so the rest of the other calls was waiting.
                const double computingNs = std::max(0.0, executed.timedNs - timedPreparingNs - waits[total.trace]);
                const double waitNs = std::clamp(inside.collectiveNs > 0 ? 0 : runningNs - computingNs * scale,
                                                 std::min(runningNs, waits[total.trace] * scale), runningNs);
                addOfFunction(Activity::InputWait, total.object, total.site, waitNs, total.count,
                              executed.timedCalls < executed.calls);
                runningNs -= waitNs;
            }
            const bool eager = total.flags & protocol::CallEager;
            addOfFunction(eager ? Activity::EagerOps : Activity::Graph, total.object, total.site, runningNs,
                          total.count);

            const auto beforeNs = static_cast<double>(total.totalNs - total.executeNs);
            double tracingNs = 0;
            if (total.flags & protocol::CallMiss && beforeNs > 0)
                tracingNs = std::min(beforeNs, m_tracingInCalls[total.object] * beforeNs / beforeMisses[total.object]);
            const double ownNs = tracingNs > 0 ? m_ownInCalls[total.object] * beforeNs / beforeMisses[total.object] : 0;
            // Around a trace it is not dispatch that takes the time, but making the function.
            addOfFunction(tracingNs > 0 ? Activity::Python : Activity::Dispatch, total.object, total.site,
                          beforeNs - tracingNs - ownNs, total.count);

            const session::Site& site = m_run->site(total.site);
            m_knownAtLine[{site.file, site.line}] += static_cast<double>(total.totalNs) - tracingNs;
        }
    }

    /// The sampler sees every line that the main thread stood on, so what its stack already explains comes off.
    void addPython(double leftNs) {
        std::vector<BreakdownEntry> lines;
        double sampledNs = 0;
        for (const auto& seen : factsOfProcesses<facts::LineSample>()) {
            auto ns = static_cast<double>(seen.ns);
            for (const session::Site* frame : m_run->stack(seen.site)) {
                double& knownNs = m_knownAtLine[{frame->file, frame->line}];
                const double explainedNs = std::min(knownNs, ns);
                knownNs -= explainedNs;
                ns -= explainedNs;
            }
            // Time inside a generator is time that the loop over it waits.
            const Id consumer = seen.consumer;
            const session::Site& place = m_run->site(consumer ? consumer : seen.site);
            lines.push_back({consumer ? Activity::InputWait : Activity::Python, place.function, place.file, place.line,
                             ns, 0, true});
            sampledNs += ns;
        }
        const double scale = sampledNs > leftNs && sampledNs > 0 ? std::max(0.0, leftNs) / sampledNs : 1;
        for (BreakdownEntry& entry : lines) {
            entry.ns *= scale;
            add(std::move(entry));
        }
        add({.activity = Activity::Python, .ns = leftNs - sampledNs});
    }

    double ownWorkNs() const {
        double ns = 0;
        for (const auto& replay : session::factsOf<facts::Replay>(m_session, m_run->id))
            ns += static_cast<double>(replay.spentNs);
        for (const auto& peak : session::factsOf<facts::Peak>(m_session, m_run->id))
            ns += static_cast<double>(peak.spentNs);
        return ns;
    }

    const session::Session& m_session;
    std::shared_ptr<const session::Run> m_run;
    std::map<std::tuple<Activity, std::string, std::string, int, Id>, BreakdownEntry> m_entries;
    std::map<Line, double> m_knownAtLine;
    std::map<Id, double> m_tracingInCalls; ///< By function object.
    std::map<Id, double> m_ownInCalls;     ///< Likewise, after the traces' ends.
    std::map<Id, Inside> m_inside;         ///< By trace; 0 for bodies that ran eagerly.
    double m_accountedNs = 0;
};

} // namespace

std::string_view activityName(Activity activity) {
    return activityWords.at(static_cast<size_t>(activity)).first;
}

std::string_view activityTitle(Activity activity) {
    return activityWords.at(static_cast<size_t>(activity)).second;
}

double Breakdown::total(Activity activity) const {
    double ns = 0;
    for (const BreakdownEntry& entry : entries)
        ns += entry.activity == activity ? entry.ns : 0;
    return ns;
}

double Breakdown::total() const {
    double ns = 0;
    for (const BreakdownEntry& entry : entries)
        ns += entry.ns;
    return ns;
}

Breakdown breakDown(const session::Session& session, session::Id run, session::Id process) {
    return BreakdownBuilder(session, run, process).build();
}

} // namespace tfscope::analysis
