#include "report/document/step_sections.h"

#include "report/charts/memory_charts.h"
#include "report/charts/step_charts.h"
#include "report/memory_tables.h"
#include "report/step_tables.h"

#include <set>

namespace tfscope::report {
namespace {

constexpr size_t stepsDetailed = 3;

Table documentTable(const PlacedTable& placed) {
    Table table{placed.flat(), placed.alignment};
    for (size_t row = 0; row < placed.rows.size(); ++row) {
        if (placed.rows[row].marked)
            table.marked.emplace_back(row + 1, 0);
    }
    return table;
}

} // namespace

Section stepsSection(const ReportData& data) {
    constexpr double half = (Document::width - Document::gap) / 2;
    Section section{"Steps"};
    size_t shown = 0;
    for (const analysis::FunctionSteps& steps : data.steps.functions) {
        if (steps.split.empty() || ++shown > stepsDetailed)
            continue;
        section.blocks.emplace_back(
            Subheading{data.run().function(steps.function).title(), stepCaveat(data.run(), steps)});
        section.blocks.emplace_back(Tiles{stepFigures(steps)});
        section.blocks.emplace_back(
            Figure{"Each call. Rings mark warm-up and the slowest calls", stepsChart(steps, Document::width)});
        section.blocks.emplace_back(Columns{{Figure{"From one step to the next", sharesChart(steps.split, half)},
                                             Figure{"The first call", sharesChart(steps.firstSplit, half)}}});
    }
    return section;
}

Section layersSection(const ReportData& data) {
    Section section{"Layers"};
    std::set<session::Id> listed;
    size_t shown = 0;
    for (const analysis::ModelStep& step : data.steps.models) {
        const size_t before = listed.size();
        for (const analysis::LayerRow& row : step.layers)
            listed.insert(row.layer.layer);
        if (listed.size() == before || ++shown > stepsDetailed)
            continue;
        const PlacedTable table = layerTable(data.run(), step, false);
        const bool isCut = table.rows.size() < step.layers.size() + step.rest.size();
        section.blocks.emplace_back(Subheading{titleOf(data.run(), step), ""});
        section.blocks.emplace_back(documentTable(table));
        section.blocks.emplace_back(Paragraph{layerCaption(data.run(), step) +
                                                  (isCut ? " These are the dearest, and the JSON report has all." : ""),
                                              "", true});
        if (data.steps.peak)
            section.blocks.emplace_back(Figure{"Forward FLOP/s, under the peak that was measured after the run",
                                               rooflineChart(step, *data.steps.peak, Document::width)});
    }
    return section;
}

Section inputSection(const ReportData& data) {
    const std::vector<analysis::InputLoop>& all = data.steps.loops;
    if (all.empty())
        return {};
    const auto shown = static_cast<std::ptrdiff_t>(std::min(all.size(), stepsDetailed));
    return {"Input",
            {documentTable(inputTable(data.run(), {all.begin(), all.begin() + shown})),
             Paragraph{inputCaption(data.run()), "", true}}};
}

Section memorySection(const ReportData& data) {
    constexpr size_t tensorsListed = 4;
    const analysis::MemoryStudy& study = data.memory;
    if (study.use.samples.empty())
        return {};
    Section section{"Memory",
                    {Figure{memorySummary(data.run(), study), memoryChart(data.run(), study, Document::width)}}};
    if (const PlacedTable holders = holderTable(data.run(), study.use); !holders.rows.empty())
        section.blocks.emplace_back(documentTable(holders));
    if (study.step) {
        section.blocks.emplace_back(
            Figure{stepPeakCaption(data.run(), *study.step), liveMemoryChart(*study.step, Document::width)});
        section.blocks.emplace_back(documentTable(stepPeakTable(data.run(), *study.step, tensorsListed)));
    }
    return section;
}

} // namespace tfscope::report
