#include "overview/overview_sheet.h"

#include "charts/chart_widget.h"
#include "common/cards.h"
#include "common/text.h"
#include "report/charts/memory_charts.h"
#include "report/charts/step_charts.h"
#include "report/charts/timing_charts.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace tfscope::views {
namespace {

using report::Overview;

QLabel* enlarged(QLabel* label, double factor) {
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * factor);
    label->setFont(font);
    return label;
}

Colour inkOfHealth(Overview::Health health) {
    return health == Overview::Health::Good   ? Colour::Success
           : health == Overview::Health::Slow ? Colour::Warning
                                              : Colour::Error;
}

} // namespace

QString titleOfPage(report::Page page) {
    return std::array{"Findings", "Functions", "Compare", "Steps",     "Layers",
                      "Input",    "Memory",    "Ops",     "Breakdown", "Console"}
        .at(size_t(page));
}

OverviewSheet::OverviewSheet(std::shared_ptr<const StudySource::Result> result, Follow follow)
    : m_result(std::move(result)), m_follow(std::move(follow)), m_layout(new QVBoxLayout(this)) {
    m_layout->setContentsMargins(20, 14, 20, 16);
    m_layout->setSpacing(12);
    addHeadline();
    addFigures();
    addProblems();
    addSplits();
    addRunAndMemory();
    m_layout->addStretch(1);
    // The layout's own minimum would keep the sheet too wide ever to learn that it should go to one column.
    setMinimumWidth(300);
}

void OverviewSheet::leadTo(QAbstractButton* button, const report::Lead& lead) {
    connect(button, &QAbstractButton::clicked, this, [this, lead] { m_follow(lead); });
}

QWidget* OverviewSheet::section(const QString& title, const report::Lead& lead, const QList<QWidget*>& widgets) {
    auto* link = new QToolButton;
    link->setText(titleOfPage(lead.page) + " ›");
    link->setProperty("link", true);
    link->setCursor(Qt::PointingHandCursor);
    leadTo(link, lead);
    auto* heading = new QHBoxLayout;
    heading->addWidget(plainLabel(title, TextStyle::Heading), 1);
    heading->addWidget(link);
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addLayout(heading);
    for (QWidget* widget : widgets)
        layout->addWidget(widget);
    layout->addStretch(1);
    return column;
}

void OverviewSheet::addRow(const QList<QWidget*>& sections) {
    if (sections.isEmpty())
        return;
    m_rows << new QBoxLayout(QBoxLayout::LeftToRight);
    m_rows.back()->setSpacing(28);
    for (QWidget* widget : sections)
        m_rows.back()->addWidget(widget, 1);
    m_layout->addLayout(m_rows.back());
}

void OverviewSheet::addHeadline() {
    const session::Run& run = *m_result->snapshot.run;
    const QString text = qs(overview().headline);
    QLabel* headline =
        enlarged(plainLabel(run.backend == "embedded" ? inWindowTerms(text) : text, TextStyle::Title), 1.25);
    headline->setObjectName("headline");
    auto* lines = new QVBoxLayout;
    lines->setSpacing(2);
    lines->addWidget(headline);
    lines->addWidget(
        plainLabel(tr("%1, on %2").arg(qs(run.shortPath(run.script)), qs(overview().label)), TextStyle::Muted));
    m_layout->addLayout(lines);
}

void OverviewSheet::addFigures() {
    auto* row = new QHBoxLayout;
    row->setSpacing(8);
    for (const Overview::Figure& figure : overview().figures) {
        auto* card = new CardButton(qs(figure.tile.value + " " + figure.tile.label));
        card->setToolTip(tr("Go to %1").arg(titleOfPage(figure.lead.page)));
        card->add(enlarged(plainLabel(qs(figure.tile.value), TextStyle::Title), 1.2));
        card->add(plainLabel(qs(figure.tile.label), TextStyle::Muted));
        leadTo(card, figure.lead);
        row->addWidget(card, std::max(13, int(figure.tile.label.size())) + 3);
    }
    m_layout->addLayout(row);

    auto* go = new QPushButton(tr("Show in %1").arg(titleOfPage(overview().nextLead.page)));
    go->setProperty("primary", true);
    go->setAutoDefault(true);
    leadTo(go, overview().nextLead);
    QLabel* next = codeLabel(tr("Next: %1").arg(inWindowTerms(qs(overview().next))));
    next->setObjectName("next");
    m_layout->addWidget(new Callout(inkOfHealth(overview().health), {next, go}));
    for (const std::string& gap : overview().notSeen)
        m_layout->addWidget(new Callout(Colour::Warning, {codeLabel(tr("Not seen: %1").arg(inWindowTerms(qs(gap))))}));
}

void OverviewSheet::addProblems() {
    QList<QWidget*> cards;
    for (const Overview::Problem& problem : overview().problems) {
        QStringList facts{qs(problem.title), qs(problem.cost.empty() ? titleOf(problem.severity) : problem.cost),
                          qs(problem.place)};
        facts.removeAll(QString(""));
        auto* card = new CardButton(facts.first());
        card->add(plainLabel(facts.join("  ·  "), TextStyle::Heading));
        card->add(codeLabel(inWindowTerms(qs(problem.message)), TextStyle::Muted));
        leadTo(card, problem.lead);
        cards << card;
    }
    if (!overview().rest.empty())
        cards << plainLabel(qs(overview().rest), TextStyle::Muted);
    if (!cards.isEmpty())
        m_layout->addWidget(section(overview().problems.empty() ? tr("Notes") : tr("Problems, by what they cost"),
                                    {report::Page::Findings}, cards));
}

void OverviewSheet::addSplits() {
    QList<QWidget*> sections;
    for (const Overview::Split* split : {&overview().step, &overview().dearest}) {
        if (split->shares.empty())
            continue;
        auto* chart = new ChartWidget;
        chart->setObjectName(split == &overview().step ? "stepSplit" : "dearest");
        chart->setDrawing([split](double width) { return report::sharesChart(split->shares, width); });
        connect(chart, &ChartWidget::itemClicked, this, [this, split](int item) {
            if (item >= 0)
                m_follow(split->leads.at(item));
        });
        const report::Lead lead = split == &overview().step
                                      ? report::Lead{report::Page::Steps, split->leads[0].function}
                                      : report::Lead{split->leads[0].page};
        sections << section(qs(split->title), lead, {chart, plainLabel(qs(split->caption), TextStyle::Muted)});
    }
    addRow(sections);
}

void OverviewSheet::addRunAndMemory() {
    auto* run = new ChartWidget;
    run->setDrawing([this](double width) { return report::breakdownChart(m_result->breakdown, width); });
    connect(run, &ChartWidget::itemClicked, this, [this] { m_follow({report::Page::Breakdown}); });
    QList<QWidget*> sections{section(tr("The whole run"), {report::Page::Breakdown}, {run})};
    if (!overview().memory.empty()) {
        auto* memory = new ChartWidget;
        memory->setDrawing(
            [this](double width) { return report::memoryChart(*m_result->snapshot.run, m_result->memory, width); });
        connect(memory, &ChartWidget::itemClicked, this, [this] { m_follow({report::Page::Memory}); });
        sections << section(tr("Memory"), {report::Page::Memory},
                            {memory, plainLabel(qs(overview().memory), TextStyle::Muted)});
    }
    addRow(sections);
}

void OverviewSheet::resizeEvent(QResizeEvent*) {
    for (QBoxLayout* row : std::as_const(m_rows))
        row->setDirection(width() >= 720 ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
}

} // namespace tfscope::views
