#include "graph/graph_bar.h"

#include "analysis/diagnosis.h"
#include "common/text.h"
#include "common/theme.h"
#include "formats/graph_file.h"
#include "layout/compiled_graph.h"

#include <QAbstractItemView>
#include <QActionGroup>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

namespace tfscope::views {

GraphBar::GraphBar(QWidget* picker, QMenu* moreActions) {
    add(picker);
    m_search = addSearch(tr("Find a node"));
    m_search->setObjectName("graphSearch");
    const auto addChoice = [this](const char* name, const QString& description, int characters) {
        auto* choice = new QComboBox;
        choice->setObjectName(name);
        choice->setToolTip(description);
        choice->setAccessibleName(description);
        choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        choice->setMinimumContentsLength(characters);
        connect(choice, &QComboBox::activated, this, &GraphBar::sourceChanged);
        add(choice);
        return choice;
    };
    addStretch();
    m_function = addChoice("graphFunction", tr("Which graph of the file"), 24);
    m_function->hide();
    m_variant = addChoice("graphVariant",
                          tr("The graph as it was traced, as it ran after optimisation, or as XLA compiled it"), 9);
    m_variant->addItems({tr("As traced"), tr("As run"), tr("As compiled")});
    m_compilation = addChoice("graphCompilation", tr("Which compilation of the trace"), 12);
    m_compilation->hide();
    m_diff = addChoice("graphDiff", tr("Mark what differs from another trace"), 8);

    m_timing = new QAction(tr("Colour Nodes by Time\tT"), this);
    m_timing->setCheckable(true);

    connect(m_timing, &QAction::toggled, this, [this] {
        emit sourceChanged();
        emit timingChanged();
    });
    m_timingButton = add(new QAction(tr("Time"), this));
    m_timingButton->setMenu(makeTimingMenu());
    m_timingButton->setPopupMode(QToolButton::InstantPopup);

    QToolButton* more = add(new QAction(theme::icon("settings"), tr("Graph actions"), this));
    more->setMenu(moreActions);
    more->setPopupMode(QToolButton::InstantPopup);
}

void GraphBar::reset() {
    m_search->clear();
    m_variant->setCurrentIndex(0);
    m_diff->setCurrentIndex(0);
    m_timing->setChecked(false);
}

QMenu* GraphBar::makeTimingMenu() {
    auto* menu = new QMenu(this);
    menu->addAction(m_timing);
    menu->addSeparator();
    const auto addOption = [&](const QString& text) {
        QAction* action = menu->addAction(text);
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [this] {
            m_timing->setChecked(true);
            emit timingChanged();
        });
        return action;
    };
    m_measures = new QActionGroup(this);
    for (const QString& text :
         {tr("Total"), tr("Mean of One Run of the Node"), tr("Share"), tr("Memory at the Step's Peak")})
        m_measures->addAction(addOption(text));
    m_measures->actions()[0]->setChecked(true);
    menu->addSeparator();
    m_gpu = addOption(tr("GPU Time"));
    m_warmUp = addOption(tr("With Warm-up"));
    m_selectionOnly = addOption(tr("Only the Selected Call or Range"));
    m_selectionOnly->setChecked(true);
    menu->addSeparator();
    m_criticalPath = addOption(tr("Critical Path\tC"));
    return menu;
}

void GraphBar::offerTrace(const Snapshot& snapshot, session::Id trace) {
    const analysis::FunctionDiagnosis* function =
        snapshot.diagnosis ? snapshot.diagnosis->functionOfTrace(trace) : nullptr;
    const std::vector<session::Id> traces = function ? function->traces : std::vector<session::Id>();
    m_function->hide();
    m_variant->show();
    m_timingButton->show();
    m_diff->setVisible(traces.size() > 1 && !showsCompiled());
    offerCompilations(snapshot, trace);
    if (trace == m_offered && traces.size() == m_offeredCount)
        return;

    const bool sameFunction = std::ranges::count(traces, m_offered) > 0;
    session::Id wanted = sameFunction ? m_diff->currentData().toLongLong() : 0;
    if (wanted && trace != m_offered)
        wanted = snapshot.diagnosis->trace(trace).nearest;
    m_offered = trace;
    m_offeredCount = traces.size();
    m_diff->clear();
    m_diff->addItem(tr("No diff"), 0);
    constexpr int nearby = 100;
    for (const session::Id other : traces) {
        const int number = snapshot.diagnosis->trace(other).number;
        const bool listed = std::abs(number - snapshot.diagnosis->trace(trace).number) <= nearby || number == 1;
        if (other != trace && (listed || other == wanted))
            m_diff->addItem(tr("Diff to #%1").arg(number), qlonglong{other});
    }
    m_diff->setCurrentIndex(std::max(0, m_diff->findData(qlonglong{wanted})));
}

void GraphBar::offerFile(const LoadedGraph& loaded) {
    m_offered = 0;
    for (QWidget* widget : std::initializer_list<QWidget*>{m_variant, m_compilation, m_diff, m_timingButton})
        widget->hide();
    m_function->clear();
    m_function->addItem(tr("Main graph"), QString());
    for (const std::string& name : formats::functionNames(*loaded.fileGraph))
        m_function->addItem(qs(name), qs(name));
    m_function->setCurrentIndex(std::max(0, m_function->findData(qs(loaded.source.function.value_or("")))));
    m_function->setVisible(m_function->count() > 1);
}

void GraphBar::offerLoaded(const LoadedGraph& loaded, const session::Run& run) {
    const bool gpu = layout::hasGpuTimes(loaded.graph, run, loaded.source.trace);
    m_gpu->setChecked(gpu && (m_gpu->isChecked() || !m_gpu->isEnabled()));
    m_gpu->setEnabled(gpu);
}

void GraphBar::offerCompilations(const Snapshot& snapshot, session::Id trace) {
    if (trace != m_offered)
        m_compilation->clear();
    const std::vector<session::Id> compilations =
        snapshot.diagnosis ? layout::compilationsOf(*snapshot.run, trace) : std::vector<session::Id>();
    const int chosen = m_compilation->currentIndex();
    for (size_t index = m_compilation->count(); index < compilations.size(); ++index) {
        const analysis::CompilationDiagnosis& compilation = snapshot.diagnosis->compilation(compilations[index]);
        const bool own = snapshot.run->compilation(compilation.id).trace == trace;
        const QString owner = own ? QString() : qs(snapshot.run->function(compilation.function).title()) + ' ';
        m_compilation->addItem(owner + QString("#%1  ").arg(compilation.number) + qs(analysis::headlineOf(compilation)),
                               qlonglong{compilation.id});
    }
    // With none chosen, the model takes the one that ran most.
    m_compilation->setCurrentIndex(chosen);
    m_compilation->setVisible(m_compilation->count() > 1 && showsCompiled());
    if (m_compilation->isVisibleTo(this))
        m_compilation->view()->setMinimumWidth(std::min(520, m_compilation->view()->sizeHintForColumn(0) + 24));
}

void GraphBar::chooseCompilation(session::Id compilation) {
    if (const int index = m_compilation->findData(qlonglong{compilation}); index >= 0)
        m_compilation->setCurrentIndex(index);
}

bool GraphBar::showsCompiled() const {
    return m_variant->currentIndex() == static_cast<int>(session::GraphVariant::Compiled);
}

void GraphBar::apply(GraphSource& source) const {
    if (!source.trace) {
        source.function = m_function->currentData().toString().toStdString();
        return;
    }
    source.variant = static_cast<session::GraphVariant>(m_variant->currentIndex());
    source.compilation = showsCompiled() ? m_compilation->currentData().toLongLong() : 0;
    source.diffWith = showsCompiled() ? 0 : m_diff->currentData().toLongLong();
    source.fusions = m_timing->isChecked();
}

void GraphBar::showTraced() {
    m_variant->setCurrentIndex(0);
    m_diff->setCurrentIndex(0);
    emit sourceChanged();
}

std::optional<layout::TimingQuery> GraphBar::timing() const {
    if (!m_timing->isChecked())
        return std::nullopt;
    const auto measure = m_measures->actions().indexOf(m_measures->checkedAction());
    return layout::TimingQuery{.measure = static_cast<layout::TimingQuery::Measure>(measure),
                               .gpu = m_gpu->isChecked(),
                               .withWarmUp = m_warmUp->isChecked()};
}

bool GraphBar::timesSelection() const {
    return m_selectionOnly->isChecked();
}

} // namespace tfscope::views
