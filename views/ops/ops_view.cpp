#include "ops/ops_view.h"

#include "common/find_bar.h"
#include "common/source_marks.h"
#include "common/text.h"
#include "ops/op_model.h"

#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLayout>
#include <QLineEdit>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <QTreeView>

namespace tfscope::views {
namespace {

using analysis::OpGrouping;

class ShareBarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const double share = index.data(OpModel::sortRole).toDouble();
        QRect bar = option.rect.adjusted(14, 4, -option.fontMetrics.horizontalAdvance("<0.1% ") - 6, -4);
        bar.setWidth(std::max(1, qRound(bar.width() * share)));
        if (share > 0)
            painter->fillRect(bar, theme::heat(0.3 + 0.7 * share));
    }
};

} // namespace

OpsView::OpsView(Workbench& bench)
    : m_bench(bench), m_model(new OpModel(this)), m_sorted(new QSortFilterProxyModel(this)), m_table(new QTreeView),
      m_state(new EmptyState(m_table, "table")), m_grouping(new QComboBox), m_scope(new QComboBox),
      m_warmUp(new QCheckBox(tr("With warm-up"))) {
    styleTable();
    stacked({makeBar(), m_state}, this);
    m_caption = footnoteLabel();
    layout()->addWidget(m_caption);
    connectSignals();
    refresh();
}

void OpsView::styleTable() {
    m_sorted->setSourceModel(m_model);
    m_sorted->setSortRole(OpModel::sortRole);
    m_sorted->setFilterKeyColumn(-1);
    m_sorted->setFilterCaseSensitivity(Qt::CaseInsensitive);
    styleAsTable(m_table);
    m_table->setAccessibleName(tr("Timed ops"));
    m_table->setModel(m_sorted);
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(OpModel::Total, Qt::DescendingOrder);
    m_table->setTextElideMode(Qt::ElideLeft);
    m_table->setItemDelegateForColumn(OpModel::Share, new ShareBarDelegate(this));
    m_table->header()->setStretchLastSection(false);
    arrangeColumns(OpGrouping::Node);
}

QWidget* OpsView::makeBar() {
    m_grouping->addItems({tr("By node"), tr("By op type"), tr("By source line")});
    m_grouping->setAccessibleName(tr("Grouping"));
    m_scope->addItems({tr("Whole run"), tr("Selected function"), tr("Selected call"), tr("Selected range")});
    m_scope->setAccessibleName(tr("Scope"));
    auto* bar = new ViewBar;
    QLineEdit* filter = bar->addSearch(tr("Filter"));
    bar->add(m_grouping);
    bar->add(m_scope);
    m_warmUp->setToolTip(tr("Also count the calls that traced, compiled or ran a graph for the first time."));
    bar->add(m_warmUp);
    bar->addStretch();
    onFind(this, [filter] { filter->setFocus(Qt::ShortcutFocusReason); });
    connect(&m_bench, &Workbench::opened, filter, &QLineEdit::clear);
    connect(filter, &QLineEdit::textChanged, m_sorted, &QSortFilterProxyModel::setFilterFixedString);
    return bar;
}

void OpsView::connectSignals() {
    const auto askAgain = [this] {
        m_tabulating.cancel();
        refresh();
    };
    for (QComboBox* box : {m_grouping, m_scope})
        connect(box, &QComboBox::currentIndexChanged, this, askAgain);
    connect(m_warmUp, &QCheckBox::toggled, this, askAgain);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& chosen) { choose(chosen.indexes().value(0)); });
    connect(&m_tabulating, &Job::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("The ops cannot be read"), message); });
    connect(&m_bench.document(), &Document::reset, this, [this] {
        m_tabulating.cancel();
        m_scope->setCurrentIndex(WholeRun);
    });
    connect(&m_bench.document(), &Document::changed, this, &OpsView::refresh);
    connect(&m_bench.selection(), &Selection::changed, this, &OpsView::followSelection);
}

analysis::OpScope OpsView::scope() const {
    const Selected& selected = m_bench.selection().current();
    const int choice = m_scope->currentIndex();
    return {.function = choice == OfFunction ? selected.function : 0,
            .call = choice == OfCall ? selected.call : 0,
            .range = choice == OfRange ? selected.range : std::nullopt,
            .withWarmUp = m_warmUp->isChecked()};
}

QString OpsView::scopeText() const {
    const analysis::OpScope asked = scope();
    if (asked.function)
        return qs(m_bench.document().run().function(asked.function).title());
    if (asked.call)
        return tr("call %1").arg(countText(asked.call));
    return asked.range ? tr("the selected range") : tr("the whole run");
}

void OpsView::refresh() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (!snapshot) {
        m_needsQuantiles = false;
        showTable({}, snapshot, OpGrouping::Node);
        showHeat({});
        return;
    }
    tabulate(false);
}

void OpsView::tabulate(bool quantiles) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const auto grouping = OpGrouping(m_grouping->currentIndex());
    m_needsQuantiles = false;
    m_tabulating.refresh(
        [snapshot, asked = scope(), grouping, quantiles](const Cancelled& cancelled) {
            // A call or a range has its ops read one by one in any case.
            const bool durations = quantiles || asked.call || asked.range;
            analysis::OpProfile profile = profileOps(*snapshot.session, *snapshot.run, asked, {durations, &cancelled});
            OpTable table = tabulateOps(profile, grouping, *snapshot.run, *snapshot.opSites);
            for (auto& [name, entry] : profile.byName)
                entry.durations.clear(); // The margin shows no quantiles.
            return std::tuple(std::move(table),
                              tabulateOps(profile, OpGrouping::Line, *snapshot.run, *snapshot.opSites),
                              qs(describeSample(profile, asked)));
        },
        [this, snapshot, grouping](std::tuple<OpTable, OpTable, QString> tables) {
            auto& [table, lines, sample] = tables;
            m_sample = sample;
            m_needsQuantiles =
                !m_tabulating.running() && !snapshot.live() && !table.rows.empty() && !table.rows.front().medianNs;
            showTable(std::move(table), snapshot, grouping);
            showHeat(lines);
            update();
        });
}

void OpsView::paintEvent(QPaintEvent*) {
    // Quantiles take reading every op, so they wait until somebody looks.
    if (m_needsQuantiles)
        tabulate(true);
}

void OpsView::showTable(OpTable table, const Snapshot& snapshot, OpGrouping grouping) {
    const QScopedValueRollback updating(m_updating, true);
    QStringList parts{tr("%1 timed in %2").arg(countText(table.cpu.count + table.gpu.count, "op"), scopeText()),
                      tr("%1 on the CPU").arg(durationText(double(table.cpu.totalNs)))};
    if (table.gpu.count > 0)
        parts << tr("%1 on the GPU").arg(durationText(double(table.gpu.totalNs)));
    if (!m_sample.isEmpty())
        parts << m_sample;
    m_warmUp->setEnabled(!scope().call && !scope().range);
    m_caption->setText(table.rows.empty() ? QString() : (parts << qs(snapshot.run->label())).join(" · "));

    if (!table.rows.empty())
        m_state->showContent();
    else if (!snapshot || snapshot.live())
        m_state->showMessage(tr("No op times yet"), tr("A sample of the calls has its ops timed as the script runs."));
    else if (snapshot.run->opTotals.empty())
        m_state->showMessage(tr("No op was timed"),
                             tr("No graph ran with op timing on. Run Options sets which calls are timed."));
    else
        m_state->showMessage(tr("No op was timed in %1").arg(scopeText()),
                             tr("Only a sample of the calls is timed. The timeline shows which."),
                             tr("Show the whole run"), [this] { m_scope->setCurrentIndex(WholeRun); });

    const int scroll = m_table->verticalScrollBar()->value();
    const bool gpu = table.gpu.count > 0;
    m_model->setTable(std::move(table), snapshot.run);
    if (std::exchange(m_shownGrouping, grouping) != grouping)
        arrangeColumns(grouping);
    m_table->setColumnHidden(OpModel::Device, !gpu);
    m_table->doItemsLayout();
    showSelection();
    m_table->verticalScrollBar()->setValue(scroll);
}

void OpsView::arrangeColumns(OpGrouping grouping) {
    constexpr int letters[OpModel::ColumnCount] = {38, 20, 18, 7, 8, 9, 9, 14, 9, 9, 9};
    const int named = grouping == OpGrouping::Node   ? OpModel::Node
                      : grouping == OpGrouping::Type ? OpModel::Type
                                                     : OpModel::Line;
    for (int column = 0; column < OpModel::ColumnCount; ++column) {
        m_table->setColumnHidden(column, column < OpModel::Device && grouping != OpGrouping::Node && column != named);
        m_table->header()->setSectionResizeMode(column,
                                                column == named ? QHeaderView::Stretch : QHeaderView::Interactive);
        m_table->setColumnWidth(column, letters[column] * fontMetrics().horizontalAdvance('0'));
    }
}

void OpsView::showHeat(const OpTable& lines) {
    // Where there is a GPU, a CPU op does little but launch its kernels.
    const bool gpu = lines.gpu.totalNs > 0;
    std::vector<LineHeat> heat;
    int64_t hottest = 1;
    for (const OpRow& row : lines.rows) {
        if (row.line == 0 || row.gpu != gpu || row.share < 0.001)
            continue;
        hottest = std::max(hottest, row.time.totalNs);
        const QString share = percentText(row.share);
        heat.push_back({placeOf(row), double(row.time.totalNs) / double(hottest), share,
                        tr("%1 of the timed ops' %2 time in %3\n%4 in %5\n%6")
                            .arg(share, gpu ? "GPU" : "CPU", scopeText(), durationText(double(row.time.totalNs)),
                                 countText(row.time.count, "op"), qs(m_bench.document().run().label()))});
    }
    m_bench.marks().setHeat(std::move(heat));
}

void OpsView::followSelection(const Selected& now, const Selected& before) {
    if (m_updating)
        return;
    int choice = m_scope->currentIndex();
    if (now.focus == Selected::Focus::Range)
        choice = OfRange;
    else if (choice == OfRange && !now.range)
        choice = WholeRun;
    const bool changed = (choice == OfFunction && now.function != before.function) ||
                         (choice == OfCall && now.call != before.call) || now.focus == Selected::Focus::Range;
    if (choice != m_scope->currentIndex()) {
        m_scope->setCurrentIndex(choice);
    } else if (changed) {
        m_tabulating.cancel();
        refresh();
    }
    const QScopedValueRollback updating(m_updating, true);
    showSelection();
}

void OpsView::showSelection() {
    const Selected& now = m_bench.selection().current();
    const session::Run& run = m_bench.document().run();
    const std::string node = now.node.toStdString();
    const std::string file = now.place.file.toStdString();
    const std::vector<OpRow>& rows = m_model->table().rows;
    const auto found = std::ranges::find_if(rows, [&](const OpRow& row) {
        if (node.empty() || m_grouping->currentIndex() == int(OpGrouping::Line))
            return row.line > 0 && row.line == now.place.line && row.file == file;
        return row.tracedNode == node && run.functionOf(run.trace(row.trace)).id == now.function;
    });
    m_table->setCurrentIndex(m_sorted->mapFromSource(m_model->index(int(found - rows.begin()), 0)));
}

void OpsView::choose(const QModelIndex& index) {
    if (m_updating || !index.isValid())
        return;
    const QScopedValueRollback updating(m_updating, true);
    const OpRow row = m_model->table().rows[m_sorted->mapToSource(index).row()];
    if (row.trace && !row.type.empty())
        m_bench.selection().selectNode(row.trace, qs(row.tracedNode), placeOf(row));
    else
        m_bench.selection().selectLine(placeOf(row));
}

void installOps(Workbench& bench) {
    bench.addView({"ops", QObject::tr("Ops"), new OpsView(bench), Area::Page, 340});
}

} // namespace tfscope::views
