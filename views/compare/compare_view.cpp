#include "compare/compare_view.h"

#include "common/cards.h"
#include "common/text.h"
#include "common/widgets.h"
#include "common/workbench.h"
#include "compare/compare_launcher.h"
#include "compare/function_page.h"
#include "compare/run_timelines.h"
#include "report/charts/timing_charts.h"
#include "report/timing_tables.h"
#include "report/verdict_table.h"

#include <QAction>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QTabWidget>
#include <QToolButton>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace tfscope::views {

CompareView::CompareView(Workbench& bench, CompareLauncher& launcher)
    : m_bench(bench), m_launcher(launcher), m_verdicts(new QTreeWidget), m_verdictHolder(new QWidget),
      m_timelines(new RunTimelines(bench)), m_figures(scrolled(new QWidget)) {
    auto* bar = new ViewBar;
    m_caption = bar->addCaption();
    QToolButton* again = bar->add(new QAction(tr("Compare Again"), this));
    again->setMenu(launcher.menu());
    again->setPopupMode(QToolButton::InstantPopup);
    styleAsTable(m_verdicts);
    m_verdicts->setAccessibleName(tr("Verdicts"));
    m_verdicts->header()->setStretchLastSection(false);
    m_verdicts->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_verdictHolder->setProperty("surface", "base");
    (new QVBoxLayout(m_verdictHolder))->setContentsMargins(8, 4, 8, 6);
    auto* tabs = new QTabWidget;
    tabs->addTab(m_timelines, tr("Timelines"));
    tabs->addTab(m_figures, tr("Figures"));
    tabs->setDocumentMode(true);
    tabs->setFocusProxy(m_timelines);
    m_state = new EmptyState(stacked({bar, m_verdicts, m_verdictHolder, tabs}), "compare");
    stacked({m_state}, this);

    connect(tabs, &QTabWidget::tabBarClicked, this, [tabs](int index) {
        tabs->setCurrentIndex(index);
        tabs->currentWidget()->setFocus();
    });
    connect(m_verdicts, &QTreeWidget::currentItemChanged, this, [this] {
        showFunction();
        if (m_verdicts->hasFocus() && showsFirstRun() && chosenFunction() >= 0)
            m_bench.selection().selectFunction(m_comparison->functions.at(chosenFunction()).function);
    });
    connect(m_timelines, &RunTimelines::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("The runs cannot be read"), message); });
    connect(&bench.selection(), &Selection::changed, this, &CompareView::follow);
    connect(&bench.document(), &Document::changed, this, &CompareView::reload);
    connect(&bench.document(), &Document::loaded, this, &CompareView::reload);
    connect(&bench.runner(), &Runner::finished, this, &CompareView::reload);
    connect(&bench, &Workbench::scriptChanged, this, &CompareView::reload);
    connect(&m_comparing, &Job::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("The comparison cannot be read"), message); });
    reload();
}

bool CompareView::showsFirstRun() const {
    return m_comparison && m_bench.document().run().id == m_comparison->firstRun();
}

void CompareView::reload() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const bool recording = m_bench.runner().running() && m_bench.runner().request().command == "compare";
    if (!recording && snapshot.runs.size() > 1) {
        m_comparing.start(
            [session = snapshot.session](const Cancelled&) { return analysis::compareModes(*session); },
            [this](std::optional<analysis::Comparison> comparison) { setComparison(std::move(comparison)); });
        return;
    }
    m_comparing.cancel();
    setComparison(std::nullopt);
    if (!recording)
        return;
    const CompareLauncher::Modes& modes = m_launcher.modes();
    const size_t number = std::max<size_t>(1, snapshot.runs.size());
    m_state->showMessage(
        tr("Comparing…"),
        number > modes.size()
            ? QString()
            : tr("Run %1 of %2: the %3.").arg(number).arg(modes.size()).arg(qs(runTitle(modes[number - 1]))));
}

void CompareView::offerToCompare(const QString& title, const QString& detail) {
    m_state->showMessage(title, detail, m_launcher.canCompare() ? tr("Compare") : QString(),
                         [this] { m_launcher.compare(); });
}

void CompareView::setComparison(std::optional<analysis::Comparison> comparison) {
    const int shown = chosenFunction();
    m_comparison.reset();
    m_verdicts->clear();
    showFunction();
    if (!comparison)
        return offerToCompare(tr("Is the graph worth it?"),
                              tr("Compare runs the script with graphs and then eagerly, and gives a verdict on each "
                                 "function. The Run menu also compares with XLA. To try one function, even if it has "
                                 "no decorator, right-click it in the source."));
    if (comparison->functions.empty()) {
        QStringList remarks;
        for (const std::string& remark : report::remarksOn(*comparison))
            remarks << qs(remark);
        return offerToCompare(tr("There is no verdict"), remarks.join("\n\n"));
    }
    m_comparison = std::make_shared<const analysis::Comparison>(std::move(*comparison));
    m_caption->setText(tr("%1, on %2").arg(qs(m_comparison->title()), qs(m_comparison->label)));
    listVerdicts();
    m_verdicts->setCurrentItem(
        m_verdicts->topLevelItem(shown < m_verdicts->topLevelItemCount() ? std::max(0, shown) : 0));
    m_state->showContent();
}

void CompareView::listVerdicts() {
    constexpr int rowsInSight = 5;
    constexpr int adviceColumn = 1;
    const report::TextRows rows = report::verdictRows(*m_comparison);
    m_verdicts->setColumnCount(int(rows[0].size()));
    for (size_t row = 0; row < rows.size(); ++row) {
        QTreeWidgetItem* item = row == 0 ? m_verdicts->headerItem() : new QTreeWidgetItem(m_verdicts);
        for (int column = 0; column < m_verdicts->columnCount(); ++column) {
            item->setText(column, qs(rows[row][column]));
            item->setTextAlignment(column, Qt::AlignVCenter | (column > adviceColumn ? Qt::AlignRight : Qt::AlignLeft));
        }
        if (row > 0)
            item->setIcon(adviceColumn, theme::icon("trace", report::inkOf(m_comparison->functions[row - 1].verdict)));
    }
    m_verdicts->header()->setMinimumSectionSize(fontMetrics().horizontalAdvance("000.0 ms") + 24);
    m_verdicts->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    for (const int column : {0, adviceColumn})
        m_verdicts->header()->setSectionResizeMode(column, QHeaderView::Stretch);
    m_verdicts->ensurePolished();
    m_verdicts->setFixedHeight(m_verdicts->header()->sizeHint().height() + 2 +
                               m_verdicts->sizeHintForRow(0) * std::min(rowsInSight, int(rows.size()) - 1));
}

int CompareView::chosenFunction() const {
    return m_comparison ? m_verdicts->indexOfTopLevelItem(m_verdicts->currentItem()) : -1;
}

QWidget* CompareView::makeVerdict(const analysis::FunctionComparison& function) {
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    QLabel* sentence = plainLabel(qs(function.sentence), TextStyle::Heading);
    QWidget* words = sentence;
    auto* button = new QPushButton;
    if (function.xla && function.xla->refusal && function.xla->refusal->line) {
        button->setText(tr("Show %1").arg(plainTitle(qs(function.xla->refusal->place))));
        button->setObjectName("refusedLine");
        connect(button, &QPushButton::clicked, this,
                [this, place = placeOf(*function.xla->refusal)] { m_bench.selection().selectLine(place); });
    } else if (m_comparison->embedded) {
        words = stacked({sentence, plainLabel(qs(report::embeddedCaveat), TextStyle::Muted)});
        button->setText(tr("Compare on TensorFlow"));
        button->setEnabled(m_launcher.canCompare());
        connect(button, &QPushButton::clicked, this, [this, tried = function.tried ? qs(function.name) : QString()] {
            m_launcher.compareOnTensorFlow(tried);
        });
    }
    auto* verdict = new Callout(report::inkOf(function.verdict), {words, button});
    verdict->setObjectName("verdict");
    button->setHidden(button->text().isEmpty());
    layout->addWidget(verdict);
    for (const std::string& remark : report::remarksOn(function)) {
        if (remark.starts_with("Warning"))
            layout->addWidget(new Callout(Colour::Error, {plainLabel(qs(remark))}));
    }
    for (const std::string& remark : report::remarksOn(*m_comparison))
        layout->addWidget(new Callout(Colour::Warning, {plainLabel(qs(remark))}));
    return column;
}

void CompareView::showFunction() {
    // A button of the old ones may be what led here.
    for (QWidget* old : {std::exchange(m_verdict, nullptr), m_figures->takeWidget()}) {
        if (old) {
            old->setParent(nullptr);
            old->deleteLater();
        }
    }
    const int index = chosenFunction();
    m_timelines->showFunction(index < 0 ? nullptr : m_comparison, std::max(0, index));
    if (index < 0)
        return;
    m_verdictHolder->layout()->addWidget(m_verdict = makeVerdict(m_comparison->functions.at(index)));
    m_figures->setWidget(new FunctionPage(m_comparison, index));
}

void CompareView::follow(const Selected& selected) {
    if (!showsFirstRun() || selected.focus != Selected::Focus::Function)
        return;
    if (const analysis::FunctionComparison* function = m_comparison->find(selected.function))
        m_verdicts->setCurrentItem(m_verdicts->topLevelItem(int(function - m_comparison->functions.data())));
}

} // namespace tfscope::views
