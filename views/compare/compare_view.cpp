#include "compare/compare_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "common/workbench.h"
#include "compare/call_pair_widget.h"
#include "compare/compare_launcher.h"
#include "compare/function_page.h"
#include "report/timing_tables.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QScrollArea>
#include <QToolButton>

namespace tfscope::views {

CompareView::CompareView(Workbench& bench, CompareLauncher& launcher)
    : m_bench(bench), m_launcher(launcher), m_functions(new QComboBox), m_scroll(new QScrollArea) {
    auto* bar = new ViewBar;
    m_functions->setAccessibleName(tr("Function"));
    m_functions->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_functions->setMaximumWidth(320);
    bar->add(m_functions);
    m_caption = bar->addCaption();
    QToolButton* again = bar->add(new QAction(tr("Compare Again"), this));
    again->setMenu(launcher.menu());
    again->setPopupMode(QToolButton::InstantPopup);
    m_scroll->setWidgetResizable(true);
    m_scroll->setFrameShape(QFrame::NoFrame);
    m_scroll->setBackgroundRole(QPalette::Base);
    m_state = new EmptyState(stacked({bar, m_scroll}), "compare");
    stacked({m_state}, this);

    connect(m_functions, &QComboBox::currentIndexChanged, this, &CompareView::showFunction);
    connect(m_functions, &QComboBox::activated, this, [this](int index) {
        if (showsFirstRun())
            m_bench.selection().selectFunction(m_comparison->functions.at(index).function);
    });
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
    const QString shown = m_functions->currentText();
    m_comparison.reset();
    m_functions->clear();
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
    for (const analysis::FunctionComparison& function : m_comparison->functions)
        m_functions->addItem(QString("%1 (%2)").arg(qs(function.name), qs(verdictName(function.verdict))));
    m_functions->setCurrentText(shown);
    m_state->showContent();
}

void CompareView::showFunction(int index) {
    m_pairing.cancel();
    m_page = nullptr;
    if (QWidget* old = m_scroll->takeWidget())
        old->deleteLater();
    if (!m_comparison || index < 0)
        return;
    const analysis::FunctionComparison& function = m_comparison->functions.at(index);
    m_caption->setText(qs(m_comparison->label));
    m_page = new FunctionPage(m_comparison, index);
    m_scroll->setWidget(m_page);
    connect(m_page, &FunctionPage::tensorFlowWanted, this,
            [this, tried = function.tried ? qs(function.name) : QString()] { m_launcher.compareOnTensorFlow(tried); });
    connect(m_page, &FunctionPage::lineChosen, this, [this](const QString& file, int line) {
        m_bench.selection().selectLine({file, line});
    });
    connect(m_page->pairWidget(), &CallPairWidget::opChosen, this,
            [this](const session::Op* graphOp, const session::Op* eagerOp) {
                const Id shown = m_bench.document().run().id;
                if (const session::Op* op = shown == m_comparison->graphRun   ? graphOp
                                            : shown == m_comparison->eagerRun ? eagerOp
                                                                              : nullptr)
                    m_bench.selection().selectOp(*op);
            });
    m_pairing.start(
        [session = m_bench.document().snapshot().session, comparison = m_comparison, &function](const Cancelled&) {
            auto pair = pairCalls(*session, *comparison, function);
            return pair ? std::make_shared<const analysis::CallPair>(std::move(*pair)) : nullptr;
        },
        [this](std::shared_ptr<const analysis::CallPair> pair) { m_page->pairWidget()->setPair(std::move(pair)); });
}

void CompareView::follow(const Selected& selected) {
    if (!showsFirstRun())
        return;
    if (selected.focus == Selected::Focus::Function || selected.focus == Selected::Focus::Call) {
        if (const analysis::FunctionComparison* function = m_comparison->find(selected.function))
            m_functions->setCurrentIndex(int(function - m_comparison->functions.data()));
    } else if (selected.focus == Selected::Focus::Node && m_page &&
               m_comparison->functions.at(m_functions->currentIndex()).function == selected.function) {
        m_page->pairWidget()->markNode(m_bench.document().run(), selected.node.toStdString());
    }
}

} // namespace tfscope::views
