#include "profile/memory_view.h"

#include "charts/chart_widget.h"
#include "common/text.h"
#include "common/widgets.h"
#include "profile/placed_tree.h"
#include "report/charts/memory_charts.h"
#include "report/memory_tables.h"

#include <QLabel>
#include <QLayout>
#include <QSplitter>

namespace tfscope::views {

MemoryView::MemoryView(Workbench& bench, StudySource& source)
    : StudyView(bench, source), m_overRun(new ChartWidget), m_holders(new PlacedTree(bench.selection(), tr("Holders"))),
      m_throughStep(new ChartWidget), m_tensors(new PlacedTree(bench.selection(), tr("Tensors at the peak"))) {
    const auto paneOf = [](QLabel*& caption, ChartWidget* chart, PlacedTree* tree) {
        caption = plainLabel({}, TextStyle::Heading);
        caption->setContentsMargins(0, 0, 0, 6);
        QWidget* top = stacked({caption, chart});
        top->layout()->setContentsMargins(12, 10, 12, 2);
        QWidget* pane = stacked({top, tree});
        pane->setBackgroundRole(QPalette::Base);
        pane->setAutoFillBackground(true);
        pane->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
        tree->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
        return pane;
    };
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(paneOf(m_summary, m_overRun, m_holders));
    splitter->addWidget(m_stepPane = paneOf(m_stepCaption, m_throughStep, m_tensors));
    splitter->setSizes({5000, 5000});
    m_state = new EmptyState(splitter, "measure");
    stacked({m_state}, this);

    m_overRun->setDrawing([this](double width) { return report::memoryChart(run(), memory(), width); });
    m_throughStep->setDrawing([this](double width) {
        const std::optional<analysis::StepPeak>& step = memory().step;
        return step ? report::liveMemoryChart(*step, width) : report::Chart();
    });
    MemoryView::refresh();
}

void MemoryView::refresh() {
    constexpr size_t tensorsListed = 200;
    const std::optional<analysis::StepPeak>& step = memory().step;
    m_summary->setText(qs(report::memorySummary(run(), memory())));
    m_holders->setTable(report::holderTable(run(), memory().use));
    m_stepPane->setVisible(step.has_value());
    m_stepCaption->setText(step ? qs(report::stepPeakCaption(run(), *step)) : QString());
    m_tensors->setTable(step ? report::stepPeakTable(run(), *step, tensorsListed) : report::PlacedTable());
    m_tensors->collapseAll();
    m_overRun->redraw();
    m_throughStep->redraw();
    if (!memory().use.samples.empty())
        m_state->showContent();
    else if (const QString absence = source().absence(); !absence.isEmpty())
        m_state->showMessage(tr("Memory"), absence);
    else
        m_state->showMessage(tr("No memory was recorded"),
                             tr("This session is from a release that did not. Run the script again."));
}

} // namespace tfscope::views
