#include "findings/findings_view.h"

#include "analysis/fixes/fix.h"
#include "common/source_marks.h"
#include "common/text.h"
#include "common/widgets.h"
#include "findings/findings_model.h"
#include "fixes/code_html.h"
#include "fixes/fix_dialog.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTextBrowser>
#include <QTreeView>

namespace tfscope::views {
namespace {

using analysis::Finding;

constexpr int findingMarkPriority = 50;

QString findingHtml(const session::Run& run, const Finding& finding) {
    const QString paragraph = "<p style='margin: 0 0 6px 0'>%1</p>";
    QString html = paragraph.arg(codeHtml(finding.message)) +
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
      m_notSeen(new QLabel), m_tryButton(new QPushButton(theme::icon("fix"), tr("Try the fix…"))) {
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
    m_details->document()->setDocumentMargin(10);

    auto* side = new QWidget;
    side->setBackgroundRole(QPalette::Base);
    side->setAutoFillBackground(true);
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(0, 10, 10, 0);
    buttons->addWidget(m_tryButton, 0, Qt::AlignTop);
    auto* layout = new QHBoxLayout(side);
    layout->setContentsMargins({});
    layout->addWidget(m_details, 1);
    layout->addLayout(buttons);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_table);
    splitter->addWidget(side);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({3800, 6200});
    m_state = new EmptyState(splitter, "check");
    m_notSeen->setObjectName("notSeen");
    m_notSeen->setTextFormat(Qt::RichText);
    m_notSeen->setWordWrap(true);
    m_notSeen->setMargin(8);
    stacked({m_notSeen, m_state}, this);

    connect(m_table, &QTreeView::clicked, this, [this](const QModelIndex& index) { choose(index.row()); });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!m_updating && index.isValid())
            choose(index.row());
    });
    connect(m_details, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        const Finding& finding = m_bench.document().snapshot().diagnosis->findings.at(m_shown);
        m_bench.selection().selectLine(placeOf(finding.related.at(link.fragment().toUInt())));
    });
    connect(m_tryButton, &QPushButton::clicked, this,
            [this] { FixDialog::open(m_bench, this, m_fixOfFinding.at(m_shown)); });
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
                         .arg(theme::colour(Colour::Warning).name(), tr("Not seen:"), codeHtml(gap.message));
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
                             choose(index);
                             m_bench.showView("findings");
                         }});
    }
    m_bench.marks().setMarks("findings", std::move(marks));
}

void FindingsView::choose(int index) {
    const Finding& finding = m_bench.document().snapshot().diagnosis->findings.at(index);
    m_bench.selection().set({.focus = Selected::Focus::Finding,
                             .function = finding.function,
                             .trace = finding.trace,
                             .place = placeOf(finding),
                             .range = m_bench.selection().current().range,
                             .finding = index});
}

void FindingsView::chooseGravest() {
    const auto& diagnosis = m_bench.document().snapshot().diagnosis;
    if (diagnosis && !diagnosis->findings.empty() && diagnosis->findings.front().severity != analysis::Severity::Note) {
        choose(0);
        m_bench.showView("findings");
    } else if (diagnosis && !diagnosis->notSeen.empty()) {
        m_bench.showView("findings");
    }
}

void FindingsView::showFinding(int index) {
    if (index >= m_model->rowCount())
        return;
    const Snapshot& snapshot = m_bench.document().snapshot();
    const QScopedValueRollback updating(m_updating, true);
    m_shown = index;
    m_table->setCurrentIndex(m_model->index(index, 0));
    m_tryButton->setVisible(m_fixOfFinding.contains(index));
    if (const QString html = findingHtml(*snapshot.run, snapshot.diagnosis->findings[index]); html != m_html)
        m_details->setHtml(m_html = html);
}

void installFindings(Workbench& bench) {
    bench.addView({"findings", QObject::tr("Findings"), new FindingsView(bench), Area::Bottom, 10});
}

} // namespace tfscope::views
