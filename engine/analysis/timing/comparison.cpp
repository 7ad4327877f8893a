#include "analysis/timing/comparison.h"

#include "analysis/timing/call_times.h"
#include "analysis/timing/result_check.h"
#include "analysis/timing/traced_ops.h"
#include "analysis/timing/verdict.h"
#include "session/facts.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

using session::Id;

std::string placeSuffix(const session::Run& run, const session::ScriptError& error) {
    return error.line ? " at " + run.place(error.file, error.line) : "";
}

class ModeComparer {
public:
    ModeComparer(const session::Session& session, Id graphRun, Id eagerRun)
        : m_session(session), m_graph(session.run(graphRun)), m_eager(session.run(eagerRun)),
          m_graphTimes(gatherCallTimes(session, *m_graph)), m_eagerTimes(gatherCallTimes(session, *m_eager)),
          m_tried(session::factsOf<facts::Tried>(session, m_graph->id)) {}

    Comparison compare() {
        Comparison result{.graphRun = m_graph->id, .eagerRun = m_eager->id, .label = m_graph->label()};
        result.embedded = m_graph->backend == "embedded";
        std::vector<std::string> unmatched;
        for (const auto& [id, function] : m_graph->functions) {
            const Id twin = eagerTwinOf(function);
            FunctionComparison comparison = describe(function);
            const bool ranAsGraph = m_graphTimes.contains(id);
            if (comparison.tried && explainFailedTrial(comparison, twin))
                result.functions.push_back(std::move(comparison));
            else if (ranAsGraph && m_eagerTimes.contains(twin) && !failsEagerly(function))
                result.functions.push_back(measure(std::move(comparison), twin));
            else if (ranAsGraph)
                unmatched.push_back(function.name);
        }
        std::stable_sort(result.functions.begin(), result.functions.end(), [&](const auto& a, const auto& b) {
            return std::pair(isChosen(a), atStakeNs(a)) > std::pair(isChosen(b), atStakeNs(b));
        });
        explainRuns(result, unmatched);
        return result;
    }

private:
    static double atStakeNs(const FunctionComparison& function) {
        const double perCallNs = std::abs(function.eager.perCallNs - function.graph.perCallNs);
        return perCallNs * static_cast<double>(function.graph.calls) + function.tracingNs;
    }

    const facts::Tried* trialOf(const std::string& file, int line) const {
        const auto found = std::find_if(m_tried.begin(), m_tried.end(), [&](const facts::Tried& fact) {
            return fact.file == file && fact.line == line;
        });
        return found == m_tried.end() ? nullptr : &*found;
    }

    bool isChosen(const FunctionComparison& function) const { return trialOf(function.file, function.line); }

    Id eagerTwinOf(const session::Function& function) const {
        for (const auto& [id, other] : m_eager->functions)
            if (other.line == function.line && other.qualifiedName == function.qualifiedName &&
                other.file == function.file)
                return id;
        return 0;
    }

    bool onlyEagerFailed() const {
        const auto& error = m_eager->error;
        return error && !(m_graph->error && m_graph->error->type == error->type && m_graph->error->line == error->line);
    }

    bool failsEagerly(const session::Function& function) const {
        if (!onlyEagerFailed())
            return false;
        const auto& frames = m_eager->error->frames;
        return std::any_of(frames.begin(), frames.end(), [&](const session::StackFrame& frame) {
            return frame.file == function.file && frame.function == function.name;
        });
    }

    FunctionComparison describe(const session::Function& function) const {
        FunctionComparison comparison{function.name, function.file, function.line, function.library, function.id};
        const facts::Tried* trial = trialOf(function.file, function.line);
        comparison.tried = trial && !trial->decorated;
        for (const auto& [id, trace] : m_graph->traces) {
            if (m_graph->object(trace.object).function == function.id && trace.finished) {
                ++comparison.traces;
                comparison.tracingNs += static_cast<double>(trace.endNs - trace.startNs);
            }
        }
        return comparison;
    }

    /// True if the decorator that tfscope added made a call fail.
    bool explainFailedTrial(FunctionComparison& comparison, Id twin) {
        const auto failedIn = [](const session::Run& run, Id function) {
            return std::any_of(run.callTotals.begin(), run.callTotals.end(), [&](const session::CallTotal& total) {
                return total.flags & protocol::CallFailed && run.object(total.object).function == function;
            });
        };
        if (!failedIn(*m_graph, comparison.function) || failedIn(*m_eager, twin))
            return false;
        std::optional<session::ScriptError> error = m_graph->error;
        for (const auto& [id, trace] : m_graph->traces)
            if (trace.error && m_graph->object(trace.object).function == comparison.function)
                error = trace.error;
        comparison.verdict = Verdict::Eager;
        comparison.sentence =
            fmt::format("Leave the decorator off: {} cannot be traced, as it raises {}.", comparison.name,
                        error ? error->type + placeSuffix(*m_graph, *error) : "an exception");
        comparison.traceError = error ? error->message : "";
        if (const auto times = m_eagerTimes.find(twin); times != m_eagerTimes.end()) {
            comparison.eager = times->second.times;
            comparison.eager.steady = summarize(comparison.eager.samples);
            comparison.eager.perCallNs = comparison.eager.steady.median;
        }
        m_trialFailed = true;
        return true;
    }

    FunctionComparison measure(FunctionComparison comparison, Id twin) {
        FunctionTimes& graph = m_graphTimes.at(comparison.function);
        const FunctionTimes& eager = m_eagerTimes.at(twin);
        comparison.graph = std::move(graph.times);
        comparison.eager = eager.times;
        comparison.dispatchNs = graph.dispatchNs;
        if (graph.everyCallTraced)
            comparison.notes.emplace_back("Nearly every call traced, so the graph's time per call includes tracing.");
        else
            useReplay(comparison);
        reachVerdict(comparison, !m_graph->complete());

        if (comparison.center == Center::Mean)
            comparison.notes.emplace_back(
                "Its calls do very unequal work, so the time per call is a mean, not a median.");
        if (eager.callsOthers)
            comparison.notes.emplace_back("The tf.functions that it calls ran eagerly too in the eager run.");
        if (!m_graph->complete() && comparison.enoughSamples)
            comparison.notes.emplace_back("The run was cut short, so the verdict supposes that the calls go on.");
        comparison.optimized = countOptimizedOps(m_session, m_graph->id, busiestTrace(comparison.function));
        checkResults(m_session, *m_graph, *m_eager, twin, comparison);
        return comparison;
    }

    void useReplay(FunctionComparison& comparison) const {
        if (std::min(std::ssize(comparison.graph.samples), std::ssize(comparison.eager.samples)) >= minimumSamples)
            return;
        for (const auto& replay : session::factsOf<facts::Replay>(m_session, m_graph->id)) {
            if (replay.function != comparison.function)
                continue;
            if (replay.refused) {
                comparison.notes.push_back(
                    fmt::format("It was not replayed for more samples, because {}.", *replay.refused));
                continue;
            }
            comparison.replayed = true;
            comparison.graph.samples = replay.graphNs;
            comparison.eager.samples = replay.eagerNs;
            comparison.notes.push_back(fmt::format(
                "The script made only {}, so its first was replayed {} times in each mode, from the same variables.",
                support::countOf(comparison.graph.calls, "call"), comparison.graph.samples.size()));
        }
    }

    Id busiestTrace(Id function) const {
        std::map<Id, int64_t> calls{{0, 0}};
        for (const session::CallTotal& total : m_graph->callTotals)
            if (m_graph->object(total.object).function == function)
                calls[total.trace] += total.count;
        return std::max_element(calls.begin(), calls.end(), [](auto& a, auto& b) { return a.second < b.second; })
            ->first;
    }

    void explainRuns(Comparison& result, const std::vector<std::string>& unmatched) const {
        if (onlyEagerFailed()) {
            result.notes.push_back(fmt::format(
                "The eager run failed with {}{}. The graph run is kept. Code can work only as a graph when it relies "
                "on arguments being converted to tensors, uses tf.gradients, or has an invalid op whose result is "
                "unused.",
                m_eager->error->type, placeSuffix(*m_eager, *m_eager->error)));
            result.eagerFailed = true;
            result.eagerError = m_eager->error->message;
        } else if (!m_eager->complete() && m_eager->ending != m_graph->ending) {
            result.notes.emplace_back("The eager run did not reach the script's end, so it has fewer calls to go by.");
        }
        if (m_graph->error && !m_trialFailed)
            result.notes.push_back(fmt::format("The graph run failed with {}{}.", m_graph->error->type,
                                               placeSuffix(*m_graph, *m_graph->error)));
        for (const std::string& name : unmatched)
            result.notes.push_back(
                fmt::format("There is no verdict on {}, which did not run to the end eagerly.", name));
        for (const facts::Tried& trial : m_tried) {
            const auto sameName = [&](const FunctionComparison& function) { return function.name == trial.name; };
            if (std::none_of(result.functions.begin(), result.functions.end(), sameName) &&
                std::find(unmatched.begin(), unmatched.end(), trial.name) == unmatched.end())
                result.notes.push_back(
                    fmt::format("There is no verdict on {}: no call of it from outside a graph returned.", trial.name));
        }
        if (result.functions.empty() && result.notes.empty())
            result.notes.emplace_back(
                "The script called no tf.function. To try a plain function as one, pick it in the "
                "source or name it with --function.");
    }

    const session::Session& m_session;
    std::shared_ptr<const session::Run> m_graph;
    std::shared_ptr<const session::Run> m_eager;
    std::map<Id, FunctionTimes> m_graphTimes;
    std::map<Id, FunctionTimes> m_eagerTimes;
    std::vector<facts::Tried> m_tried;
    bool m_trialFailed = false;
};

} // namespace

const FunctionComparison* Comparison::find(session::Id function) const {
    const auto found = std::ranges::find(functions, function, &FunctionComparison::function);
    return found == functions.end() ? nullptr : &*found;
}

std::optional<Comparison> compareModes(const session::Session& session) {
    const std::vector<session::RunInfo> runs = session.runs();
    const auto graph = std::ranges::find(runs, "graph", &session::RunInfo::mode);
    const auto eager = std::ranges::find(runs, "eager", &session::RunInfo::mode);
    if (graph == runs.end() || eager == runs.end())
        return std::nullopt;
    return ModeComparer(session, graph->id, eager->id).compare();
}

} // namespace tfscope::analysis
