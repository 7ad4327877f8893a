#include "report/timing_text.h"

#include "report/charts/chart.h"
#include "report/memory_tables.h"
#include "report/step_tables.h"
#include "report/terminal_text.h"
#include "report/text_report.h"
#include "report/timing_tables.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

std::string breakdownText(const session::Run& run, const analysis::Breakdown& breakdown) {
    TextRows totals;
    for (const analysis::Activity activity : analysis::allActivities)
        if (const double ns = breakdown.total(activity); ns > 0)
            totals.push_back({std::string(activityTitle(activity)), support::formatDuration(ns),
                              support::formatShare(ns / std::max(1.0, breakdown.wallNs))});
    const std::string caveat = breakdownCaveat(breakdown);
    return wrapped("", "Where the time went, on " + run.label()) + alignedTable(totals, "lrr") + "\n" +
           alignedTable(breakdownRows(run, breakdown, 8), "lllrrr") + (caveat.empty() ? "" : wrapped("  ", caveat));
}

} // namespace

std::string comparisonText(const session::Run& run, const analysis::Comparison& comparison, bool detailed) {
    std::string text = wrapped("", comparison.title() + ", on " + comparison.label);
    if (comparison.embedded && !comparison.functions.empty())
        text += wrapped("", fmt::format("{} To find out, compare again with --backend tensorflow.", embeddedCaveat));
    if (!comparison.peakBytes.empty())
        text += wrapped("", comparison.memoryText());
    for (const std::string& remark : remarksOn(comparison))
        text += wrapped("", remark);
    for (const analysis::FunctionComparison& function : comparison.functions) {
        text += "\n" + wrapped("", fmt::format("{} ({})", function.name,
                                               function.library ? "library" : run.place(function.file, function.line)));
        TextRows figures;
        for (const Tile& tile : headlineFigures(function))
            figures.push_back({tile.value, tile.label});
        text += alignedTable(figures, "rl");
        if (const std::vector<TextRows> tables = detailTables(function); detailed && !tables.empty()) {
            for (const TextRows& table : tables)
                text += "\n" + alignedTable(table, alignmentOf(table));
            text += "\n";
        }
        for (const std::string& remark : remarksOn(function))
            text += wrapped("  ", remark);
        text += wrapped("  ", function.sentence);
    }
    return text;
}

std::string fullTextReport(const ReportData& data, bool allTraces) {
    const std::string steps = stepsText(data.run(), data.steps) + memoryText(data.run(), data.memory);
    std::string text = textReport(data.diagnosis, allTraces) + (steps.empty() ? "" : "\n" + steps) + "\n" +
                       breakdownText(data.run(), data.breakdown);
    return data.comparison ? text + "\n" + comparisonText(data.run(), *data.comparison, true) : text;
}

} // namespace tfscope::report
