#include "profile/study_source.h"

namespace tfscope::views {

StudySource::StudySource(Workbench& bench) : QObject(&bench), m_bench(bench) {
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        m_failure.clear();
        m_result = std::make_shared<Result>();
        emit changed();
    });
    connect(&bench.document(), &Document::changed, this, [this] {
        // A study reads every call, which would take the processor from the script that is being timed.
        m_isOutdated = m_bench.document().snapshot() && !m_bench.document().snapshot().live();
        emit changed();
        emit outdated();
    });
    connect(&m_job, &Job::failed, this, [this](const QString& why) {
        m_failure = why;
        emit changed();
    });
}

void StudySource::request() {
    if (!std::exchange(m_isOutdated, false))
        return;
    m_job.start(
        [snapshot = m_bench.document().snapshot()](const Cancelled&) {
            const analysis::Breakdown breakdown = analysis::breakDown(*snapshot.session, snapshot.run->id);
            return std::make_shared<const Result>(
                Result{snapshot, {*snapshot.session, *snapshot.run, breakdown}, {*snapshot.session, *snapshot.run}});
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
           : snapshot.live()     ? tr("This fills in when the run has ended.")
           : !m_result->snapshot ? tr("Reading the session…")
                                 : QString();
}

StudyView::StudyView(Workbench& bench, StudySource& source) : m_bench(bench), m_source(source) {
    connect(&source, &StudySource::changed, this, [this] { refresh(); });
    connect(&source, &StudySource::outdated, this, [this] {
        if (!visibleRegion().isEmpty())
            m_source.request();
    });
}

void StudyView::paintEvent(QPaintEvent*) {
    m_source.request();
}

} // namespace tfscope::views
