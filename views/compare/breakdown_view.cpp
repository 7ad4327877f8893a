#include "compare/breakdown_view.h"

#include "charts/chart_widget.h"
#include "common/text.h"
#include "common/widgets.h"
#include "common/workbench.h"
#include "report/charts/timing_charts.h"
#include "report/timing_tables.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

namespace tfscope::views {
namespace {

constexpr size_t entriesListed = 500;
constexpr int firstNumberColumn = 3;
constexpr int fileRole = Qt::UserRole;
constexpr int lineRole = Qt::UserRole + 1;

} // namespace

BreakdownView::BreakdownView(Workbench& bench)
    : m_bench(bench), m_chart(new ChartWidget), m_caption(plainLabel({}, TextStyle::Muted)), m_table(new QTreeWidget) {
    auto* summary = new QWidget;
    auto* layout = new QVBoxLayout(summary);
    layout->setContentsMargins(14, 12, 14, 14);
    layout->addWidget(m_chart);
    layout->addWidget(m_caption);
    summary->setProperty("surface", "base");
    styleAsTable(m_table);
    m_table->setAccessibleName(tr("Time by function and line"));
    m_state = new EmptyState(stacked({summary, m_table}), "timeline");
    stacked({m_state}, this);

    m_chart->setDrawing([this](double width) { return report::breakdownChart(m_breakdown, width); });
    connect(m_chart, &ChartWidget::itemClicked, this, [this](int item) {
        const auto activity = static_cast<analysis::Activity>(item);
        m_filter = item < 0 || m_filter == activity ? std::nullopt : std::optional(activity);
        fillTable();
    });
    connect(m_table, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (item && item->data(0, lineRole).toInt() > 0)
            m_bench.selection().selectLine({item->data(0, fileRole).toString(), item->data(0, lineRole).toInt()});
    });
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        m_filter.reset();
    });
    connect(&bench.document(), &Document::changed, this, &BreakdownView::reload);
    connect(&m_job, &Job::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("The session cannot be read"), message); });
    reload();
}

void BreakdownView::reload() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (!snapshot)
        return m_state->showMessage(tr("Where the time went"),
                                    tr("Run a script to see its time by activity, function and line."));
    m_job.refresh([snapshot](const Cancelled&) { return analysis::breakDown(*snapshot.session, snapshot.run->id); },
                  [this](analysis::Breakdown breakdown) {
                      m_breakdown = std::move(breakdown);
                      m_chart->redraw();
                      fillTable();
                      m_state->showContent();
                  });
}

void BreakdownView::fillTable() {
    const session::Run& run = m_bench.document().run();
    analysis::Breakdown listed = m_breakdown;
    std::erase_if(listed.entries,
                  [this](const analysis::BreakdownEntry& entry) { return m_filter && entry.activity != m_filter; });
    m_caption->setText(tr("%1 in all, on %2. %3%4")
                           .arg(durationText(m_breakdown.wallNs), qs(run.label()),
                                m_filter ? tr("Click the bar again to list everything. ") : QString(),
                                qs(report::breakdownCaveat(m_breakdown))));

    const report::TextRows rows = report::breakdownRows(run, listed, entriesListed);
    const QSignalBlocker blocker(m_table);
    m_table->clear();
    m_table->setColumnCount(int(rows[0].size()));
    for (size_t row = 0; row < rows.size(); ++row) {
        QTreeWidgetItem* item = row == 0 ? m_table->headerItem() : new QTreeWidgetItem(m_table);
        for (int column = 0; column < m_table->columnCount(); ++column) {
            item->setText(column, qs(rows[row][column]));
            item->setTextAlignment(column,
                                   Qt::AlignVCenter | (column < firstNumberColumn ? Qt::AlignLeft : Qt::AlignRight));
        }
        if (row > 0) {
            item->setData(0, fileRole, qs(listed.entries[row - 1].file));
            item->setData(0, lineRole, listed.entries[row - 1].line);
        }
    }
    m_table->header()->setStretchLastSection(false);
    m_table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->header()->setSectionResizeMode(firstNumberColumn - 1, QHeaderView::Stretch);
}

} // namespace tfscope::views
