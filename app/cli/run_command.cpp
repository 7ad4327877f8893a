#include "run_arguments.h"

#include "analysis/diagnosis.h"
#include "recorder/recorder.h"
#include "report/terminal_text.h"
#include "report/text_report.h"

#include <fmt/core.h>

namespace tfscope::cli {
namespace {

void printSummary(const std::string& path) {
    const analysis::Diagnosis diagnosis = analysis::diagnose(session::Session(path));
    const session::Run& run = *diagnosis.run;
    std::vector<std::string> remarks = run.notices;
    if (!run.complete() || run.status != 0)
        remarks.insert(remarks.begin(), run.outcome());
    if (run.environment.contains("Interpreter"))
        remarks.push_back(fmt::format("It ran in {}.", run.environment.at("Interpreter")));
    std::string text;
    for (const std::string& remark : remarks)
        text += report::wrapped("tfscope: ", remark);
    text += report::textSummary(diagnosis);
    text += fmt::format("tfscope: The session is {0}. Open it with `tfscope`, or read it with `tfscope report`.\n",
                        report::printable(path));
    std::fputs(text.c_str(), stderr);
}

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
