#include "retraces/retraces_view.h"

#include "common/text.h"
#include "common/trace_picker.h"
#include "common/widgets.h"
#include "fixes/fix_dialog.h"
#include "retraces/growth_plot.h"
#include "retraces/padding_panel.h"
#include "retraces/retrace_model.h"
#include "retraces/what_if_panel.h"

#include <QHeaderView>
#include <QLabel>
#include <QLayout>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTreeView>

namespace tfscope::views {
namespace {

using analysis::FunctionDiagnosis;

/// How often the function's cache grew at its fuller level.
size_t timesBuilt(const FunctionDiagnosis& function) {
    return std::max(function.traces.size(), function.compilations.size());
}

const FunctionDiagnosis* mostTraced(const analysis::Diagnosis& diagnosis) {
    const auto most = std::ranges::max_element(diagnosis.functions, {}, timesBuilt);
    return most == diagnosis.functions.end() ? nullptr : &*most;
}

const FunctionDiagnosis* functionToExplain(const Snapshot& snapshot, const Selected& selected) {
    if (!snapshot.diagnosis)
        return nullptr;
    if (!selected.function)
        return mostTraced(*snapshot.diagnosis);
    return selected.trace ? snapshot.diagnosis->functionOfTrace(selected.trace)
                          : snapshot.diagnosis->function(selected.function);
}

QString entriesText(const FunctionDiagnosis& function) {
    const QString traces = countText(std::ssize(function.traces), "trace");
    return function.compilations.empty()
               ? traces
               : QObject::tr("%1 and %2").arg(traces, countText(std::ssize(function.compilations), "compilation"));
}

} // namespace

struct RetracesView::Result {
    Snapshot snapshot;
    const FunctionDiagnosis* function = nullptr;
    std::vector<analysis::RetraceGroup> groups;
    std::vector<analysis::RecompileGroup> recompiled;
    analysis::PaddingStudy padding;
    std::vector<analysis::GrowthPoint> growth;
    std::vector<analysis::Prediction> predictions;
    std::vector<analysis::Fix> fixes;
};

RetracesView::RetracesView(Workbench& bench)
    : m_bench(bench), m_model(new RetraceModel(this)), m_tree(new QTreeView), m_plot(new GrowthPlot),
      m_whatIf(new WhatIfPanel), m_padding(new PaddingPanel) {
    styleAsTable(m_tree);
    m_tree->setAccessibleName(tr("Retraces, grouped by cause"));
    m_tree->setModel(m_model);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(14);
    m_tree->setIconSize({14, 14});
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(QHeaderView::Stretch);
    for (const int column : {RetraceModel::Cost, RetraceModel::Compiling}) {
        m_tree->header()->setSectionResizeMode(column, QHeaderView::Fixed);
        m_tree->setColumnWidth(column, fontMetrics().horizontalAdvance("000.0 ms") + 26);
    }

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_plot);
    splitter->addWidget(m_tree);
    splitter->setStretchFactor(0, 1);
    splitter->setStretchFactor(1, 2);
    auto* bar = new ViewBar;
    bar->add(m_picker = new TracePicker(bench, TracePicker::Depth::Function));
    m_caption = bar->addCaption();
    QWidget* content = stacked({splitter});
    content->layout()->addWidget(m_whatIf);
    content->layout()->addWidget(m_padding);
    m_padding->hide();
    m_state = new EmptyState(content, "retrace");
    stacked({bar, m_state}, this);

    connect(m_tree->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!m_updating && index.isValid()) {
            const QScopedValueRollback choosing(m_updating, true);
            if (const Id compilation = m_model->compilationAt(index))
                m_bench.selection().selectCompilation(compilation);
            else
                m_bench.selection().selectTrace(m_model->traceAt(index));
        }
    });
    connect(m_plot, &GrowthPlot::traceChosen, &bench.selection(), &Selection::selectTrace);
    connect(m_whatIf, &WhatIfPanel::tryRequested, this, [this](int fix) { FixDialog::open(m_bench, this, fix); });
    connect(&m_job, &Job::failed, this,
            [this](const QString& why) { m_state->showMessage(tr("Cannot read the retraces"), why); });
    connect(&bench.document(), &Document::reset, &m_job, &Job::cancel);
    connect(&bench.document(), &Document::changed, this, &RetracesView::refresh);
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        const Snapshot& snapshot = m_bench.document().snapshot();
        if (functionToExplain(snapshot, now) == functionToExplain(snapshot, before)) {
            showSelection();
        } else {
            m_job.cancel();
            refresh();
        }
    });
    refresh();
}

void RetracesView::refresh() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const FunctionDiagnosis* function = functionToExplain(snapshot, m_bench.selection().current());
    m_picker->display(function ? function->id : 0);
    if (!function || timesBuilt(*function) < 2) {
        m_caption->clear();
        m_job.cancel();
        m_model->setGroups({}, {}, {});
        explainAbsence();
        return;
    }
    const auto work = [snapshot, function](const Cancelled&) {
        const analysis::Diagnosis& diagnosis = *snapshot.diagnosis;
        return Result{snapshot,
                      function,
                      groupRetraces(diagnosis, *function),
                      groupRecompilations(diagnosis, *function),
                      studyPadding(diagnosis, *function),
                      cacheGrowth(*snapshot.session, diagnosis, *function),
                      predictAll(*snapshot.session, diagnosis, *function),
                      snapshot.live() ? std::vector<analysis::Fix>()
                                      : mechanicalFixes(*snapshot.session, diagnosis).fixes};
    };
    m_job.refresh(work, [this](Result result) { show(std::move(result)); });
}

void RetracesView::explainAbsence() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const FunctionDiagnosis* most = snapshot.diagnosis ? mostTraced(*snapshot.diagnosis) : nullptr;
    if (!snapshot) {
        m_state->showMessage(tr("No retraces to show"), tr("Run a script to see why each function was traced again."));
    } else if (!most || timesBuilt(*most) < 2) {
        m_state->showMessage(tr("No retraces"), tr("No function has been traced or compiled more than once."));
    } else {
        const QString name = qs(snapshot.run->function(most->id).title());
        m_state->showMessage(tr("This function did not retrace"), tr("%1 has %2.").arg(name, entriesText(*most)),
                             plainTitle(tr("Show %1").arg(name)),
                             [this, id = most->id] { m_bench.selection().selectFunction(id); });
    }
}

void RetracesView::show(Result result) {
    constexpr int expandedGroups = 20;
    const FunctionDiagnosis& function = *result.function;
    const session::Run& run = *result.snapshot.run;
    const int64_t calls = result.growth.back().calls;
    m_plot->setPoints(std::move(result.growth));
    m_caption->setText(tr("%1 in %2 · %3").arg(entriesText(function), countText(calls, "call"), m_plot->verdict()));
    m_caption->setToolTip(plainTooltip(tr("%1. Times are from %2.").arg(m_caption->text(), qs(run.label()))));
    m_whatIf->setPredictions(function, result.predictions, result.fixes);
    const bool anyApplies =
        std::ranges::any_of(result.predictions, [](const auto& each) { return each.traces.has_value(); });
    m_whatIf->setVisible(function.traces.size() > 1 && (anyApplies || result.padding.predictions.empty()));
    m_padding->setStudy(result.padding);
    m_model->setGroups(result.snapshot.diagnosis, std::move(result.groups), std::move(result.recompiled));
    m_tree->setColumnHidden(RetraceModel::Compiling, function.compilations.empty());
    for (int row = 0; row < m_model->rowCount(); ++row) {
        m_tree->setFirstColumnSpanned(row, {}, true);
        m_tree->setExpanded(m_model->index(row, 0), row < expandedGroups);
    }
    m_state->showContent();
    showSelection();
}

void RetracesView::showSelection() {
    const Id trace = m_bench.selection().current().trace;
    m_plot->setSelected(trace);
    if (m_updating)
        return;
    const QScopedValueRollback updating(m_updating, true);
    const QModelIndex index = m_model->indexOf(trace, m_bench.selection().current().compilation);
    m_tree->setCurrentIndex(index);
    m_tree->scrollTo(index);
}

void installRetraces(Workbench& bench) {
    bench.addView({"retraces", QObject::tr("Retraces"), new RetracesView(bench), Area::Page, 210});
}

} // namespace tfscope::views
