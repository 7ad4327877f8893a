#include "fix_trial.h"
#include "session_input.h"

#include "report/diff_report.h"
#include "report/terminal_text.h"
#include "support/format.h"

#include <fmt/core.h>

#include <filesystem>

namespace tfscope::cli {
namespace {

std::string describeFix(const analysis::Diagnosis& diagnosis, const analysis::Fix& fix, int64_t number) {
    std::string title = fix.title;
    if (fix.predictedTraces) {
        title += fmt::format(": {} predicted instead of {}", support::countOf(*fix.predictedTraces, "trace"),
                             diagnosis.function(fix.function)->traces.size());
    }
    std::string text = report::wrapped(fmt::format("{}. ", number), title);
    const std::string diff = unifiedDiff(*diagnosis.run, fix);
    for (size_t start = 0; start < diff.size(); start = diff.find('\n', start) + 1)
        text += report::printable(diff.substr(start, diff.find('\n', start) - start)) + "\n";
    return text + "\n";
}

std::string listFixes(const analysis::Diagnosis& diagnosis, const std::vector<analysis::Fix>& fixes) {
    if (diagnosis.findings.empty() && fixes.empty() && diagnosis.run->status != 0)
        return report::wrapped("", "There is no fix to offer. " + diagnosis.run->outcome());
    if (fixes.empty()) {
        return diagnosis.findings.empty() ? "There are no findings, so there is nothing to fix.\n"
                                          : "No finding has a mechanical fix. `tfscope report` says what to change.\n";
    }
    std::string text;
    for (size_t index = 0; index < fixes.size(); ++index)
        text += describeFix(diagnosis, fixes[index], static_cast<int64_t>(index) + 1);
    return text + "Add --try N to run one on a copy of the script, or --apply N to write it into your file.\n";
}

class FixCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.count("--try", m_try, 1, "Run fix N on a copy. The script writes its own files again");
        arguments.count("--apply", m_apply, 1, "Write fix N into the source");
        arguments.option("-o,--output", m_output, "SESSION", "Keep the session of --try here");
        arguments.flag("-q,--quiet", m_quiet, "Print nothing");
        m_input.declare(arguments);
    }

    int run() override {
        if (m_try && m_apply)
            throw UsageError("give --try or --apply, not both: look at the result before you accept it.");
        const std::unique_ptr<session::Session> before = m_input.open("", false);
        const analysis::Diagnosis diagnosis = analysis::diagnose(*before);
        const std::vector<analysis::Fix> fixes = mechanicalFixes(diagnosis);
        const int64_t number = std::max(m_try, m_apply);
        if (!number) {
            say(listFixes(diagnosis, fixes));
            return 0;
        }
        if (number > std::ssize(fixes)) {
            throw UsageError(fmt::format("there is no fix {}: this run has {}. Leave out the option to list them.",
                                         number, fixes.size()));
        }
        const analysis::Fix& fix = fixes[number - 1];
        say(describeFix(diagnosis, fix, number));
        if (m_try) {
            tryFix(*before, diagnosis, fix);
        } else {
            writeFix(fix);
            say("The fix is written.\n");
        }
        return 0;
    }

private:
    void tryFix(const session::Session& before, const analysis::Diagnosis& diagnosis, const analysis::Fix& fix) const {
        if (std::error_code absent; std::filesystem::equivalent(m_output, before.path(), absent))
            throw UsageError("-o names the session that the trial is compared with. Choose another file.");
        say("Running a copy with this fix. The script will write its own files again.\n\n");
        const ScratchFolder scratch;
        const std::string path = m_output.empty() ? scratch.path("trial.tfscope") : m_output;
        recordTrial(diagnosis, fix, path, m_input.controlled());
        if (!m_quiet) {
            say(report::diffText(analysis::diffSessions(before, session::Session(path))));
            say(fmt::format("\nYour source is unchanged. Use --apply {} to accept the fix.\n", m_try));
        }
    }

    void say(const std::string& text) const {
        if (!m_quiet)
            writeOutput("", text);
    }

    SessionInput m_input;
    int64_t m_try = 0;
    int64_t m_apply = 0;
    std::string m_output;
    bool m_quiet = false;
};

const Registered<FixCommand> fixCommand(70, "fix", "List mechanical fixes as diffs, try one on a copy, or apply it");

} // namespace
} // namespace tfscope::cli
