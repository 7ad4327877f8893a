#include "window/status_bar.h"

#include "analysis/diagnosis.h"
#include "common/text.h"
#include "session/counters.h"
#include "study/study_source.h"
#include "support/format.h"

#include <QComboBox>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>

namespace tfscope::gui {

StatusBar::StatusBar(views::Workbench& bench)
    : m_bench(bench), m_summary(views::elidedLabel(views::TextStyle::Muted)), m_runs(new QComboBox),
      m_progress(new QProgressBar) {
    setSizeGripEnabled(false);
    m_summary->setObjectName("runSummary");
    m_summary->setContentsMargins(8, 2, 0, 2);
    m_runs->setAccessibleName(tr("The run that is shown"));
    m_runs->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_progress->setRange(0, 0);
    m_progress->setFixedWidth(90);
    m_progress->setTextVisible(false);
    addWidget(m_summary, 1);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_runs);
    m_progress->hide();

    connect(m_runs, &QComboBox::activated, this,
            [this] { m_bench.document().showRun(m_runs->currentData().toLongLong()); });
    connect(&bench.document(), &views::Document::changed, this, &StatusBar::refresh);
    connect(&views::StudySource::of(bench), &views::StudySource::changed, this, &StatusBar::refresh);
    connect(&bench, &views::Workbench::scriptChanged, this, &StatusBar::refresh);
    connect(&bench.runner(), &views::Runner::started, this, [this] {
        clearMessage();
        refresh();
    });
    connect(&bench.runner(), &views::Runner::finished, this, &StatusBar::refresh);
    connect(&bench, &views::Workbench::statusRaised, this, [this](const QString& text) { showMessage(text, 4000); });

    // Work that is over in a moment would only make the bar flicker.
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this] {
        const bool running = m_bench.runner().running() && !m_bench.document().run().paused;
        m_busyTicks = running || views::Busy::any() ? m_busyTicks + 1 : 0;
        m_progress->setVisible(m_busyTicks > 2);
    });
    timer->start(100);
    refresh();
}

QString StatusBar::summary() const {
    const views::Snapshot& snapshot = m_bench.document().snapshot();
    if (!snapshot && m_bench.runner().running())
        return tr("Starting…");
    if (!snapshot)
        return m_bench.script().isEmpty() ? QString() : tr("Not run yet. Press Ctrl+R to run it.");

    const session::Run& run = *snapshot.run;
    const analysis::Diagnosis& diagnosis = *snapshot.diagnosis;
    QStringList parts;
    if (m_bench.recording())
        parts << (run.paused ? tr("Paused") : tr("Running"));
    else if (!run.complete())
        parts << tr("Incomplete");
    if (!run.backend.empty())
        parts << views::qs(run.label());
    if (const analysis::FunctionSteps* step = report::mainStep(views::StudySource::of(m_bench).result()->study))
        parts << tr("%1 a %2").arg(views::durationText(step->steady.median),
                                   views::qs(report::stepNoun(run, *step, false)));
    else
        parts << views::durationText(double(run.durationNs));
    parts << views::countText(diagnosis.callCount(), "call") << views::countText(diagnosis.traceCount(), "trace");
    if (snapshot.live())
        return parts.join(" · ");
    parts << views::qs(report::problemTally(diagnosis));
    const qsizetype before = parts.size();
    if (!diagnosis.notSeen.empty())
        parts << tr("%1 not seen").arg(views::countText(std::ssize(diagnosis.notSeen), "thing"));
    for (const auto& [name, count] : run.counters) {
        if (count > 0)
            parts << views::qs(session::describeCounter(name, count));
    }
    if (parts.size() == before && run.complete() && !run.error)
        parts << tr("everything was seen");
    return parts.join(" · ");
}

void StatusBar::refresh() {
    const views::Snapshot& snapshot = m_bench.document().snapshot();
    m_summary->setText(summary());
    m_summary->setToolTip(views::plainTooltip(m_summary->text()));
    if (m_runs->count() != int(snapshot.runs.size())) {
        m_runs->clear();
        for (const session::RunInfo& run : snapshot.runs)
            m_runs->addItem(run.mode == "eager" ? tr("Eager run")
                            : run.mode == "xla" ? tr("XLA run")
                                                : tr("Graph run"),
                            qlonglong(run.id));
    }
    m_runs->setCurrentIndex(m_runs->findData(qlonglong(snapshot.run->id)));
    m_runs->setVisible(m_runs->count() > 1);
}

} // namespace tfscope::gui
