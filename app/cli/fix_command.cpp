#include "fix_trial.h"
#include "session_input.h"

#include "report/diff_report.h"
#include "report/terminal_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace tfscope::cli {
namespace {

std::string describeFix(const analysis::Diagnosis& diagnosis, const analysis::Fix& fix, int64_t number) {
    std::string title = fix.title;
    if (fix.predictedTraces) {
        const analysis::FunctionDiagnosis& function = *diagnosis.function(fix.function);
        title += fmt::format(": {} predicted instead of {}", fix.predictedCounts, function.traces.size());
        if (!function.compilations.empty())
            title += fmt::format(" and {}", function.compilations.size());
    }
    std::string text = report::wrapped(fmt::format("{}. ", number), title);
    const std::string diff = unifiedDiff(*diagnosis.run, fix);
    for (size_t start = 0; start < diff.size(); start = diff.find('\n', start) + 1)
        text += report::printable(diff.substr(start, diff.find('\n', start) - start)) + "\n";
    return text + "\n";
}

/// Why there is no edit, for what has none.
std::string describeRefusals(const analysis::Diagnosis& diagnosis, const analysis::FixOffer& offer) {
    std::string text;
    std::set<std::string> said;
    for (const analysis::Refusal& refusal : offer.refusals) {
        const bool hasOther = std::ranges::any_of(offer.fixes, [&](const analysis::Fix& fix) {
            return fix.function == refusal.function && fix.finding == refusal.finding;
        });
        // A second trace, as for a flag, is nothing to cure.
        const bool matters = refusal.finding || diagnosis.function(refusal.function)->traces.size() > 2;
        if (matters && !hasOther && said.insert(refusal.reason).second) {
            text += report::wrapped("No edit: ", fmt::format("{}: {}.{}{}", refusal.title, refusal.reason,
                                                             refusal.cure.empty() ? "" : " ", refusal.cure));
        }
    }
    return text;
}

std::string listFixes(const analysis::Diagnosis& diagnosis, const analysis::FixOffer& offer) {
    const std::vector<analysis::Fix>& fixes = offer.fixes;
    const std::string refusals = describeRefusals(diagnosis, offer);
    if (diagnosis.findings.empty() && fixes.empty() && diagnosis.run->status != 0)
        return refusals + report::wrapped("", "There is no fix to offer. " + diagnosis.run->outcome());
    if (fixes.empty()) {
        return refusals + (diagnosis.findings.empty() && refusals.empty()
                               ? "There are no findings, so there is nothing to fix.\n"
                               : "No finding has a mechanical fix. `tfscope report` says what to change.\n");
    }
    std::string text;
    for (size_t index = 0; index < fixes.size(); ++index)
        text += describeFix(diagnosis, fixes[index], static_cast<int64_t>(index) + 1);
    return text + refusals + (refusals.empty() ? "" : "\n") +
           "Add --try N to run one on a copy of the script, or --apply N to write it into your file.\n";
}

class FixCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.count("--try", m_try, 1, "Run fix N on a copy. The script writes its own files again");
        arguments.count("--apply", m_apply, 1, "Write fix N into the source");
        arguments.option("-o,--output", m_output, "SESSION", "Keep the session of --try here");
        arguments.flag("-q,--quiet", m_quiet, "Print only the path of a file that is edited");
        m_input.declare(arguments);
    }

    int run() override {
        if (m_try && m_apply)
            throw UsageError("give --try or --apply, not both: look at the result before you accept it.");
        const std::unique_ptr<session::Session> before = m_input.open("", SessionInput::Output::Hidden);
        const analysis::Diagnosis diagnosis = analysis::diagnose(*before);
        const analysis::FixOffer offer = mechanicalFixes(*before, diagnosis);
        const int64_t number = std::max(m_try, m_apply);
        if (!number) {
            say(listFixes(diagnosis, offer));
            return 0;
        }
        if (number > std::ssize(offer.fixes)) {
            say(describeRefusals(diagnosis, offer));
            throw UsageError(fmt::format("there is no fix {}: this run has {}. Leave out the option to list them.",
                                         number, offer.fixes.size()));
        }
        const analysis::Fix& fix = offer.fixes[number - 1];
        const auto relocation =
            m_input.isScript() ? analysis::Relocation() : analysis::Relocation(*diagnosis.run, before->path());
        say(describeFix(diagnosis, fix, number));
        if (m_try)
            return reportTrial(*before, relocation, fix);
        // Even with -q, since a session can name a file anywhere.
        for (const std::string& file : writeFix(relocation(fix)))
            writeOutput("", fmt::format("The fix is written to {}\n", report::printable(file)));
        return 0;
    }

private:
    int reportTrial(const session::Session& before, const analysis::Relocation& relocation,
                    const analysis::Fix& fix) const {
        if (std::error_code absent; std::filesystem::equivalent(m_output, before.path(), absent))
            throw UsageError("-o names the session that the trial is compared with. Choose another file.");
        say("Running a copy with this fix. The script will write its own files again.\n\n");
        const ScratchFolder scratch;
        const std::string path = m_output.empty() ? scratch.path("trial.tfscope") : m_output;
        const Trial trial = tryFix(before, relocation, fix, path, m_input.controlled());
        const bool holds = trial.verdict.fault == analysis::TrialVerdict::Fault::None;
        say(report::diffText(trial.diff) + "\n");
        if (!trial.verdict.text.empty())
            say(report::wrapped("", trial.verdict.text));
        if (m_input.controlled()) // The window shows it.
            fmt::print(stderr, "{}\n", report::printable(trial.verdict.text));
        say(holds ? fmt::format("Your source is unchanged. Use --apply {} to accept the fix.\n", m_try)
                  : "Your source is unchanged. Do not use this fix.\n");
        return holds ? 0 : 1;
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
