#pragma once

#include "common/job.h"
#include "session/session.h"

class QTimer;

namespace tfscope::analysis {
struct Diagnosis;
class OpSites;
} // namespace tfscope::analysis

namespace tfscope::views {

/// One moment of a session. Immutable and cheap to copy, so background jobs capture it by value.
struct Snapshot {
    std::shared_ptr<const session::Session> session; ///< Null when none is open; so are `diagnosis` and `opSites`.
    std::vector<session::RunInfo> runs;
    std::shared_ptr<const session::Run> run = std::make_shared<session::Run>(); ///< The one shown. Never null.
    std::shared_ptr<const analysis::Diagnosis> diagnosis;
    std::shared_ptr<const analysis::OpSites> opSites; ///< Has read all that `run` needs, so the UI thread may ask.
    int64_t revision = 0;

    explicit operator bool() const { return session != nullptr; }
    /// Whether the run is still being recorded.
    bool live() const { return session && run->ending == session::Ending::Running; }
};

/// The latest state of a run, which reuses what `snapshot` has of it. It reads the session, so call it in a Job.
Snapshot readSnapshot(Snapshot snapshot, session::Id run);

/// The session that the window shows. It is read off the UI thread, and read again for as long as it grows.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    const Snapshot& snapshot() const { return m_snapshot; }
    const session::Run& run() const { return *m_snapshot.run; }
    const QString& path() const { return m_path; }

    void open(const QString& path);
    /// Shows a session that a recorder is about to write, from when the file appears until `stopFollowing`.
    void follow(const QString& path);
    void stopFollowing();
    void close();
    /// Shows a run that has ended, and that was read elsewhere.
    void adopt(Snapshot snapshot);
    /// A comparison holds two or three runs.
    void showRun(session::Id run);

signals:
    /// Ids from earlier snapshots are void: another session or run is shown, or none. `changed` follows.
    void reset();
    /// There is a new snapshot. During a run this comes a few times a second.
    void changed();
    /// After `changed`, once for each session: it was opened whole, or its recording has ended.
    void loaded();
    void failed(const QString& message);

private:
    void poll();
    void accept(Snapshot snapshot, bool following);

    Snapshot m_snapshot;
    QString m_path;
    session::Id m_wantedRun = 1;
    bool m_following = false;
    bool m_announced = false;
    QTimer* m_timer;
    Job m_job;
};

} // namespace tfscope::views
