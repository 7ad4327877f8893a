#include "run_arguments.h"
#include "run_summary.h"

#include "analysis/timing/comparison.h"
#include "recorder/recorder.h"
#include "report/terminal_text.h"

#include "report/timing_text.h"
#include "session/facts.h"
#include "support/json_fields.h"

#include <fmt/core.h>
#include <random>
#include <unistd.h>

namespace tfscope::cli {
namespace {

class CompareCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        m_arguments.declare(arguments);
        arguments.option("--function", m_function, "NAME", "Try this function as a tf.function, if it is not one yet");
    }

    int run() override {
        const recorder::RunOptions options = graphOptions();
        const std::string path = m_arguments.sessionPath();
        const Outcomes outcomes = recordBoth(options, path);

        const session::Session session(path);
        const auto comparison = analysis::compareModes(session);
        if (!m_arguments.quiet())
            printSummary(path);
        if (!comparison) {
            fmt::print(stderr, "tfscope: the graph run did not finish, so there was no eager run.\n");
            return outcomes.graph.exitStatus;
        }
        if (!m_arguments.quiet())
            fmt::print(stderr, "\n{}", report::comparisonText(*session.run(), *comparison, false));
        else if (comparison->eagerFailed)
            fmt::print(stderr, "{}", report::wrapped("tfscope: ", comparison->notes.front()));

        // The script's own status is that of the run in which it was as its author wrote it.
        const bool tried = std::ranges::any_of(comparison->functions, &analysis::FunctionComparison::tried);
        const bool eagerCutOff =
            outcomes.eager.ending == session::Ending::TimedOut || outcomes.eager.ending == session::Ending::Stopped;
        return eagerCutOff ||
                       (tried && outcomes.graph.ending == session::Ending::Exited && outcomes.graph.exitStatus != 0)
                   ? outcomes.eager.exitStatus
                   : outcomes.graph.exitStatus;
    }

private:
    struct Outcomes {
        recorder::Outcome graph;
        recorder::Outcome eager;
    };

    recorder::RunOptions graphOptions() const {
        recorder::RunOptions options = m_arguments.options();
        if (options.eager)
            throw UsageError("compare makes the eager run itself. Leave out --eager, or use `tfscope run --eager`.");
        if (options.opTiming == "all") {
            fmt::print(stderr,
                       "tfscope: a verdict needs calls with op timing off, so ops are timed in a sample of calls.\n");
            options.opTiming = "sampled";
        }
        options.features["compare"] =
            support::dumpJson({{"function", m_function}, {"seed", std::random_device()() >> 1}});
        return options;
    }

    Outcomes recordBoth(recorder::RunOptions options, const std::string& path) const {
        recorder::Recorder recorder(path);
        const auto record = [&] {
            recorder::Outcome outcome = recorder.record(options);
            if (!outcome.failure.empty())
                throw std::runtime_error(outcome.failure);
            return outcome;
        };
        fmt::print(stderr, "{}",
                   report::wrapped("tfscope: ", fmt::format("{} runs twice, with graphs and then eagerly, so "
                                                            "it writes its files twice.",
                                                            options.script)));
        const off_t inputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
        Outcomes outcomes{.graph = record()};
        if (outcomes.graph.ending == session::Ending::Stopped || outcomes.graph.ending == session::Ending::Failed)
            return outcomes;
        if (!m_function.empty() && outcomes.graph.exitStatus == 0 &&
            session::factsOf<facts::Tried>(session::Session(path), 1).empty())
            throw UsageError(
                fmt::format("neither {} nor a module of yours that it imports has a `def {}`. Name a function, "
                            "or a method as Class.name.",
                            options.script, report::printable(m_function)));

        // A file on stdin can be read again. A pipe cannot, and the eager run then finds it empty.
        if (inputStart >= 0)
            lseek(STDIN_FILENO, inputStart, SEEK_SET);
        if (!m_arguments.quiet())
            fmt::print(stderr, "tfscope: now the eager run.\n");
        options.eager = true;
        options.features.erase("watch");
        outcomes.eager = record();
        return outcomes;
    }

    RunArguments m_arguments;
    std::string m_function;
};

const Registered<CompareCommand> compareCommand(20, "compare",
                                                "Run a script with graphs and eagerly, and say which is faster");

} // namespace
} // namespace tfscope::cli
