#include "fixes/diff_panel.h"

#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "report/diff_report.h"
#include "session/session.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTabWidget>
#include <QTextBlock>
#include <QTreeWidget>

namespace tfscope::views {
namespace {

QTreeWidget* makeDiffTable(const QString& name) {
    auto* table = new QTreeWidget;
    styleAsTable(table);
    table->setAccessibleName(name);
    table->setStyleSheet("QTreeView::item { padding-right: 18px; }");
    table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    return table;
}

QPlainTextEdit* makeOutputPane(const QString& name) {
    auto* pane = new QPlainTextEdit;
    pane->setAccessibleName(name);
    pane->setReadOnly(true);
    pane->setFont(theme::monospace());
    pane->setLineWrapMode(QPlainTextEdit::NoWrap);
    pane->setPlaceholderText(QObject::tr("No output"));
    return pane;
}

void showOutput(QPlainTextEdit* pane, const std::string& text,
                const std::optional<analysis::OutputDifference>& difference) {
    pane->setPlainText(qs(text));
    QList<QTextEdit::ExtraSelection> marks;
    if (const QTextBlock line = pane->document()->findBlockByNumber(difference ? difference->line - 1 : -1);
        line.isValid()) {
        QTextEdit::ExtraSelection& mark = marks.emplace_back();
        mark.cursor = QTextCursor(line);
        mark.format.setBackground(theme::tint(Colour::Warning, 0.25));
        mark.format.setProperty(QTextFormat::FullWidthSelection, true);
        pane->setTextCursor(mark.cursor);
    }
    pane->setExtraSelections(marks);
}

void addFindingRows(QTreeWidget* table, const QString& fate, const QIcon& icon, const session::Run& run,
                    const std::vector<analysis::Finding>& findings) {
    for (const analysis::Finding& finding : findings) {
        const QString message = qs(finding.message).remove('`');
        auto* row = new QTreeWidgetItem(
            table, {fate, qs(finding.kind->title), qs(run.place(finding.file, finding.line)), message});
        row->setIcon(0, icon);
        row->setToolTip(3, plainTooltip(message));
    }
}

} // namespace

DiffPanel::DiffPanel()
    : m_summary(plainLabel({}, TextStyle::Heading)), m_verdict(plainLabel({})),
      m_sides(plainLabel({}, TextStyle::Muted)), m_functions(makeDiffTable(tr("Functions before and after"))),
      m_findings(makeDiffTable(tr("Findings before and after"))), m_outputBefore(makeOutputPane(tr("Output before"))),
      m_outputAfter(makeOutputPane(tr("Output after"))) {
    m_summary->setObjectName("summary");
    m_summary->setContentsMargins(8, 8, 8, 2);
    m_verdict->setObjectName("verdict");
    m_verdict->setContentsMargins(8, 0, 8, 2);
    m_sides->setContentsMargins(8, 0, 8, 8);
    m_findings->setHeaderLabels({tr("Now"), tr("Finding"), tr("Where"), tr("Message")});
    auto* outputs = new QWidget;
    auto* grid = new QGridLayout(outputs);
    grid->setContentsMargins(6, 6, 6, 6);
    grid->addWidget(plainLabel(tr("Before"), TextStyle::Muted), 0, 0);
    grid->addWidget(plainLabel(tr("After"), TextStyle::Muted), 0, 1);
    grid->addWidget(m_outputBefore, 1, 0);
    grid->addWidget(m_outputAfter, 1, 1);
    auto* tabs = new QTabWidget;
    tabs->addTab(m_functions, tr("Functions"));
    tabs->addTab(m_findings, tr("Findings"));
    tabs->addTab(outputs, tr("Output"));
    m_state = new EmptyState(stacked({m_summary, m_verdict, m_sides, tabs}), "compare");
    stacked({m_state}, this);
    connect(&m_job, &Job::failed, this,
            [this](const QString& why) { showMessage(tr("Cannot compare the sessions"), why); });
}

void DiffPanel::showMessage(const QString& title, const QString& detail) {
    m_job.cancel();
    m_state->showMessage(title, detail);
}

void DiffPanel::compare(const QString& beforePath, const QString& afterPath, const Verdict& verdict) {
    showMessage(tr("Comparing"), {});
    m_job.start(
        [before = beforePath.toStdString(), after = afterPath.toStdString(), verdict](const Cancelled&) {
            analysis::SessionDiff diff = analysis::diffSessions(session::Session(before), session::Session(after));
            if (verdict.rejects)
                diff.resolved.clear();
            return diff;
        },
        [this, verdict](const analysis::SessionDiff& diff) { show(diff, verdict); });
}

void DiffPanel::show(const analysis::SessionDiff& diff, const Verdict& verdict) {
    const session::Run& before = *diff.before.run;
    const session::Run& after = *diff.after.run;
    m_summary->setText(verdict.rejects ? tr("Do not use this fix") : qs(diff.summary()));
    m_verdict->setText(QString(verdict.text).remove('`'));
    m_verdict->setVisible(!verdict.text.isEmpty());
    m_sides->setText(diff.timesComparable()
                         ? tr("Both ran on %1. The runs took %2 and %3. %4")
                               .arg(qs(after.label()), durationText(before.durationNs), durationText(after.durationNs),
                                    qs(after.outcome()))
                         : tr("One ran on %1 and the other on %2, so their times cannot be compared.")
                               .arg(qs(before.label()), qs(after.label())));
    m_functions->clear();
    bool isHeading = true;
    for (const std::vector<std::string>& row : report::diffTable(diff)) {
        QStringList cells;
        for (const std::string& cell : row)
            cells << qs(cell);
        if (std::exchange(isHeading, false))
            m_functions->setHeaderLabels(cells);
        else
            m_functions->addTopLevelItem(new QTreeWidgetItem(cells));
    }
    m_findings->clear();
    addFindingRows(m_findings, tr("New"), theme::icon("error", Colour::Error), after, diff.introduced);
    addFindingRows(m_findings, tr("Still there"), theme::icon("warning", Colour::Warning), after, diff.remaining);
    addFindingRows(m_findings, tr("Resolved"), theme::icon("check", Colour::Success), before, diff.resolved);
    showOutput(m_outputBefore, diff.outputBefore, diff.firstOutputDifference);
    showOutput(m_outputAfter, diff.outputAfter, diff.firstOutputDifference);
    m_state->showContent();
}

} // namespace tfscope::views
