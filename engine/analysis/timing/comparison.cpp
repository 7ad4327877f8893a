#include "analysis/timing/comparison.h"

#include "analysis/memory/usage.h"
#include "analysis/timing/mode_run.h"
#include "analysis/timing/result_check.h"
#include "analysis/timing/traced_ops.h"
#include "analysis/timing/verdict.h"
#include "analysis/timing/xla_trial.h"
#include "session/facts.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tfscope::analysis {
namespace {

using session::Id;

std::string placeSuffix(const session::Run& run, const session::ScriptError& error) {
    return error.line ? " at " + run.place(error.file, error.line) : "";
}

class ModeComparer {
public:
    explicit ModeComparer(const session::Session& session)
        : m_session(session), m_graph(session, Mode::Graph), m_xla(session, Mode::Xla), m_eager(session, Mode::Eager),
          m_first(m_graph ? m_graph : m_xla), m_xlaTrial(session, m_xla, m_graph ? m_graph : m_eager),
          m_tried(session::factsOf<facts::Tried>(session, m_first.id())) {}

    Comparison compare() {
        Comparison result{m_graph.id(), m_xla.id(), m_eager.id(), m_first->label()};
        result.embedded = m_first->backend == "embedded";
        for (const auto& [id, function] : m_first->functions)
            if (auto comparison = compareFunction(function))
                result.functions.push_back(std::move(*comparison));
        std::stable_sort(result.functions.begin(), result.functions.end(), [&](const auto& a, const auto& b) {
            return std::pair(isChosen(a), atStakeNs(a)) > std::pair(isChosen(b), atStakeNs(b));
        });
        for (const ModeRun* run : {&m_graph, &m_xla, &m_eager})
            if (const int64_t bytes = *run ? peakMemoryOf(m_session, run->id()) : 0)
                result.peakBytes[run->mode()] = bytes;
        explainRuns(result);
        explainMissingVerdicts(result);
        return result;
    }

private:
    const ModeRun& runOf(Mode mode) const {
        return mode == Mode::Graph ? m_graph : mode == Mode::Xla ? m_xla : m_eager;
    }

    static double atStakeNs(const FunctionComparison& function) {
        const Contest& contest = function.leading();
        const ModeTimes& challenger = function.times(contest.challenger);
        const double perCallNs = std::abs(function.times(contest.baseline).perCallNs - challenger.perCallNs);
        return perCallNs * static_cast<double>(challenger.calls) + function.tracingNs + challenger.compileNs;
    }

    const facts::Tried* trialOf(const std::string& file, int line) const {
        const auto found = std::find_if(m_tried.begin(), m_tried.end(), [&](const facts::Tried& fact) {
            return fact.file == file && fact.line == line;
        });
        return found == m_tried.end() ? nullptr : &*found;
    }

    bool isChosen(const FunctionComparison& function) const { return trialOf(function.file, function.line); }

    bool onlyEagerFailed() const { return m_eager && failedAlone(*m_eager, *m_first); }

    bool failsEagerly(const session::Function& function) const {
        return onlyEagerFailed() && std::ranges::any_of(m_eager->error->frames, [&](const session::StackFrame& frame) {
                   return frame.file == function.file && frame.function == function.name;
               });
    }

    std::optional<FunctionComparison> compareFunction(const session::Function& function) {
        FunctionComparison comparison = describe(function);
        if (comparison.tried && explainFailedTrial(comparison, m_eager.twinOf(function)))
            return comparison;
        comparison.xla = m_xlaTrial.contestOf(function);
        if (!m_first.timesOf(function.id) && !comparison.xla)
            return std::nullopt;

        comparison.modes.clear();
        const bool refused = comparison.xla && comparison.xla->refusal;
        for (const ModeRun* run : {&m_graph, &m_xla, &m_eager}) {
            const FunctionTimes* times = run->timesOf(run->twinOf(function));
            if (times && (run != &m_xla || (comparison.xla && !refused)) &&
                (run != &m_eager || !failsEagerly(function))) {
                comparison.modes.push_back(run->mode());
                comparison.times(run->mode()) = times->times;
            }
        }
        if (m_eager && !comparison.ranIn(Mode::Eager) && !refused)
            m_notRunEagerly.push_back(function.name);
        // With --function, the others are not meant to be compiled.
        if (m_xla && !comparison.xla && (m_tried.empty() || isChosen(comparison)))
            m_notCompiled.push_back(function.name);
        if (comparison.modes.size() < 2 && !refused)
            return std::nullopt;
        measure(comparison, function);
        return comparison;
    }

    FunctionComparison describe(const session::Function& function) const {
        FunctionComparison comparison{{},         function.title(), function.file, function.line, function.library,
                                      function.id};
        const facts::Tried* trial = trialOf(function.file, function.line);
        comparison.tried = trial && !trial->decorated;
        for (const auto& [id, trace] : m_first->traces) {
            if (m_first->object(trace.object).function == function.id && trace.finished) {
                ++comparison.traces;
                comparison.tracingNs += static_cast<double>(trace.durationNs());
            }
        }
        return comparison;
    }

    /// True if the decorator that tfscope added made a call fail.
    bool explainFailedTrial(FunctionComparison& comparison, Id eagerTwin) {
        if (!m_first.hasFailedCall(comparison.function) || m_eager.hasFailedCall(eagerTwin))
            return false;
        std::optional<session::ScriptError> error;
        for (const auto& [id, trace] : m_first->traces)
            if (trace.error && m_first->object(trace.object).function == comparison.function)
                error = trace.error;
        // Past its tracing, it takes both of these runs to tell that the decorator is to blame.
        if (!error && !(m_graph && m_eager))
            return false;
        error = error ? error : m_first->error;
        comparison.verdict = Verdict::Eager;
        comparison.sentence =
            fmt::format("Leave the decorator off: {} cannot be traced, as it raises {}.", comparison.name,
                        error ? error->type + placeSuffix(*m_first, *error) : "an exception");
        comparison.traceError = error ? error->message : "";
        if (const FunctionTimes* times = m_eager.timesOf(eagerTwin)) {
            comparison.eager = times->times;
            comparison.eager.steady = summarize(comparison.eager.samples);
            comparison.eager.perCallNs = comparison.eager.steady.median;
        }
        m_trialFailed = true;
        return true;
    }

    void measure(FunctionComparison& comparison, const session::Function& function) const {
        const auto inRun = [&](const ModeRun& run) { return FunctionInRun{*run, run.twinOf(function), run.mode()}; };
        const FunctionTimes* first = m_first.timesOf(function.id);
        comparison.dispatchNs = first ? first->dispatchNs : 0;
        if (first && first->everyCallTraced)
            comparison.notes.emplace_back("Nearly every call traced, so the graph's time per call includes tracing.");
        else
            useReplays(comparison, function);

        const bool asGraph = comparison.ranIn(Mode::Graph);
        if (asGraph && comparison.ranIn(Mode::Eager))
            checkResults(m_session, inRun(m_graph), inRun(m_eager), comparison);
        if (comparison.xla && comparison.ranIn(Mode::Xla))
            checkResults(m_session, inRun(m_xla), inRun(asGraph ? m_graph : m_eager), *comparison.xla);
        if (asGraph)
            comparison.optimized = countOptimizedOps(m_session, m_graph.id(), busiestTrace(function.id));
        reachVerdict(comparison, !m_first->complete());
        addNotes(comparison, function);
    }

    void addNotes(FunctionComparison& comparison, const session::Function& function) const {
        std::vector<std::string>& notes = comparison.notes;
        if (comparison.center == Center::Mean)
            notes.emplace_back("Its calls do very unequal work, so the time per call is a mean, not a median.");
        if (comparison.ranIn(Mode::Eager) && m_eager.timesOf(m_eager.twinOf(function))->callsOthers)
            notes.emplace_back("The tf.functions that it calls ran eagerly too in the eager run.");
        if (!m_first->complete() && comparison.leading().enoughSamples)
            notes.emplace_back("The run was cut short, so the verdict supposes that the calls go on.");
        if (comparison.graph.compilations > 0)
            notes.emplace_back(m_xla ? "XLA compiled parts of it in the graph run too, which tfscope did not turn off."
                                     : "XLA compiled it in the graph run, as the script asks. To see it without XLA "
                                       "too, compare with --modes eager,graph,xla.");
        if (comparison.ranIn(Mode::Xla))
            std::ranges::move(m_xlaTrial.notesOn(function), std::back_inserter(notes));
    }

    void useReplays(FunctionComparison& comparison, const session::Function& function) const {
        const auto enough = [&](Mode mode) { return std::ssize(comparison.times(mode).samples) >= minimumSamples; };
        if (std::ranges::all_of(comparison.modes, enough))
            return;
        std::vector<std::string_view> manners;
        std::optional<std::string> refused;
        const auto take = [&](Mode mode, const std::vector<double>& samples) {
            if (comparison.ranIn(mode) && !samples.empty()) {
                comparison.times(mode).samples = samples;
                manners.push_back(mannerOf(mode));
            }
        };
        for (const ModeRun* run : {&m_graph, &m_xla}) {
            for (const auto& replay : session::factsOf<facts::Replay>(m_session, run->id())) {
                if (replay.function == run->twinOf(function)) {
                    refused = refused ? refused : replay.refused;
                    take(run->mode(), replay.graphNs);
                    take(Mode::Eager, replay.eagerNs);
                }
            }
        }
        comparison.replayed = !manners.empty();
        if (refused)
            comparison.notes.push_back(fmt::format("It was not replayed for more samples, because {}.", *refused));
        if (comparison.replayed)
            comparison.notes.push_back(fmt::format(
                "Too few of the script's calls were warm, so its first was replayed {}, from the same variables.",
                manners.size() == comparison.modes.size() ? "in each mode"
                                                          : fmt::format("{}", fmt::join(manners, " and "))));
    }

    Id busiestTrace(Id function) const {
        std::map<Id, int64_t> calls{{0, 0}};
        for (const session::CallTotal& total : m_graph->callTotals)
            if (m_graph->object(total.object).function == function)
                calls[total.trace] += total.count;
        return std::max_element(calls.begin(), calls.end(), [](auto& a, auto& b) { return a.second < b.second; })
            ->first;
    }

    void explainRuns(Comparison& result) const {
        if (onlyEagerFailed()) {
            result.notes.push_back(fmt::format(
                "The eager run failed with {}{}. The {} is kept. Code can work only as a graph when it relies "
                "on arguments being converted to tensors, uses tf.gradients, or has an invalid op whose result is "
                "unused.",
                m_eager->error->type, placeSuffix(*m_eager, *m_eager->error), runTitle(m_first.mode())));
            result.eagerFailed = true;
            result.eagerError = m_eager->error->message;
        }
        for (const ModeRun* later : {&m_eager, &m_xla})
            if (*later && !(*later)->complete() && (*later)->ending != m_first->ending && !(*later)->error)
                result.notes.push_back(fmt::format(
                    "The {} did not reach the script's end, so it has fewer calls to go by.", runTitle(later->mode())));
        const auto sayFailed = [&](const ModeRun& run) {
            result.notes.push_back(fmt::format("The {} failed with {}{}.", runTitle(run.mode()), run->error->type,
                                               placeSuffix(*run, *run->error)));
        };
        if (m_first->error && !m_trialFailed)
            sayFailed(m_first);
        if (m_graph && m_xla && failedAlone(*m_xla, *m_graph))
            sayFailed(m_xla);
    }

    void explainMissingVerdicts(Comparison& result) const {
        for (const std::string& name : m_notRunEagerly)
            result.notes.push_back(fmt::format("There is no verdict on {}{}, which did not run to the end eagerly.",
                                               m_graph && m_xla ? "the decorator of " : "", name));
        std::ranges::move(m_xlaTrial.notesOnModels(), std::back_inserter(result.notes));
        if (!m_notCompiled.empty())
            result.notes.push_back(fmt::format("There is no verdict on XLA for {}: turning XLA on for your "
                                               "tf.functions and models compiled nothing there.",
                                               fmt::join(m_notCompiled, ", ")));
        for (const facts::Tried& trial : m_tried) {
            const auto covers = [&](const FunctionComparison& function) {
                return function.name == trial.name || (function.xla && function.xla->inner == trial.name);
            };
            if (std::ranges::none_of(result.functions, covers) && !std::ranges::count(m_notRunEagerly, trial.name) &&
                !std::ranges::count(m_notCompiled, trial.name))
                result.notes.push_back(
                    fmt::format("There is no verdict on {}: no call of it from outside a graph returned.", trial.name));
        }
        if (result.functions.empty() && result.notes.empty())
            result.notes.emplace_back(
                "The script called no tf.function. To try a plain function as one, pick it in the "
                "source or name it with --function.");
    }

    const session::Session& m_session;
    const ModeRun m_graph;
    const ModeRun m_xla;
    const ModeRun m_eager;
    const ModeRun& m_first;
    const XlaTrial m_xlaTrial;
    const std::vector<facts::Tried> m_tried;
    std::vector<std::string> m_notRunEagerly;
    std::vector<std::string> m_notCompiled;
    bool m_trialFailed = false;
};

} // namespace

std::string Comparison::memoryText() const {
    std::vector<std::string> parts;
    parts.reserve(peakBytes.size());
    for (const auto& [mode, bytes] : peakBytes)
        parts.push_back(fmt::format("{} in the {}", support::formatBytes(bytes), runTitle(mode)));
    return parts.empty() ? "" : fmt::format("Peak memory: {}.", fmt::join(parts, ", "));
}

std::optional<Comparison> compareModes(const session::Session& session) {
    const std::vector<session::RunInfo> runs = session.runs();
    const auto wasRun = [&](Mode mode) {
        return std::ranges::count(runs, modeName(mode), &session::RunInfo::mode) > 0;
    };
    if (std::ranges::count_if(std::array{Mode::Graph, Mode::Xla, Mode::Eager}, wasRun) < 2)
        return std::nullopt;
    return ModeComparer(session).compare();
}

} // namespace tfscope::analysis
