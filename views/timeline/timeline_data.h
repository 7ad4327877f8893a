#pragma once

#include "analysis/memory/usage.h"

#include <QString>

#include <set>

namespace tfscope::views {

using session::Id;

/// One horizontal band of the timeline.
struct Lane {
    enum class Kind {
        Sampling, ///< Where op timing was on.
        Memory,
        Calls,
        Stages, ///< What the calls above were doing, and the phases between calls.
        Tracing,
        Ops,
        Gpu,
    };

    Kind kind = Kind::Calls;
    Id track = 0;
    QString title;
    QString thread;  ///< Set on the first lane of each Python thread, when there are several.
    QString process; ///< Likewise for each process.

    int headings() const { return !thread.isEmpty() + !process.isEmpty(); }
};

/// A block's rows: one of the three is filled.
struct BlockRows {
    std::vector<session::Call> calls;
    std::vector<session::Op> ops;
    std::vector<session::Phase> phases;
};

/// A run's lanes and its index of blocks. Rows are read on demand, and only the latest are kept. Thread-safe.
class TimelineData {
public:
    enum class Lanes { All, OnlyWork };

    /// Shares the rows that `earlier`, an older state of the same session, has read.
    TimelineData(std::shared_ptr<const session::Session> session, std::shared_ptr<const session::Run> run,
                 const TimelineData* earlier = nullptr, Lanes lanes = Lanes::All);

    const session::Session& session() const { return *m_session; }
    const session::Run& run() const { return *m_run; }
    const std::vector<session::SpanBlock>& blocks() const { return m_blocks; }
    const std::vector<Lane>& lanes() const { return m_lanes; }
    /// -1 if there is none. The ops of a GPU stream are found as `Ops` too.
    int laneOf(Lane::Kind kind, Id track) const;

    const analysis::MemoryUse& memory() const { return m_memory; }
    int64_t endNs() const { return m_endNs; }
    /// From the first call, trace or op to the last: the run without its start-up.
    session::TimeRange activity() const { return m_activity; }
    /// When the session stopped taking ops, if it did.
    std::optional<int64_t> opsDroppedFromNs() const { return m_opsDroppedFromNs; }
    int64_t endOf(const session::Trace& trace) const { return trace.finished ? trace.endNs : m_endNs; }

    std::shared_ptr<const BlockRows> rows(const session::SpanBlock& block) const;

private:
    struct Cache;

    using KindsByTrack = std::map<Id, std::set<Lane::Kind>>;

    KindsByTrack findTracks();
    void addLane(Lane::Kind kind, Id track, const QString& title);
    void addLanesOfProcess(const KindsByTrack& tracks);
    void makeLanes(Lanes lanes);

    std::shared_ptr<const session::Session> m_session;
    std::shared_ptr<const session::Run> m_run;
    std::vector<session::SpanBlock> m_blocks;
    analysis::MemoryUse m_memory;
    std::vector<Lane> m_lanes;
    std::map<std::pair<Lane::Kind, Id>, int> m_laneIndex;
    int64_t m_endNs = 0;
    session::TimeRange m_activity;
    std::optional<int64_t> m_opsDroppedFromNs;
    std::shared_ptr<Cache> m_cache;
};

} // namespace tfscope::views
