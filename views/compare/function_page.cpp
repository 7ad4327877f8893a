#include "compare/function_page.h"

#include "charts/chart_widget.h"
#include "common/text.h"
#include "report/charts/timing_charts.h"
#include "report/timing_tables.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLabel>

namespace tfscope::views {
namespace {

QWidget* columnOf(std::initializer_list<QWidget*> widgets, int spacing) {
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets)
        layout->addWidget(widget);
    layout->addStretch();
    return column;
}

QWidget* tableOf(const report::TextRows& rows) {
    auto* table = new QWidget;
    auto* grid = new QGridLayout(table);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(18);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(0, 1);
    for (size_t row = 0; row < rows.size(); ++row) {
        for (size_t column = 0; column < rows[row].size(); ++column) {
            QLabel* cell = plainLabel(qs(rows[row][column]), row == 0      ? TextStyle::Heading
                                                             : column == 0 ? TextStyle::Muted
                                                                           : TextStyle::Normal);
            cell->setWordWrap(false);
            grid->addWidget(cell, int(row), int(column), column == 0 ? Qt::AlignLeft : Qt::AlignRight);
        }
    }
    return table;
}

QWidget* figureOf(const QString& title, std::function<report::Chart(double)> drawing) {
    auto* chart = new ChartWidget;
    chart->setDrawing(std::move(drawing));
    return columnOf({plainLabel(title, TextStyle::Heading), chart}, 6);
}

} // namespace

FunctionPage::FunctionPage(const std::shared_ptr<const analysis::Comparison>& comparison, size_t index)
    : m_tileGrid(new QGridLayout) {
    const analysis::FunctionComparison& function = comparison->functions.at(index);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 12, 16, 16);
    layout->setSpacing(12);
    const auto addRow = [&](QWidget* left, QWidget* right) {
        m_rows << new QBoxLayout(QBoxLayout::LeftToRight);
        m_rows.back()->setSpacing(24);
        m_rows.back()->addWidget(left, 1);
        m_rows.back()->addWidget(right, 1);
        layout->addLayout(m_rows.back());
    };

    for (const report::Tile& tile : report::headlineFigures(function))
        m_tiles << columnOf(
            {plainLabel(qs(tile.value), TextStyle::Title), plainLabel(qs(tile.label), TextStyle::Muted)}, 0);
    layout->addLayout(m_tileGrid);
    if (!comparison->peakBytes.empty())
        layout->addWidget(plainLabel(qs(comparison->memoryText()), TextStyle::Muted));

    if (function.leading().enoughSamples)
        addRow(figureOf(tr("Time of a call"),
                        [comparison, &function](double width) { return report::distributionChart(function, width); }),
               figureOf(tr("Total time"),
                        [comparison, &function](double width) { return report::cumulativeChart(function, width); }));
    if (const std::vector<report::TextRows> tables = report::detailTables(function); !tables.empty())
        addRow(columnOf({tableOf(tables[0])}, 0),
               tables.size() > 2 ? columnOf({tableOf(tables[1]), tableOf(tables[2])}, 12) : new QWidget);
    for (const std::string& remark : report::remarksOn(function)) {
        if (!remark.starts_with("Warning"))
            layout->addWidget(plainLabel(qs(remark)));
    }
    layout->addStretch();
    // The layout's own minimum would keep the page too wide ever to learn that it should go to one column.
    setMinimumWidth(280);
    arrange();
}

void FunctionPage::resizeEvent(QResizeEvent*) {
    arrange();
}

void FunctionPage::arrange() {
    for (QBoxLayout* row : m_rows)
        row->setDirection(width() >= 620 ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    const int columns = width() < 520 ? 2 : m_tiles.size() > 4 ? 3 : 4;
    for (int index = 0; index < m_tiles.size(); ++index) {
        m_tileGrid->removeWidget(m_tiles[index]);
        m_tileGrid->addWidget(m_tiles[index], index / columns, index % columns);
    }
}

} // namespace tfscope::views
