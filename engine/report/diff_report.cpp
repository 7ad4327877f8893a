#include "report/diff_report.h"

#include "report/json_report.h"
#include "report/terminal_text.h"
#include "report/text_report.h"
#include "support/format.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tfscope::report {
namespace {

using analysis::FunctionFigures;
using DiffJson = nlohmann::ordered_json;

std::vector<std::string> cellsOf(const std::optional<FunctionFigures>& figures) {
    if (!figures)
        return std::vector<std::string>(7, "–");
    return {support::formatCount(figures->traces),
            support::formatCount(figures->calls),
            support::formatCount(figures->nodes),
            support::formatDuration(figures->traceNs),
            support::formatDuration(figures->callNs),
            figures->cachedCallNs ? support::formatDuration(*figures->cachedCallNs) : "–",
            support::formatCount(figures->compilations)};
}

DiffJson figuresJson(const std::optional<FunctionFigures>& figures) {
    if (!figures)
        return nullptr;
    return {{"traces", figures->traces},
            {"calls", figures->calls},
            {"nodes", figures->nodes},
            {"trace_us", figures->traceNs / 1000.0},
            {"compilations", figures->compilations},
            {"compile_us", figures->compileNs / 1000.0},
            {"call_us", figures->callNs / 1000.0},
            {"cached_call_us", figures->cachedCallNs ? DiffJson(*figures->cachedCallNs / 1000) : DiffJson()}};
}

DiffJson sideJson(const analysis::Diagnosis& diagnosis, int64_t peakBytes) {
    const session::Run& run = *diagnosis.run;
    return {{"script", run.shortPath(run.script)},
            {"backend", {{"name", run.backend}, {"version", run.version}, {"device", run.device}}},
            {"complete", run.complete()},
            {"error", run.error ? DiffJson(run.error->type) : DiffJson()},
            {"traces", diagnosis.traceCount()},
            {"trace_us", diagnosis.traceNs / 1000.0},
            {"compilations", diagnosis.compilations.size()},
            {"compile_us", diagnosis.compileNs / 1000.0},
            {"peak_bytes", peakBytes ? DiffJson(peakBytes) : DiffJson()},
            {"duration_us", run.durationNs / 1000.0}};
}

std::string sideLine(std::string_view lead, const session::Run& run) {
    return wrapped(lead, fmt::format("{} on {}, {}. {}", run.shortPath(run.script), run.label(),
                                     support::formatDuration(run.durationNs), run.outcome()));
}

std::string findingsSection(std::string_view title, const session::Run& run,
                            const std::vector<analysis::Finding>& findings) {
    std::string text = findings.empty() ? "" : fmt::format("\n{}:\n", title);
    for (const analysis::Finding& finding : findings)
        text += wrapped("  ", findingLine(run.place(finding.file, finding.line), finding));
    return text;
}

} // namespace

std::vector<std::vector<std::string>> diffTable(const analysis::SessionDiff& diff) {
    std::vector<std::vector<std::string>> rows{
        {"Function", "Traces", "Calls", "Nodes", "Tracing", "All calls", "Cached call"}};
    if (diff.hasCompilations())
        rows.front().emplace_back("Compilations");
    for (const analysis::FunctionDiff& function : diff.functions) {
        const std::vector<std::string> before = cellsOf(function.before);
        const std::vector<std::string> after = cellsOf(function.after);
        rows.push_back({function.title});
        for (size_t index = 0; index + 1 < rows.front().size(); ++index)
            rows.back().push_back(before[index] == after[index] ? before[index] : before[index] + " → " + after[index]);
    }
    return rows;
}

std::string diffText(const analysis::SessionDiff& diff) {
    std::string text = sideLine("Before: ", *diff.before.run) + sideLine("After:  ", *diff.after.run);
    if (!diff.timesComparable())
        text += "The runs are on different backends or devices, so their times cannot be compared.\n";
    text += "\n" + wrapped("", diff.summary());
    if (!diff.functions.empty())
        text += "\n" + alignedTable(diffTable(diff), "lrrrrrrr");
    text += findingsSection("New", *diff.after.run, diff.introduced);
    text += findingsSection("Still there", *diff.after.run, diff.remaining);
    text += findingsSection("Resolved", *diff.before.run, diff.resolved);
    if (const auto& difference = diff.firstOutputDifference) {
        text += fmt::format("\nOutput, line {}:\n", difference->line);
        text += wrapped("  - ", difference->before.value_or("(ended)").substr(0, 300));
        text += wrapped("  + ", difference->after.value_or("(ended)").substr(0, 300));
    }
    return text;
}

std::string diffJsonText(const analysis::SessionDiff& diff) {
    DiffJson functions = DiffJson::array();
    for (const analysis::FunctionDiff& function : diff.functions) {
        functions.push_back({{"name", function.name},
                             {"before", figuresJson(function.before)},
                             {"after", figuresJson(function.after)}});
    }
    return jsonText({{"schema", 1},
                     {"before", sideJson(diff.before, diff.peakBytesBefore)},
                     {"after", sideJson(diff.after, diff.peakBytesAfter)},
                     {"functions", std::move(functions)},
                     {"findings",
                      {{"new", findingsJson(*diff.after.run, diff.introduced)},
                       {"remaining", findingsJson(*diff.after.run, diff.remaining)},
                       {"resolved", findingsJson(*diff.before.run, diff.resolved)}}},
                     {"same_output", !diff.firstOutputDifference}});
}

} // namespace tfscope::report
