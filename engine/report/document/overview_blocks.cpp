#include "report/document/overview_blocks.h"

#include "report/charts/step_charts.h"
#include "report/overview.h"

namespace tfscope::report {
namespace {

std::string sectionOfPage(Page page) {
    switch (page) {
    case Page::Findings: return "Findings";
    case Page::Functions: return "Caches";
    case Page::Compare: return "Verdicts";
    case Page::Steps: return "Steps";
    case Page::Layers: return "Layers";
    case Page::Input: return "Input";
    case Page::Memory: return "Memory";
    case Page::Ops: return "Top ops";
    case Page::Breakdown: return "Where the time went";
    case Page::Console: break;
    }
    return {};
}

Table problemTable(const Overview& overview) {
    Table table{{{"Problem", "Severity", "Where", "Cost"}}, "lllr"};
    for (const Overview::Problem& problem : overview.problems)
        table.rows.push_back({problem.title, std::string(titleOf(problem.severity)), problem.place, problem.cost});
    return table;
}

Columns splitColumns(const Overview& overview) {
    const bool both = !overview.step.shares.empty() && !overview.dearest.shares.empty();
    const double width = both ? (Document::width - Document::gap) / 2 : Document::width;
    Columns columns;
    for (const Overview::Split* split : {&overview.step, &overview.dearest}) {
        if (!split->shares.empty())
            columns.parts.emplace_back(Figure{split->title, sharesChart(split->shares, width), split->caption});
    }
    return columns;
}

} // namespace

std::vector<Block> overviewBlocks(const ReportData& data) {
    const Overview overview = overviewOf(data);
    Tiles figures;
    for (const Overview::Figure& figure : overview.figures) {
        figures.tiles.push_back(figure.tile);
        figures.sections.push_back(sectionOfPage(figure.lead.page));
    }
    std::vector<Block> blocks{Subheading{overview.headline, ""}, std::move(figures), Paragraph{overview.next, "Next:"}};
    if (!overview.problems.empty())
        blocks.emplace_back(problemTable(overview));
    if (!overview.rest.empty())
        blocks.emplace_back(Paragraph{overview.rest, "", true});
    if (Columns splits = splitColumns(overview); !splits.parts.empty())
        blocks.emplace_back(std::move(splits));
    if (!overview.memory.empty())
        blocks.emplace_back(Paragraph{overview.memory, "Memory:"});
    for (const std::string& gap : overview.notSeen)
        blocks.emplace_back(Paragraph{gap, "Not seen:"});
    for (const std::string& notice : data.run().notices)
        blocks.emplace_back(Paragraph{notice, "Notice:"});
    if (!data.withSource)
        blocks.emplace_back(Paragraph{"The script's code and values are left out of this report.", "", true});
    return blocks;
}

} // namespace tfscope::report
