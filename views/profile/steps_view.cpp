#include "profile/steps_view.h"

#include "charts/chart_widget.h"
#include "common/text.h"
#include "common/widgets.h"
#include "report/charts/step_charts.h"
#include "report/step_tables.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QScrollArea>

namespace tfscope::views {

StepsView::StepsView(Workbench& bench, StudySource& source)
    : StudyView(bench, source), m_functions(new QComboBox), m_plot(new ChartWidget), m_split(new ChartWidget),
      m_firstSplit(new ChartWidget) {
    m_functions->setAccessibleName(tr("Function"));
    m_functions->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    auto* bar = new ViewBar;
    bar->add(m_functions);
    m_caption = bar->addCaption();

    auto* page = new QWidget;
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins(20, 16, 20, 16);
    grid->setHorizontalSpacing(28);
    const auto addChart = [grid](const QString& title, ChartWidget* chart, int row, int column, int span) {
        QLabel* heading = plainLabel(title, TextStyle::Heading);
        heading->setContentsMargins(0, 14, 0, 0);
        grid->addWidget(heading, row, column, 1, span);
        grid->addWidget(chart, row + 1, column, 1, span, Qt::AlignTop);
        grid->setColumnStretch(column, 1);
    };
    grid->addLayout(m_figures = new QHBoxLayout, 0, 0, 1, 2);
    addChart(tr("Each call. Rings mark warm-up and the slowest"), m_plot, 1, 0, 2);
    addChart(tr("From one step to the next"), m_split, 3, 0, 1);
    addChart(tr("The first call"), m_firstSplit, 3, 1, 1);
    grid->setRowStretch(5, 1);
    m_state = new EmptyState(stacked({bar, scrolled(page)}), "timeline");
    stacked({m_state}, this);

    m_plot->setDrawing([this](double width) { return report::stepsChart(shown(), width); });
    m_split->setDrawing([this](double width) { return report::sharesChart(shown().split, width); });
    m_firstSplit->setDrawing([this](double width) { return report::sharesChart(shown().firstSplit, width); });
    connect(m_functions, &QComboBox::currentIndexChanged, this, &StepsView::showFunction);
    connect(m_plot, &ChartWidget::itemClicked, this, &StepsView::chooseStretch);
    connect(m_split, &ChartWidget::itemClicked, this, [this](int item) {
        if (const Place place = item < 0 ? Place() : placeOf(run().site(shown().split.at(item).site)))
            this->bench().selection().selectLine(place);
    });
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        if (now.function == before.function && now.focus != Selected::Focus::Function)
            return;
        // The first trace is selected for the user, which is no reason to leave the function that took longest.
        m_chosen = now.focus == Selected::Focus::Trace && !before.trace ? 0 : now.function;
        if (const int index = m_functions->findData(qlonglong(m_chosen)); index >= 0)
            m_functions->setCurrentIndex(index);
    });
    connect(&bench.document(), &Document::reset, &m_finding, &Job::cancel);
    StepsView::refresh();
}

const analysis::FunctionSteps& StepsView::shown() const {
    static const analysis::FunctionSteps none;
    const int index = m_functions->currentIndex();
    return index < 0 || index >= std::ssize(study().functions) ? none : study().functions[index];
}

void StepsView::refresh() {
    m_functions->clear();
    for (const analysis::FunctionSteps& steps : study().functions)
        m_functions->addItem(qs(run().function(steps.function).title()), qlonglong(steps.function));
    m_functions->setCurrentIndex(std::max(0, m_functions->findData(qlonglong(m_chosen))));
    if (!study().functions.empty())
        m_state->showContent();
    else if (const QString absence = source().absence(); !absence.isEmpty())
        m_state->showMessage(tr("Steps"), absence);
    else
        m_state->showMessage(tr("No steps"), tr("No call of a tf.function returned."));
}

void StepsView::showFunction() {
    while (const std::unique_ptr<QLayoutItem> item{m_figures->takeAt(0)})
        delete item->widget();
    for (const report::Tile& tile : report::stepFigures(shown()))
        m_figures->addWidget(
            stacked({plainLabel(qs(tile.value), TextStyle::Title), plainLabel(qs(tile.label), TextStyle::Muted)}), 1);
    m_caption->setText("  " + qs(report::stepCaveat(run(), shown())));
    for (ChartWidget* chart : {m_plot, m_split, m_firstSplit})
        chart->redraw();
}

void StepsView::chooseStretch(int stretch) {
    if (stretch < 0)
        return;
    m_finding.start([snapshot = source().result()->snapshot, id = shown().stretches.at(stretch).second.id](
                        const Cancelled&) { return snapshot.session->call(snapshot.run->id, id); },
                    [this](const std::optional<session::Call>& call) {
                        if (call)
                            bench().selection().selectCall(*call);
                    });
}

} // namespace tfscope::views
