#include "run_arguments.h"
#include "run_summary.h"

#include "recorder/recorder.h"

namespace tfscope::cli {
namespace {

class RunCommand : public Command {
public:
    void declare(Arguments& arguments) override { m_arguments.declare(arguments); }

    int run() override {
        const recorder::RunOptions options = m_arguments.options();
        const std::string path = m_arguments.sessionPath();
        const recorder::Outcome outcome = recorder::Recorder(path).record(options);
        if (!outcome.failure.empty())
            throw std::runtime_error(outcome.failure);
        if (!m_arguments.quiet())
            printSummary(path);
        return outcome.exitStatus;
    }

private:
    RunArguments m_arguments;
};

const Registered<RunCommand> runCommand(10, "run", "Run a script as python would, and record it");

} // namespace
} // namespace tfscope::cli
