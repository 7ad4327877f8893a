#include "report/compilation_text.h"

#include "analysis/xla/recompile_groups.h"
#include "report/terminal_text.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

using session::Id;

std::string compilationRows(const analysis::Diagnosis& diagnosis, const std::vector<Id>& ids, bool all) {
    constexpr size_t head = 8;
    constexpr size_t tail = 3;
    const session::Run& run = *diagnosis.run;
    const bool cut = !all && ids.size() > head + tail + 1;
    std::vector<std::vector<std::string>> rows{{"#", "trace", "cause", "called at", "calls", "compiling", "change"}};
    for (size_t index = 0; index < ids.size(); ++index) {
        if (cut && index == head) {
            rows.push_back({"…", "", "", "", "", "", fmt::format("{} more (--all-traces)", ids.size() - head - tail)});
            index = ids.size() - tail;
        }
        const session::Compilation& compilation = run.compilation(ids[index]);
        const analysis::CompilationDiagnosis& row = diagnosis.compilation(compilation.id);
        const session::Site& site = run.site(row.site);
        std::string change = row.changes.empty() ? "" : headlineOf(row);
        if (const std::string part = analysis::partOf(compilation); !part.empty())
            change = fmt::format("({}) {}", part, change);
        rows.push_back({std::to_string(row.number),
                        row.function ? std::to_string(diagnosis.trace(compilation.trace).number) : "",
                        std::string(nameOf(row.cause)), site.line ? run.place(site.file, site.line) : "",
                        support::formatCount(compilation.runs),
                        support::formatDuration(static_cast<double>(compilation.durationNs())), change});
    }
    return alignedTable(rows, "rrllrrl");
}

} // namespace

std::string compilationsText(const analysis::Diagnosis& diagnosis, const analysis::FunctionDiagnosis& function,
                             bool all) {
    if (function.compilations.empty())
        return {};
    std::string text =
        fmt::format("{} by XLA, in {}", support::countOf(std::ssize(function.compilations), "compilation"),
                    support::formatDuration(static_cast<double>(function.compileNs)));
    if (const auto groups = groupRecompilations(diagnosis, function); !groups.empty())
        text += ": " + groups.front().summary(*diagnosis.run);
    return wrapped("  ", text) + compilationRows(diagnosis, function.compilations, all);
}

std::string otherCompilationsText(const analysis::Diagnosis& diagnosis, bool all) {
    std::vector<Id> others;
    for (const auto& [id, compilation] : diagnosis.run->compilations) {
        const analysis::FunctionDiagnosis* function = diagnosis.functionOfTrace(compilation.trace);
        if (!function || function->internal)
            others.push_back(id);
    }
    return others.empty() ? ""
                          : "\nCompiled by XLA outside these functions:\n" + compilationRows(diagnosis, others, all);
}

} // namespace tfscope::report
