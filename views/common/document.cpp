#include "common/document.h"

#include "analysis/diagnosis.h"
#include "analysis/profile/op_sites.h"

#include <QElapsedTimer>
#include <QFileInfo>
#include <QTimer>

namespace tfscope::views {
namespace {

constexpr int shortestPollMs = 60;

} // namespace

Snapshot readSnapshot(Snapshot snapshot, session::Id run) {
    const int64_t revision = snapshot.session->revision();
    if (revision == snapshot.revision && snapshot.run->id == run)
        return snapshot;
    if (!snapshot.opSites || snapshot.run->id != run)
        snapshot.opSites = std::make_shared<analysis::OpSites>(*snapshot.session);
    snapshot.revision = revision;
    snapshot.runs = snapshot.session->runs();
    snapshot.diagnosis = std::make_shared<analysis::Diagnosis>(analysis::diagnose(*snapshot.session, run));
    snapshot.run = snapshot.diagnosis->run;
    snapshot.opSites->readGraphs(*snapshot.run);
    return snapshot;
}

Document::Document() : m_timer(new QTimer(this)) {
    m_timer->setSingleShot(true);
    connect(m_timer, &QTimer::timeout, this, &Document::poll);
    connect(&m_job, &Job::failed, this, &Document::failed);
}

void Document::open(const QString& path) {
    close();
    m_path = path;
    poll();
}

void Document::follow(const QString& path) {
    close();
    m_path = path;
    m_following = true;
    poll();
}

void Document::stopFollowing() {
    m_following = false;
    if (QFileInfo::exists(m_path))
        poll();
    else
        close();
}

void Document::close() {
    m_job.cancel();
    m_timer->stop();
    m_path.clear();
    m_wantedRun = 1;
    m_following = m_announced = false;
    m_snapshot = {};
    emit reset();
    emit changed();
}

void Document::adopt(Snapshot snapshot) {
    close();
    m_snapshot = std::move(snapshot);
    emit changed();
}

void Document::showRun(session::Id run) {
    if (!m_snapshot || run == m_wantedRun)
        return;
    m_wantedRun = run;
    poll();
}

void Document::poll() {
    m_timer->stop();
    if (m_following && !QFileInfo::exists(m_path)) {
        m_timer->start(shortestPollMs / 3);
        return;
    }
    QElapsedTimer clock;
    clock.start();
    m_job.start(
        [last = m_snapshot, path = m_path.toStdString(), run = m_wantedRun](const Cancelled&) mutable {
            if (!last.session)
                last.session = std::make_shared<session::Session>(path);
            return readSnapshot(last, run);
        },
        [this, clock, following = m_following](Snapshot snapshot) {
            const QString path = m_path;
            accept(std::move(snapshot), following);
            // Reading a large session again and again would take the processor from the script being timed.
            if (path == m_path && !m_announced && !m_job.running())
                m_timer->start(int(std::clamp<qint64>(5 * clock.elapsed(), shortestPollMs, 2000)));
        });
}

void Document::accept(Snapshot snapshot, bool following) {
    const bool otherRun = m_snapshot && snapshot.run->id != m_snapshot.run->id;
    const bool differs = snapshot.run != m_snapshot.run;
    const bool whole = !following && snapshot.runs.back().ending != session::Ending::Running;
    m_snapshot = std::move(snapshot);
    if (otherRun)
        emit reset();
    if (differs)
        emit changed();
    if (whole && !m_announced) {
        m_announced = true;
        emit loaded();
    }
}

} // namespace tfscope::views
