#include "report/text_report.h"

#include "analysis/retrace_groups.h"
#include "analysis/source_text.h"
#include "report/compilation_text.h"
#include "report/terminal_text.h"
#include "session/counters.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

using analysis::Diagnosis;
using analysis::Finding;
using analysis::FunctionDiagnosis;
using support::countOf;
using support::formatCount;
using support::formatDuration;

std::string totalsLine(const Diagnosis& diagnosis) {
    const std::string compiling =
        diagnosis.compilations.empty()
            ? ""
            : fmt::format(", and {} by XLA took {}", countOf(std::ssize(diagnosis.compilations), "compilation"),
                          formatDuration(diagnosis.compileNs));
    if (diagnosis.functions.empty())
        return "No tf.function was seen" + compiling;
    return fmt::format("{}, {}, {}; tracing took {}{}", countOf(std::ssize(diagnosis.functions), "function"),
                       countOf(diagnosis.traceCount(), "trace"), countOf(diagnosis.callCount(), "call"),
                       formatDuration(diagnosis.traceNs), compiling);
}

std::string findingBlock(const session::Run& run, const Finding& finding) {
    std::string text = fmt::format("{}: {}: {}", printable(run.place(finding.file, finding.line)),
                                   titleOf(finding.severity), finding.kind->name);
    text += finding.costNs ? fmt::format(", cost {}\n", formatDuration(*finding.costNs)) : "\n";
    const std::string_view code = analysis::trimmed(analysis::sourceLine(run, finding.file, finding.line));
    if (!code.empty())
        text += fmt::format("  | {}\n", printable(code.substr(0, 200)));
    text += wrapped("  ", finding.message);
    for (const analysis::RelatedPlace& place : finding.related)
        text += wrapped("  ", fmt::format("{}: {}", run.place(place.file, place.line), place.text));
    return text + wrapped("  Fix: ", finding.fix);
}

std::string traceTable(const Diagnosis& diagnosis, const FunctionDiagnosis& function, bool allTraces) {
    constexpr size_t head = 8;
    constexpr size_t tail = 3;
    const session::Run& run = *diagnosis.run;
    const size_t count = function.traces.size();
    const bool cut = !allTraces && count > head + tail + 1;
    std::vector<std::vector<std::string>> rows{{"#", "cause", "called at", "calls", "nodes", "tracing", "change"}};
    for (size_t index = 0; index < count; ++index) {
        if (cut && index == head) {
            rows.push_back({"…", "", "", "", "", "", fmt::format("{} more (--all-traces)", count - head - tail)});
            index = count - tail;
        }
        const session::Trace& trace = run.trace(function.traces[index]);
        const analysis::TraceDiagnosis& row = diagnosis.trace(trace.id);
        const session::Site& site = run.site(trace.site);
        std::string change = row.cause == analysis::Cause::FirstCall ? "" : diagnosis.headline(trace.id);
        if (trace.error)
            change += fmt::format("{}raised {}", change.empty() ? "" : "; ", trace.error->type);
        rows.push_back({std::to_string(row.number), std::string(nameOf(row.cause)),
                        site.line ? run.place(site.file, site.line) : "", formatCount(row.calls),
                        run.imported() ? "" : formatCount(trace.nodes),
                        trace.isEarlier() ? "earlier"
                        : trace.finished  ? formatDuration(row.durationNs)
                                          : "unfinished",
                        change});
    }
    return alignedTable(rows, "rllrrrl");
}

std::string functionBlock(const Diagnosis& diagnosis, const FunctionDiagnosis& entry, bool allTraces) {
    constexpr size_t groupsShown = 5;
    const session::Run& run = *diagnosis.run;
    const session::Function& function = run.function(entry.id);
    std::string text = printable(fmt::format("{} ({}): {}, {}", function.name,
                                             !function.kerasStep.empty() ? function.title()
                                             : function.library          ? "library"
                                                                         : run.place(function.file, function.line),
                                             countOf(std::ssize(entry.traces), "trace"), countOf(entry.calls, "call")));
    text += entry.objectCount > 1 ? fmt::format(", {} tf.function objects\n", entry.objectCount) : "\n";
    if (entry.traces.empty())
        return text;
    const std::vector<analysis::RetraceGroup> groups = groupRetraces(diagnosis, entry);
    for (size_t index = 0; index < std::min(groups.size(), groupsShown); ++index) {
        if (groups[index].traces.size() > 1)
            text += wrapped("  ", groups[index].summary(run));
    }
    return text + traceTable(diagnosis, entry, allTraces) + compilationsText(diagnosis, entry, allTraces);
}

} // namespace

std::string findingLine(const std::string& place, const Finding& finding) {
    return printable(
        fmt::format("{}: {}: {} [{}]", place, titleOf(finding.severity), finding.message, finding.kind->name));
}

std::string notSeenLines(const Diagnosis& diagnosis, const std::string& prefix) {
    std::string text;
    for (const analysis::NotSeen& gap : diagnosis.notSeen)
        text += wrapped(prefix + "Not seen: ", gap.message);
    return text;
}

std::string textReport(const Diagnosis& diagnosis, bool allTraces) {
    const session::Run& run = *diagnosis.run;
    std::string text = printable(fmt::format("{} on {}", run.shortPath(run.script), run.label())) + "\n";
    text += wrapped("", run.outcome());
    text += wrapped("", fmt::format("{}. The run took {}.", totalsLine(diagnosis), formatDuration(run.durationNs)));
    for (const std::string& notice : run.notices)
        text += wrapped("Notice: ", notice);
    if (const int64_t dropped = run.droppedEvents())
        text += wrapped("Notice: ", fmt::format("{} could not be recorded.", countOf(dropped, "event")));
    std::string counters;
    for (const auto& [name, value] : run.counters)
        counters += value ? (counters.empty() ? "" : ", ") + session::describeCounter(name, value) : "";
    text += counters.empty() ? "" : wrapped("Left out or summed up: ", counters);

    text += "\n" + diagnosis.tally() + (diagnosis.findings.empty() ? "." : "");
    text += diagnosis.ignored.empty() ? "\n" : fmt::format(" ({} silenced by comments)\n", diagnosis.ignored.size());
    text += notSeenLines(diagnosis, "");
    for (const Finding& finding : diagnosis.findings)
        text += "\n" + findingBlock(run, finding);
    for (const FunctionDiagnosis& function : diagnosis.functions)
        text += "\n" + functionBlock(diagnosis, function, allTraces);
    text += otherCompilationsText(diagnosis, allTraces);

    std::string internal;
    for (const FunctionDiagnosis& function : diagnosis.internalFunctions) {
        internal += fmt::format("{}{} ({})", internal.empty() ? "" : ", ", run.function(function.id).name,
                                function.traces.size());
    }
    return internal.empty() ? text : text + "\n" + wrapped("Traced internally: ", internal);
}

std::string textSummary(const Diagnosis& diagnosis) {
    constexpr size_t findingsShown = 3;
    const session::Run& run = *diagnosis.run;
    const size_t count = diagnosis.findings.size();
    std::string text =
        wrapped("tfscope: ", fmt::format("{} on {}. {}.", totalsLine(diagnosis), run.label(), diagnosis.tally()));
    text += notSeenLines(diagnosis, "tfscope: ");
    for (size_t index = 0; index < std::min(count, findingsShown); ++index) {
        const Finding& finding = diagnosis.findings[index];
        text += findingLine(run.place(finding.file, finding.line), finding) + "\n" + wrapped("  Fix: ", finding.fix);
    }
    return text;
}

} // namespace tfscope::report
