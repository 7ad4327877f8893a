#include "run_arguments.h"
#include "run_summary.h"

#include "analysis/timing/comparison.h"
#include "recorder/recorder.h"
#include "report/terminal_text.h"

#include "parting_search.h"
#include "report/timing_text.h"
#include "session/facts.h"
#include "support/json_fields.h"

#include <fmt/core.h>
#include <random>
#include <unistd.h>

namespace tfscope::cli {
namespace {

using analysis::Mode;

class CompareCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        m_arguments.declare(arguments);
        arguments.option("--function", m_function, "NAME",
                         "Try this function as a tf.function, if it is not one yet, and compile only it with XLA");
        arguments.list("--modes", m_modeNames, "LIST", "Two or three of eager,graph,xla (default: eager,graph)", ',');
        arguments.flag("--no-rerun", m_noRerun, "If results differ, do not run the script again to find the line");
    }

    int run() override {
        m_modes = chosenModes();
        const std::string path = m_arguments.sessionPath();
        const std::vector<recorder::Outcome> outcomes = recordEach(sharedOptions(), path);

        const session::Session session(path);
        const auto comparison = analysis::compareModes(session);
        if (!m_arguments.quiet())
            printSummary(path);
        if (outcomes.size() < m_modes.size())
            fmt::print(stderr, "tfscope: the {} did not finish, so there was no {}.\n",
                       runTitle(m_modes[outcomes.size() - 1]), runTitle(m_modes[outcomes.size()]));
        if (!comparison)
            return outcomes.front().exitStatus;
        if (!m_arguments.quiet())
            fmt::print(stderr, "\n{}", report::comparisonText(*session.run(), *comparison, false));
        else if (comparison->eagerFailed)
            fmt::print(stderr, "{}", report::wrapped("tfscope: ", comparison->notes.front()));
        return exitStatus(outcomes, *comparison);
    }

private:
    /// In the order of their runs.
    std::vector<Mode> chosenModes() const {
        if (m_modeNames.empty())
            return {Mode::Graph, Mode::Eager};
        std::vector<Mode> modes{Mode::Graph, Mode::Xla, Mode::Eager};
        for (const std::string& name : m_modeNames)
            if (std::ranges::count(modes, name, analysis::modeName) == 0)
                throw UsageError(fmt::format("--modes: '{}' is not a mode. They are eager, graph and xla.",
                                             report::printable(name)));
        std::erase_if(modes, [&](Mode mode) { return std::ranges::count(m_modeNames, modeName(mode)) == 0; });
        if (modes.size() < 2)
            throw UsageError("--modes needs two or three different modes, as in --modes graph,xla.");
        return modes;
    }

    recorder::RunOptions sharedOptions() const {
        recorder::RunOptions options = m_arguments.options();
        if (options.eager)
            throw UsageError("compare makes the eager run itself. Leave out --eager, or use `tfscope run --eager`.");
        if (options.opTiming == "all") {
            fmt::print(stderr,
                       "tfscope: a verdict needs calls with op timing off, so ops are timed in a sample of calls.\n");
            options.opTiming = "sampled";
        }
        return options;
    }

    recorder::RunOptions optionsFor(Mode mode, recorder::RunOptions options) const {
        std::vector<std::string_view> modes;
        std::ranges::transform(m_modes, std::back_inserter(modes), analysis::modeName);
        options.features["compare"] =
            support::dumpJson({{"function", m_function}, {"seed", m_seed}, {"modes", modes}, {"mode", modeName(mode)}});
        options.eager = mode == Mode::Eager;
        options.xla = mode == Mode::Xla;
        if (options.eager)
            options.features.erase("watch");
        return options;
    }

    /// Stops early after a run that the user stopped, or whose recording broke down.
    std::vector<recorder::Outcome> recordEach(const recorder::RunOptions& options, const std::string& path) const {
        recorder::Recorder recorder(path);
        fmt::print(
            stderr, "{}",
            report::wrapped("tfscope: ", fmt::format("{} runs {}.", options.script, analysis::describeRuns(m_modes))));
        const off_t inputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
        std::vector<recorder::Outcome> outcomes;
        for (const Mode mode : m_modes) {
            // A file on stdin can be read again. A pipe cannot, and the later runs then find it empty.
            if (!outcomes.empty() && inputStart >= 0)
                lseek(STDIN_FILENO, inputStart, SEEK_SET);
            if (!outcomes.empty() && !m_arguments.quiet())
                fmt::print(stderr, "tfscope: now the {}.\n", runTitle(mode));
            const recorder::Outcome& outcome = outcomes.emplace_back(recorder.record(optionsFor(mode, options)));
            if (!outcome.failure.empty())
                throw std::runtime_error(outcome.failure);
            if (outcome.ending == session::Ending::Stopped || outcome.ending == session::Ending::Failed)
                break;
            if (outcomes.size() == 1 && outcome.exitStatus == 0)
                requireFunction(options.script, path);
        }
        if (outcomes.size() == m_modes.size() && m_modes.front() == Mode::Graph && m_modes.back() == Mode::Eager &&
            !m_noRerun) {
            if (const auto fact =
                    searchForParting(path, optionsFor(Mode::Graph, options), optionsFor(Mode::Eager, options)))
                recorder.add(*fact);
        }
        return outcomes;
    }

    void requireFunction(const std::string& script, const std::string& path) const {
        if (!m_function.empty() && session::factsOf<facts::Tried>(session::Session(path), 1).empty())
            throw UsageError(
                fmt::format("neither {} nor a module of yours that it imports has a `def {}`. Name a function, "
                            "or a method as Class.name.",
                            script, report::printable(m_function)));
    }

    /// The script's own status is that of the run in which it was most as its author wrote it.
    int exitStatus(const std::vector<recorder::Outcome>& outcomes, const analysis::Comparison& comparison) const {
        for (const recorder::Outcome& later : std::span(outcomes).subspan(1))
            if (later.ending == session::Ending::TimedOut || later.ending == session::Ending::Stopped)
                return later.exitStatus;
        const bool changed = m_modes.front() == Mode::Xla ||
                             std::ranges::any_of(comparison.functions, &analysis::FunctionComparison::tried);
        const recorder::Outcome& first = outcomes.front();
        return changed && first.ending == session::Ending::Exited && first.exitStatus != 0 ? outcomes.back().exitStatus
                                                                                           : first.exitStatus;
    }

    RunArguments m_arguments;
    std::string m_function;
    std::vector<std::string> m_modeNames;
    std::vector<Mode> m_modes;
    bool m_noRerun = false;
    uint32_t m_seed = std::random_device()() >> 1;
};

const Registered<CompareCommand>
    compareCommand(20, "compare", "Run a script with graphs, eagerly or under XLA, and say which is faster");

} // namespace
} // namespace tfscope::cli
