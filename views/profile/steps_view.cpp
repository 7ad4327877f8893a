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
    grid->setContentsMargins(14, 6, 14, 6);
    grid->setHorizontalSpacing(24);
    grid->setVerticalSpacing(2);
    int column = 0;
    for (const auto& [title, chart] : {std::pair{tr("From one step to the next"), m_split},
                                       {tr("Each call"), m_plot},
                                       {tr("The first call"), m_firstSplit}}) {
        grid->addWidget(plainLabel(title, TextStyle::Heading), 0, column);
        grid->addWidget(chart, 1, column, Qt::AlignTop);
        grid->setColumnStretch(column++, 1);
    }
    grid->setRowStretch(1, 1);
    auto* scroll = new QScrollArea;
    scroll->setWidgetResizable(true);
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setBackgroundRole(QPalette::Base);
    scroll->setWidget(page);
    m_state = new EmptyState(stacked({bar, scroll}), "timeline");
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
        if (const int index = m_functions->findData(qlonglong(now.function));
            index >= 0 && now.function != before.function)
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
    if (!study().functions.empty())
        m_state->showContent();
    else if (const QString absence = source().absence(); !absence.isEmpty())
        m_state->showMessage(tr("Steps"), absence);
    else
        m_state->showMessage(tr("No steps"), tr("No call of a tf.function returned."));
}

void StepsView::showFunction() {
    QStringList parts;
    for (const report::Tile& tile : report::stepFigures(shown()))
        parts << qs(tile.value + " " + tile.label);
    m_caption->setText("  " + (parts << qs(report::stepCaveat(run(), shown()))).join(" · "));
    m_caption->setToolTip(plainTooltip(m_caption->text().trimmed()));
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
