#include "session_input.h"

#include "analysis/findings/kinds.h"
#include "analysis/memory/usage.h"
#include "analysis/retrace_groups.h"
#include "report/sarif_report.h"
#include "report/terminal_text.h"
#include "report/text_report.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace tfscope::cli {
namespace {

using analysis::Finding;
using analysis::FindingKind;

/// From the current folder, which is where editors and CI systems look for it.
std::string placeFromHere(const session::Run& run, const std::string& file, int line) {
    const session::Source* source = run.source(file);
    if (source && !source->cells.empty())
        return run.place(file, line);
    const std::string here = (std::filesystem::current_path() / "").string();
    const std::string path = file.starts_with(here) ? file.substr(here.size()) : file;
    return line > 0 ? fmt::format("{}:{}", path, line) : path;
}

/// A code host names files from the top of the repository, wherever in it the job ran.
std::string checkoutRoot() {
    const std::filesystem::path here = std::filesystem::current_path();
    std::error_code ignored;
    for (std::filesystem::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
        if (std::filesystem::exists(folder / ".git", ignored))
            return folder;
    }
    return here;
}

Finding overBudget(const analysis::Diagnosis& diagnosis, const analysis::FunctionDiagnosis& function, int64_t budget) {
    const session::Run& run = *diagnosis.run;
    const std::vector<analysis::RetraceGroup> groups = groupRetraces(diagnosis, function);
    const session::Site& site = run.site(run.trace((groups.empty() ? function.traces : groups[0].traces).back()).site);
    Finding finding{.kind = &analysis::kinds::retracing, .file = site.file, .line = site.line};
    finding.message = fmt::format("`{}` was traced {}, more than --max-traces {}", run.function(function.id).title(),
                                  support::countOf(std::ssize(function.traces), "time"), budget);
    finding.message += groups.empty() ? "." : ": " + groups.front().summary(run) + ".";
    for (const Finding& raised : diagnosis.findings) {
        if (raised.kind == &analysis::kinds::retracing && raised.function == function.id && finding.fix.empty())
            finding.fix = raised.fix;
    }
    return finding;
}

/// At the line of the largest holder if that has much of the peak, and else where the script was at the peak.
Finding overMemoryBudget(const session::Run& run, const analysis::MemoryUse& use, int64_t budget) {
    Finding finding{.kind = &analysis::kinds::memoryGrowth, .file = run.script, .line = 1};
    finding.message = fmt::format("Memory peaked at {}, more than --max-memory {}.",
                                  support::formatBytes(use.peakBytes), support::formatBytes(budget));
    session::Id site = std::ranges::max(use.samples, {}, [](const facts::Memory& sample) {
                           return std::pair(sample.site != 0, sample.resident);
                       }).site;
    if (const auto holders = use.holders(); !holders.empty() && 5 * holders[0].bytes >= use.peakBytes) {
        finding.message += fmt::format(" `{}` held {}.", holders[0].name, support::formatBytes(holders[0].bytes));
        site = holders[0].site ? holders[0].site : site;
    }
    if (site)
        std::tie(finding.file, finding.line) = std::tie(run.site(site).file, run.site(site).line);
    return finding;
}

class CheckCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.count("--max-traces", m_maxTraces, 0, "Allow each function N traces, and fail above that");
        arguments.bytes("--max-memory", m_maxMemory, "Fail if resident memory peaks above this, such as 2GB");
        arguments.list("--fail-on", m_kindNames, "KIND,...", "Fail only on findings of these kinds, notes included",
                       ',');
        arguments.choice("--format", m_format, {"text", "sarif"},
                         "sarif is for pull requests, and sends the script's output to stderr (default: text)");
        arguments.option("-o,--output", m_output, "SESSION", "Keep the script's session here");
        arguments.flag("-q,--quiet", m_quiet, "Leave out the script's own output");
        m_input.declare(arguments);
    }

    int run() override {
        const std::set<const FindingKind*> kinds = wantedKinds();
        using enum SessionInput::Output;
        const bool sarif = m_format == "sarif";
        const std::unique_ptr<session::Session> session = m_input.open(m_output, m_quiet ? Hidden
                                                                                 : sarif ? ToStderr
                                                                                         : Passed);
        const analysis::Diagnosis diagnosis = analysis::diagnose(*session);
        const session::Run& run = *diagnosis.run;

        int64_t failures = 0;
        std::string text;
        std::vector<report::JudgedFinding> judged;
        const auto add = [&](const Finding& finding, bool fails) {
            failures += fails;
            judged.push_back({finding, fails});
            text += report::findingLine(placeFromHere(run, finding.file, finding.line), finding) + "\n";
            text += finding.fix.empty() ? "" : report::wrapped("  Fix: ", finding.fix);
        };
        for (const Finding& finding : diagnosis.findings) {
            if (finding.kind != &analysis::kinds::retracing || m_maxTraces < 0 || kinds.contains(finding.kind))
                add(finding,
                    kinds.empty() ? finding.severity != analysis::Severity::Note : kinds.contains(finding.kind));
        }
        for (const analysis::FunctionDiagnosis& function : diagnosis.functions) {
            const analysis::FunctionDiagnosis worst = std::ranges::max(
                splitByProcess(diagnosis, function), {}, [](const auto& part) { return part.traces.size(); });
            if (m_maxTraces >= 0 && std::ssize(worst.traces) - worst.earlierTraces > m_maxTraces)
                add(overBudget(diagnosis, worst, m_maxTraces), true);
        }
        const analysis::MemoryUse memory(*session, run);
        if (m_maxMemory && memory.peakBytes > m_maxMemory)
            add(overMemoryBudget(run, memory, m_maxMemory), true);
        const std::string obstacle = m_maxMemory && !failures && memory.samples.empty()
                                         ? "this session has no record of memory. Run the script again."
                                         : obstacleTo(diagnosis, failures, kinds);
        text += report::notSeenLines(diagnosis, "");
        if (sarif) // The job's log gets the text.
            std::fputs(text.c_str(), stderr);
        writeOutput("", sarif ? report::sarifReport(diagnosis, judged, checkoutRoot(), obstacle) : text);
        if (!obstacle.empty())
            throw std::runtime_error("could not check: " + report::printable(obstacle));
        fmt::print(stderr, "tfscope: check {}: {} in {} and {}, on {}.\n", failures ? "failed" : "passed",
                   support::countOf(failures, "problem"), support::countOf(std::ssize(diagnosis.functions), "function"),
                   support::countOf(diagnosis.traceCount(), "trace"), report::printable(run.label()));
        return failures ? 1 : 0;
    }

private:
    std::set<const FindingKind*> wantedKinds() const {
        std::set<const FindingKind*> kinds;
        for (const std::string& name : m_kindNames) {
            const auto* kind = std::ranges::find(analysis::kinds::all, name, &FindingKind::name);
            if (kind == analysis::kinds::all.end()) {
                std::vector<std::string_view> names;
                std::ranges::transform(analysis::kinds::all, std::back_inserter(names), &FindingKind::name);
                throw UsageError(fmt::format("--fail-on: '{}' is not one of {}.", name, fmt::join(names, ", ")));
            }
            kinds.insert(*kind);
        }
        return kinds;
    }

    /// A gate must never pass because nothing was looked at.
    std::string obstacleTo(const analysis::Diagnosis& diagnosis, int64_t failures,
                           std::set<const FindingKind*> kinds) const {
        if (m_maxMemory && !kinds.empty())
            kinds.insert(&analysis::kinds::memoryGrowth);
        if (kinds.empty())
            kinds.insert(analysis::kinds::all.begin(), analysis::kinds::all.end());
        else if (m_maxTraces >= 0)
            kinds.insert(&analysis::kinds::retracing);
        const auto blinds = [&](const analysis::NotSeen& gap) {
            return std::ranges::any_of(kinds, [&](const FindingKind* kind) { return gap.mayHide(*kind); });
        };
        const session::Run& run = *diagnosis.run;
        const bool stoppedAsAsked = run.ending == session::Ending::MaxCalls && m_input.isScript();
        std::string obstacle;
        if (!run.complete() && !stoppedAsAsked)
            obstacle = "the recording is incomplete. " + run.outcome();
        else if (!failures && run.status != 0)
            obstacle = "the script failed. " + run.outcome();
        else if (!failures && run.mode == "eager")
            obstacle = "an eager run traces nothing. Leave out --eager.";
        else if (!failures && std::ranges::any_of(diagnosis.notSeen, blinds))
            obstacle = "part of the run was not seen, and the rest has no problem.";
        else if (!failures && !diagnosis.traceCount() && !m_maxMemory)
            obstacle = "no tf.function was traced. Give it a script that calls the functions to be checked.";
        return obstacle;
    }

    SessionInput m_input;
    int64_t m_maxTraces = -1;
    int64_t m_maxMemory = 0;
    std::vector<std::string> m_kindNames;
    std::string m_format = "text";
    std::string m_output;
    bool m_quiet = false;
};

const Registered<CheckCommand> checkCommand(50, "check", "Fail if a script or session has findings, as a gate for CI");

} // namespace
} // namespace tfscope::cli
