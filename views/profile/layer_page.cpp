#include "profile/layer_page.h"

#include "common/property_sheet.h"
#include "common/text.h"
#include "report/step_tables.h"
#include "study/study_source.h"

namespace tfscope::views {
namespace {

bool describeLayer(PropertySheet& sheet, const StudySource::Result& result, const Selected& selected) {
    const auto model = std::ranges::find(result.study.models, selected.trace, &analysis::ModelStep::trace);
    if (!selected.layer || model == result.study.models.end())
        return false;
    const auto row =
        std::ranges::find(model->layers, selected.layer, [](const auto& each) { return each.layer.layer; });
    if (row == model->layers.end())
        return false;
    analysis::ModelStep alone{.stepNs = model->stepNs, .layers = {*row}};
    alone.layers[0].parent = -1;
    const report::PlacedTable table = report::layerTable(*result.snapshot.run, alone, true);
    sheet.begin();
    sheet.addTitle(QObject::tr("Layer"), qs(row->layer.name));
    for (size_t column = 1; column < table.titles.size(); ++column)
        sheet.addRow(qs(table.titles[column]), qs(table.rows[0].cells[column]));
    sheet.addNote(QObject::tr("In one step, on %1.").arg(qs(result.snapshot.run->label())));
    sheet.end();
    return true;
}

} // namespace

void addLayerPage(Workbench& bench, const StudySource& source) {
    auto* sheet = new PropertySheet;
    bench.addInspectorPage(
        {sheet, 30, [sheet, &source](const Selected& now) { return describeLayer(*sheet, *source.result(), now); }});
}

} // namespace tfscope::views
