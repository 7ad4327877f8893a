#include "study/study_source.h"

namespace tfscope::views {

StudySource::StudySource(Workbench& bench) : QObject(&bench), m_bench(bench) {
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        m_failure.clear();
        m_result = std::make_shared<Result>();
        emit changed();
    });
    connect(&bench.document(), &Document::changed, this, &StudySource::followDocument);
    connect(&bench.document(), &Document::loaded, this, [this] {
        if (!m_result->snapshot && !m_job.running())
            followDocument();
    });
    connect(&m_job, &Job::failed, this, [this](const QString& why) {
        m_failure = why;
        emit changed();
    });
}

StudySource& StudySource::of(Workbench& bench) {
    auto* source = bench.findChild<StudySource*>({}, Qt::FindDirectChildrenOnly);
    return source ? *source : *new StudySource(bench);
}

void StudySource::followDocument() {
    constexpr int64_t fewCalls = 50'000;
    // A study reads every call, which would take the processor from the script that is being timed.
    const Snapshot& snapshot = m_bench.document().snapshot();
    m_isOutdated = snapshot && !m_bench.recording();
    emit changed();
    emit outdated();
    if (m_isOutdated && snapshot.diagnosis->callCount() <= fewCalls)
        request();
}

void StudySource::request() {
    if (!std::exchange(m_isOutdated, false))
        return;
    m_job.start(
        [snapshot = m_bench.document().snapshot()](const Cancelled&) {
            report::ReportData data = report::gatherReport(*snapshot.session, *snapshot.diagnosis);
            report::Overview overview = overviewOf(data);
            return std::make_shared<const Result>(Result{snapshot, std::move(data.steps), std::move(data.memory),
                                                         std::move(data.breakdown), std::move(data.comparison),
                                                         std::move(overview)});
        },
        [this](std::shared_ptr<const Result> result) {
            m_result = std::move(result);
            emit changed();
        });
}

QString StudySource::absence() const {
    const Snapshot& snapshot = m_bench.document().snapshot();
    return !m_failure.isEmpty()  ? m_failure
           : !snapshot           ? tr("Run a script to see where its time and memory go.")
           : m_bench.recording() ? tr("This fills in when the run has ended.")
           : !m_result->snapshot ? tr("Reading the session…")
                                 : QString();
}

StudyView::StudyView(Workbench& bench, StudySource& source) : m_bench(bench), m_source(source) {
    connect(&source, &StudySource::changed, this, [this] {
        m_isStale = !isVisible();
        if (!m_isStale)
            refresh();
    });
    connect(&source, &StudySource::outdated, this, [this] {
        if (isVisible())
            m_source.request();
    });
}

void StudyView::showEvent(QShowEvent*) {
    if (std::exchange(m_isStale, false))
        refresh();
    m_source.request();
}

} // namespace tfscope::views
