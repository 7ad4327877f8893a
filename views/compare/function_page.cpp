#include "compare/function_page.h"

#include "common/text.h"
#include "common/theme.h"
#include "compare/call_pair_widget.h"
#include "report/charts/timing_charts.h"
#include "report/timing_tables.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace tfscope::views {
namespace {

/// A sentence on a tinted ground, with a bar of its colour.
class Callout : public QWidget {
public:
    Callout(const QString& text, TextStyle style, Colour ink) : m_ink(ink) {
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins(15, 9, 12, 9);
        layout->addWidget(plainLabel(text, style));
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        const QColor colour = theme::colour(m_ink);
        painter.fillRect(rect(), theme::tint(colour, 0.11));
        painter.fillRect(0, 0, 4, height(), colour);
    }

private:
    Colour m_ink;
};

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
    : m_pair(new CallPairWidget(this)), m_tileGrid(new QGridLayout) {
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

    auto* verdict = new Callout(qs(function.sentence), TextStyle::Heading, report::inkOf(function.verdict));
    verdict->setObjectName("verdict");
    layout->addWidget(verdict);
    if (function.xla && function.xla->refusal && function.xla->refusal->line) {
        const analysis::XlaRefusal& refusal = *function.xla->refusal;
        auto* button = new QPushButton(tr("Show %1").arg(plainTitle(qs(refusal.place))));
        button->setObjectName("refusedLine");
        connect(button, &QPushButton::clicked, this,
                [this, file = qs(refusal.file), line = refusal.line] { emit lineChosen(file, line); });
        layout->addWidget(button, 0, Qt::AlignLeft);
    }
    QStringList remarks;
    for (const std::string& remark : report::remarksOn(function)) {
        if (remark.starts_with("Warning"))
            layout->addWidget(new Callout(qs(remark), TextStyle::Normal, Colour::Error));
        else
            remarks << qs(remark);
    }
    for (const std::string& remark : report::remarksOn(*comparison))
        layout->addWidget(new Callout(qs(remark), TextStyle::Normal, Colour::Warning));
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
    if (function.graph.timedCall && function.eager.timedCall)
        layout->addWidget(columnOf({plainLabel(tr("One call in each mode"), TextStyle::Heading), m_pair,
                                    plainLabel(tr("Timing the ops slows both calls down. Click an op to see its match; "
                                                  "Ctrl+wheel or W and S zoom, A and D pan, F fits."),
                                               TextStyle::Muted)},
                                   6));
    else
        m_pair->hide();
    if (const std::vector<report::TextRows> tables = report::detailTables(function); !tables.empty())
        addRow(columnOf({tableOf(tables[0])}, 0),
               tables.size() > 2 ? columnOf({tableOf(tables[1]), tableOf(tables[2])}, 12) : new QWidget);
    if (!remarks.isEmpty())
        layout->addWidget(plainLabel(remarks.join('\n')));
    if (comparison->embedded) {
        auto* button = new QPushButton(tr("Compare on TensorFlow"));
        connect(button, &QPushButton::clicked, this, &FunctionPage::tensorFlowWanted);
        layout->addWidget(plainLabel(qs(report::embeddedCaveat), TextStyle::Muted));
        layout->addWidget(button, 0, Qt::AlignLeft);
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
