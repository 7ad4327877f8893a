#include "functions/functions_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "functions/function_model.h"
#include "study/study_source.h"

#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QTreeView>

namespace tfscope::views {

FunctionsView::FunctionsView(Workbench& bench)
    : m_bench(bench), m_model(new FunctionModel(this)), m_tree(new QTreeView) {
    styleAsTable(m_tree);
    m_tree->setAccessibleName(tr("Functions and their traces"));
    m_tree->setModel(m_model);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(14);
    m_tree->setIconSize({14, 14});
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setMinimumSectionSize(fontMetrics().horizontalAdvance("000.0 ms") + 24);
    m_tree->header()->setResizeContentsPrecision(50);
    m_tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_tree->header()->setSectionResizeMode(FunctionModel::Name, QHeaderView::Stretch);
    m_tree->header()->setSectionResizeMode(FunctionModel::Verdict, QHeaderView::Stretch);
    auto* bar = new ViewBar;
    m_caption = bar->addCaption();
    m_state = new EmptyState(stacked({bar, m_tree}), "function");
    stacked({m_state}, this);

    connect(m_tree, &QTreeView::clicked, this, &FunctionsView::choose);
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& chosen) { choose(chosen.indexes().value(0)); });
    connect(&bench.document(), &Document::reset, m_model, &FunctionModel::clear);
    connect(&StudySource::of(bench), &StudySource::changed, this, &FunctionsView::refresh);
    connect(m_tree, &QTreeView::activated, this, [this](const QModelIndex& index) {
        if (m_model->entry(index).kind == FunctionModel::Kind::Trace)
            m_bench.showView("graph");
    });
    connect(&bench.selection(), &Selection::changed, this, &FunctionsView::showSelection);
    refresh();
}

void FunctionsView::showEvent(QShowEvent*) {
    if (m_bench.document().snapshot().runs.size() > 1)
        StudySource::of(m_bench).request();
}

void FunctionsView::refresh() {
    const QScopedValueRollback updating(m_updating, true);
    const Snapshot& snapshot = m_bench.document().snapshot();
    const std::shared_ptr<const StudySource::Result> study = StudySource::of(m_bench).result();
    m_model->setComparison({study, study->comparison ? &*study->comparison : nullptr});
    m_model->update(snapshot);
    m_caption->setText(tr("On %1. Double-click a trace to see its graph.").arg(qs(snapshot.run->label())));
    if (m_model->rowCount() > 0)
        m_state->showContent();
    else if (snapshot.live())
        m_state->showMessage(tr("Running"), tr("No tf.function has been traced yet."));
    else if (snapshot)
        m_state->showMessage(tr("No functions"), qs(report::whyNoFunctions(*snapshot.run)));
    else
        m_state->showMessage(tr("Nothing traced yet"), tr("Each tf.function will be listed here, with its traces."));
}

void FunctionsView::choose(const QModelIndex& index) {
    if (m_updating || !index.isValid())
        return;
    const FunctionModel::Entry entry = m_model->entry(index);
    const Selected& now = m_bench.selection().current();
    if (entry.kind == FunctionModel::Kind::Trace) {
        if (now.focus != Selected::Focus::Trace || now.trace != entry.id)
            m_bench.selection().selectTrace(entry.id);
    } else if (entry.id != 0 && (now.focus != Selected::Focus::Function || now.function != entry.id)) {
        m_bench.selection().selectFunction(entry.id);
    }
}

void FunctionsView::showSelection() {
    const QScopedValueRollback updating(m_updating, true);
    const Selected& now = m_bench.selection().current();
    QModelIndex index;
    if (now.focus != Selected::Focus::Function)
        index = m_model->indexOf({FunctionModel::Kind::Trace, now.trace});
    else if (m_tree->currentIndex().parent().isValid() &&
             m_model->entry(m_tree->currentIndex()) ==
                 FunctionModel::Entry{FunctionModel::Kind::InternalFunction, now.function})
        return;
    for (const auto kind : {FunctionModel::Kind::Function, FunctionModel::Kind::InternalFunction}) {
        if (!index.isValid())
            index = m_model->indexOf({kind, now.function});
    }
    m_tree->setCurrentIndex(index);
    m_tree->scrollTo(index);
}

void installFunctions(Workbench& bench) {
    bench.addView({"functions", QObject::tr("Functions"), new FunctionsView(bench), Area::Page, 20});
}

} // namespace tfscope::views
