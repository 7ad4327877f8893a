#include "cache/cache_view.h"

#include "cache/cache_model.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/trace_picker.h"
#include "common/widgets.h"

#include <QAction>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSlider>
#include <QStyledItemDelegate>
#include <QTreeView>

namespace tfscope::views {
namespace {

constexpr int sliderEnd = 1000;
constexpr int widestArgument = 170;

/// The function's call that comes next after `from` in the direction, or with no `from` its first or last.
std::optional<session::Call> neighbouringCall(const Snapshot& snapshot, Id function, Id from, int direction,
                                              const Cancelled& cancelled) {
    std::optional<session::Call> best;
    snapshot.session->forEachCall(snapshot.run->id, [&](const session::Call& call) {
        const bool isBeyond = !from || (call.id - from) * direction > 0;
        if (isBeyond && snapshot.run->object(call.object).function == function &&
            (!best || (best->id - call.id) * direction > 0))
            best = call;
        return !cancelled;
    });
    return best;
}

QString describeCall(const session::Run& run, const session::Call& call, const analysis::CacheState& state) {
    QStringList arguments;
    for (size_t index = 0; index < state.asked.size(); ++index)
        arguments << qs(state.columns[index] + " = " + state.asked[index]);
    const session::Site& site = run.site(call.site);
    QString text = QObject::tr("Call %1 at %2").arg(countText(call.id), qs(run.place(site.file, site.line)));
    return (arguments.isEmpty() ? text : text + ":  " + arguments.join(",  ")).left(400);
}

/// Keeps the last column's words off the figures before them.
class RemarkDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.column() + 1 == index.model()->columnCount())
            option->text.prepend("    ");
    }
};

} // namespace

struct CacheView::Result {
    Snapshot snapshot;
    Id function = 0;
    std::optional<int64_t> momentNs;
    std::optional<session::Call> call;
    analysis::CacheState state;
};

CacheView::CacheView(Workbench& bench)
    : m_bench(bench), m_model(new CacheModel(this)), m_table(new QTreeView), m_slider(new QSlider(Qt::Horizontal)),
      m_callLine(plainLabel()) {
    styleAsTable(m_table);
    m_table->setAccessibleName(tr("Concrete functions by arguments"));
    m_table->setModel(m_model);
    m_table->setIndentation(14);
    m_table->setIconSize({14, 14});
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_table->header()->setResizeContentsPrecision(100);
    m_table->setItemDelegate(new RemarkDelegate(this));
    m_table->header()->setMinimumSectionSize(36);
    m_slider->setAccessibleName(tr("Moment of the run"));
    m_slider->setToolTip(tr("Show the cache as it stood at a moment of the run"));
    m_slider->setRange(0, sliderEnd);
    m_slider->setSingleStep(sliderEnd / 100);
    m_slider->setPageStep(sliderEnd / 10);
    m_slider->setValue(sliderEnd);
    m_slider->setFixedWidth(110);
    m_callLine->setObjectName("call");
    m_callLine->setContentsMargins(8, 4, 8, 4);
    m_callLine->hide();

    auto* bar = new ViewBar;
    bar->add(m_picker = new TracePicker(bench, TracePicker::Depth::Function));
    m_caption = bar->addCaption();
    for (const int direction : {-1, 1}) {
        auto* action = new QAction(theme::icon(direction < 0 ? "left" : "right"),
                                   direction < 0 ? tr("Previous call") : tr("Next call"), this);
        connect(action, &QAction::triggered, this, [this, direction] { stepCall(direction); });
        bar->add(action);
    }
    bar->add(m_slider);
    m_state = new EmptyState(stacked({m_callLine, m_table}), "table");
    stacked({bar, m_state}, this);

    connect(m_slider, &QSlider::valueChanged, this, [this] {
        m_call = 0;
        refresh();
    });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!m_updating && index.isValid()) {
            const QScopedValueRollback choosing(m_updating, true);
            if (const analysis::CompiledEntry* compiled = m_model->compiledAt(index))
                m_bench.selection().selectCompilation(compiled->compilation);
            else
                m_bench.selection().selectTrace(m_model->state().entries[index.row()].trace);
        }
    });
    connect(&m_job, &Job::failed, this,
            [this](const QString& why) { m_state->showMessage(tr("Cannot read the cache"), why); });
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        m_stepJob.cancel();
        m_model->setState({}, {});
    });
    connect(&bench.document(), &Document::changed, this, &CacheView::refresh);
    connect(&bench.selection(), &Selection::changed, this, &CacheView::follow);
    refresh();
}

const analysis::FunctionDiagnosis* CacheView::function() const {
    const auto& diagnosis = m_bench.document().snapshot().diagnosis;
    const Selected& now = m_bench.selection().current();
    if (!diagnosis)
        return nullptr;
    if (now.function)
        return now.trace ? diagnosis->functionOfTrace(now.trace) : diagnosis->function(now.function);
    return diagnosis->functions.empty() ? nullptr : &diagnosis->functions.front();
}

std::optional<int64_t> CacheView::sliderMoment(const analysis::FunctionDiagnosis& function) const {
    const session::Run& run = m_bench.document().run();
    const Selected& now = m_bench.selection().current();
    if (m_slider->value() == sliderEnd)
        return now.range ? std::optional(now.range->endNs) : std::nullopt;
    const int64_t firstNs = run.trace(function.traces.front()).startNs;
    int64_t lastNs = run.trace(function.traces.back()).endNs;
    for (const session::CallTotal& total : run.callTotals)
        lastNs = run.object(total.object).function == function.id ? std::max(lastNs, total.lastNs) : lastNs;
    if (!function.compilations.empty())
        lastNs = std::max(lastNs, run.compilation(function.compilations.back()).endNs);
    return firstNs + (lastNs - firstNs) / sliderEnd * m_slider->value();
}

void CacheView::follow(const Selected& now, const Selected& before) {
    if (m_updating)
        return;
    const bool isNewQuestion = now.function != before.function || now.call != m_call ||
                               now.focus == Selected::Focus::Range ||
                               before.range.has_value() != now.range.has_value() || m_model->rowOf(now.trace) < 0;
    if (!isNewQuestion) {
        showSelection();
        return;
    }
    const QSignalBlocker quiet(m_slider);
    m_slider->setValue(sliderEnd);
    m_call = now.focus == Selected::Focus::Range ? 0 : now.call;
    m_job.cancel();
    refresh();
}

void CacheView::refresh() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const analysis::FunctionDiagnosis* shown = function();
    m_picker->display(shown ? shown->id : 0);
    if (!shown || shown->traces.empty()) {
        m_caption->clear();
        m_job.cancel();
        m_model->setState({}, {});
        m_state->showMessage(
            tr("No cache to show"),
            !snapshot ? tr("Run a script to see each concrete function, and the arguments that it was traced for.")
            : shown   ? tr("%1 was never traced.").arg(qs(snapshot.run->function(shown->id).title()))
                      : tr("No tf.function has been traced."));
        return;
    }
    const auto work = [snapshot, shown, momentNs = sliderMoment(*shown), call = m_call](const Cancelled&) {
        Result result{snapshot, shown->id, momentNs,
                      call ? snapshot.session->call(snapshot.run->id, call) : std::nullopt};
        result.state = cacheState(*snapshot.session, *snapshot.diagnosis, *shown, momentNs, result.call);
        return result;
    };
    m_job.refresh(work, [this](Result result) { show(std::move(result)); });
}

void CacheView::show(Result result) {
    const session::Run& run = *result.snapshot.run;
    const analysis::CacheState& state = result.state;
    QStringList parts{countText(std::ssize(state.entries), "trace"),
                      tr("%1 retained").arg(bytesText(state.retainedBytes))};
    if (state.compilations)
        parts.insert(1, countText(state.compilations, "compilation"));
    if (state.unmatchable)
        parts << tr("%1 can never match again").arg(countText(state.unmatchable));
    if (result.momentNs && !result.call)
        parts.insert(0, tr("at %1").arg(durationText(*result.momentNs)));
    m_caption->setText(parts.join(" · "));
    m_caption->setToolTip(plainTooltip(tr("%1. Times are from %2.").arg(m_caption->text(), qs(run.label()))));
    m_callLine->setVisible(result.call.has_value());
    if (result.call)
        m_callLine->setText(describeCall(run, *result.call, state));

    const QScopedValueRollback updating(m_updating, true);
    m_model->setState(result.snapshot.diagnosis, std::move(result.state));
    m_table->setRootIsDecorated(m_model->state().compilations > 0);
    m_table->expandAll();
    for (int column = 0; column < m_model->columnCount(); ++column) {
        m_table->resizeColumnToContents(column);
        const int trailing = column - m_model->firstTrailing();
        const int padded = m_table->columnWidth(column) + 20;
        m_table->setColumnWidth(column, trailing < 0 ? std::min(padded, widestArgument) : padded);
        // With a call chosen, the room goes to why each entry did not serve it.
        m_table->setColumnHidden(column, result.call && trailing > CacheModel::Hits && trailing < CacheModel::Remark);
    }
    m_state->showContent();
    showSelection();
}

void CacheView::showSelection() {
    const QScopedValueRollback updating(m_updating, true);
    const Selected& now = m_bench.selection().current();
    const QModelIndex index = m_model->indexOf(now.trace, now.compilation);
    m_table->setCurrentIndex(index);
    m_table->scrollTo(index);
}

void CacheView::stepCall(int direction) {
    const analysis::FunctionDiagnosis* shown = function();
    if (!shown)
        return;
    m_stepJob.start(
        [snapshot = m_bench.document().snapshot(), id = shown->id, from = m_call,
         direction](const Cancelled& cancelled) { return neighbouringCall(snapshot, id, from, direction, cancelled); },
        [this](const std::optional<session::Call>& call) {
            if (call)
                m_bench.selection().selectCall(*call);
        });
}

void installCache(Workbench& bench) {
    bench.addView({"cache", QObject::tr("Cache"), new CacheView(bench), Area::Page, 200});
}

} // namespace tfscope::views
