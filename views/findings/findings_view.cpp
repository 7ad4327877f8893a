#include "findings/findings_view.h"

#include "analysis/fixes/fix.h"
#include "analysis/source_text.h"
#include "common/source_marks.h"
#include "common/text.h"
#include "common/widgets.h"
#include "findings/findings_model.h"
#include "fixes/fix_dialog.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QTextBrowser>
#include <QTreeView>

namespace tfscope::views {
namespace {

using analysis::Finding;

constexpr int findingMarkPriority = 50;

/// The finding's line, whole: the pane of source beside the page may be too narrow for it.
QString excerptHtml(const session::Run& run, const Finding& finding) {
    constexpr int longest = 400;
    const QString line = qs(analysis::trimmed(analysis::sourceLine(run, finding.file, finding.line))).left(longest);
    if (line.isEmpty())
        return {};
    return QString(
               "<table width=100% cellpadding=8 style='margin: 4px 0 10px 0' bgcolor=%1><tr><td style='font-family: "
               "\"%2\"; white-space: pre-wrap'><span style='color: %3'>%4</span>  %5</td></tr></table>")
        .arg(theme::colour(Colour::Raised).name(), theme::monospace().family(), theme::colour(Colour::Muted).name(),
             QString::number(finding.line), line.toHtmlEscaped());
}

QString findingHtml(const session::Run& run, const Finding& finding) {
    const QString paragraph = "<p style='margin: 0 0 6px 0'>%1</p>";
    QString html = "<p style='margin: 0 0 8px 0; font-size: large; font-weight: 600'>" + qs(finding.kind->title) +
                   "</p>" + paragraph.arg(codeHtml(finding.message)) + excerptHtml(run, finding) +
                   paragraph.arg("<b>" + QObject::tr("Fix:") + "</b> " + codeHtml(finding.fix));
    for (size_t index = 0; index < finding.related.size(); ++index) {
        const analysis::RelatedPlace& place = finding.related[index];
        html += paragraph.arg(QString("<a href='#%1' style='color: %2'>%3</a> %4")
                                  .arg(QString::number(index), theme::colour(Colour::Accent).name(),
                                       qs(run.place(place.file, place.line)).toHtmlEscaped(), codeHtml(place.text)));
    }
    return html +
           QString("<p style='margin: 0; color: %1'>%2</p>")
               .arg(theme::colour(Colour::Muted).name(), codeHtml("If it is meant, put `# tfscope: ignore[" +
                                                                  std::string(finding.kind->name) + "]` on the line."));
}

} // namespace

FindingsView::FindingsView(Workbench& bench)
    : m_bench(bench), m_model(new FindingsModel(this)), m_table(new QTreeView), m_details(new QTextBrowser),
      m_notSeen(new QLabel), m_tryButton(new QPushButton(theme::icon("fix", Colour::OnAccent), tr("Try the fix…"))),
      m_retracesButton(new QPushButton(tr("Show in Retraces"))), m_graphButton(new QPushButton(tr("Show in Graph"))) {
    styleAsTable(m_table);
    m_table->setAccessibleName(tr("Findings"));
    m_table->setModel(m_model);
    m_table->setIconSize({14, 14});
    m_table->header()->setStretchLastSection(false);
    m_table->header()->setMinimumSectionSize(fontMetrics().horizontalAdvance("wrong result") + 24);
    m_table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->header()->setSectionResizeMode(FindingsModel::Where, QHeaderView::Stretch);
    m_details->setAccessibleName(tr("The finding and its fix"));
    m_details->setOpenLinks(false);
    m_details->setFrameShape(QFrame::NoFrame);
    m_details->document()->setDocumentMargin(16);

    auto* side = new QWidget;
    side->setProperty("surface", "below");
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(0, 14, 14, 0);
    for (QPushButton* button : {m_tryButton, m_retracesButton, m_graphButton})
        buttons->addWidget(button);
    buttons->addStretch();
    m_tryButton->setProperty("primary", true);
    auto* layout = new QHBoxLayout(side);
    layout->setContentsMargins(0, 1, 0, 0);
    layout->addWidget(m_details, 1);
    layout->addLayout(buttons);
    m_state = new EmptyState(stacked({m_table, side}), "check");
    m_notSeen->setObjectName("notSeen");
    m_notSeen->setTextFormat(Qt::RichText);
    m_notSeen->setWordWrap(true);
    m_notSeen->setMargin(8);
    m_state->setFocusProxy(m_table);
    stacked({m_notSeen, m_state}, this);

    connect(m_table, &QTreeView::clicked, this,
            [this](const QModelIndex& index) { m_bench.selection().selectFinding(index.row()); });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!m_updating && index.isValid())
            m_bench.selection().selectFinding(index.row());
    });
    connect(m_details, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        const Finding& finding = m_bench.document().snapshot().diagnosis->findings.at(m_shown);
        m_bench.selection().selectLine(placeOf(finding.related.at(link.fragment().toUInt())));
    });
    connect(m_tryButton, &QPushButton::clicked, this,
            [this] { FixDialog::open(m_bench, this, m_fixOfFinding.at(m_shown)); });
    for (const auto& [button, page] : {std::pair{m_retracesButton, "retraces"}, {m_graphButton, "graph"}}) {
        connect(button, &QPushButton::clicked, this, [this, name = page] {
            m_bench.selection().selectFinding(m_shown);
            m_bench.showView(name);
        });
    }
    connect(&bench.document(), &Document::reset, this, [this] { m_shown = 0; });
    connect(&bench.document(), &Document::changed, this, &FindingsView::refresh);
    // The window first selects the first graph, which stands when there is no finding.
    connect(&bench.document(), &Document::loaded, this, &FindingsView::chooseGravest, Qt::QueuedConnection);
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now) {
        if (now.finding >= 0)
            showFinding(now.finding);
    });
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        showFinding(m_shown);
        showNotSeen();
    });
    refresh();
}

void FindingsView::refresh() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    m_job.cancel();
    m_fixOfFinding.clear();
    m_model->setDiagnosis(snapshot.diagnosis);
    const int count = m_model->rowCount();
    m_bench.setBadge("findings", count ? countText(count) : QString());
    markSource();
    showNotSeen();
    if (!snapshot) {
        m_state->showMessage(tr("Nothing checked yet"), tr("Run a script to find retracing, stale values and more."));
    } else if (!count) {
        const int64_t silenced = std::ssize(snapshot.diagnosis->ignored);
        m_state->showMessage(snapshot.live() ? tr("No findings so far") : qs(snapshot.diagnosis->tally()),
                             silenced ? tr("Comments silence %1.").arg(countText(silenced, "finding")) : QString());
    } else {
        constexpr int rowsInSight = 10;
        m_table->ensurePolished();
        m_table->setFixedHeight(m_table->header()->sizeHint().height() +
                                m_table->sizeHintForRow(0) * std::min(count, rowsInSight) + 10);
        m_state->showContent();
        showFinding(std::min(m_shown, count - 1));
    }
    if (!count || snapshot.live())
        return;
    m_job.start([snapshot](const Cancelled&) { return mechanicalFixes(*snapshot.session, *snapshot.diagnosis).fixes; },
                [this](const std::vector<analysis::Fix>& fixes) {
                    for (size_t index = 0; index < fixes.size(); ++index) {
                        if (fixes[index].finding)
                            m_fixOfFinding.emplace(*fixes[index].finding, index);
                    }
                    showFinding(m_shown);
                });
}

void FindingsView::showNotSeen() {
    QStringList lines;
    if (const Snapshot& snapshot = m_bench.document().snapshot()) {
        for (const analysis::NotSeen& gap : snapshot.diagnosis->notSeen)
            lines << QString("<b style='color: %1'>%2</b> %3")
                         .arg(theme::colour(Colour::Warning).name(), tr("Not seen:"),
                              codeHtml(inWindowTerms(qs(gap.message)).toStdString()));
    }
    m_notSeen->setText(lines.join("<br>"));
    m_notSeen->setVisible(!lines.isEmpty());
}

void FindingsView::markSource() {
    std::vector<LineMark> marks;
    for (int index = 0; index < m_model->rowCount(); ++index) {
        const Finding& finding = m_bench.document().snapshot().diagnosis->findings[index];
        marks.push_back({.place = placeOf(finding),
                         .icon = iconNameOf(finding.severity),
                         .colour = colourOf(finding.severity),
                         .note = qs(finding.kind->title).toLower(),
                         .tooltip = qs(finding.message).remove('`'),
                         .priority = findingMarkPriority - static_cast<int>(finding.severity),
                         .tintsLine = finding.severity != analysis::Severity::Note,
                         .activate = [this, index] {
                             m_bench.selection().selectFinding(index);
                             m_bench.showView("findings");
                         }});
    }
    m_bench.marks().setMarks("findings", std::move(marks));
}

void FindingsView::chooseGravest() {
    const auto& diagnosis = m_bench.document().snapshot().diagnosis;
    if (diagnosis && !diagnosis->findings.empty() && diagnosis->findings.front().severity != analysis::Severity::Note)
        m_bench.selection().selectFinding(0);
}

void FindingsView::showFinding(int index) {
    if (index >= m_model->rowCount())
        return;
    const Snapshot& snapshot = m_bench.document().snapshot();
    const QScopedValueRollback updating(m_updating, true);
    m_shown = index;
    m_table->setCurrentIndex(m_model->index(index, 0));
    const Finding& finding = snapshot.diagnosis->findings[index];
    const analysis::FunctionDiagnosis* function = snapshot.diagnosis->function(finding.function);
    m_tryButton->setVisible(m_fixOfFinding.contains(index));
    m_retracesButton->setVisible(function && std::max(function->traces.size(), function->compilations.size()) > 1);
    m_graphButton->setVisible(finding.trace != 0);
    if (const QString html = findingHtml(*snapshot.run, finding); html != m_html)
        m_details->setHtml(m_html = html);
}

void installFindings(Workbench& bench) {
    bench.addView({"findings", QObject::tr("Findings"), new FindingsView(bench), Area::Page, 10});
}

} // namespace tfscope::views
