#include "timeline/timeline_data.h"

#include "analysis/workers/collectives.h"
#include "common/text.h"

#include <QCache>
#include <QObject>

#include <mutex>

namespace tfscope::views {

struct TimelineData::Cache {
    static constexpr int keptBlocks = 1200;

    std::mutex mutex;
    /// By block and number of rows, since the last block of a live run still grows.
    QCache<std::pair<Id, int64_t>, std::shared_ptr<const BlockRows>> blocks{keptBlocks};
};

TimelineData::TimelineData(std::shared_ptr<const session::Session> session, std::shared_ptr<const session::Run> run,
                           const TimelineData* earlier, Lanes lanes)
    : m_session(std::move(session)), m_run(std::move(run)), m_blocks(m_session->blocks(m_run->id)),
      m_memory(*m_session, *m_run),
      m_cache(earlier && earlier->m_session == m_session ? earlier->m_cache : std::make_shared<Cache>()) {
    int64_t first = std::numeric_limits<int64_t>::max();
    int64_t last = 0;
    int64_t lastOp = 0;
    m_endNs = std::max<int64_t>(m_run->durationNs, 1);
    for (const session::SpanBlock& block : m_blocks) {
        m_endNs = std::max(m_endNs, block.endNs);
        if (block.kind == session::SpanKind::Op)
            lastOp = std::max(lastOp, block.endNs);
        if (block.kind != session::SpanKind::Phase) {
            first = std::min(first, block.startNs);
            last = std::max(last, block.endNs);
        }
    }
    for (const auto& [id, trace] : m_run->traces) {
        m_endNs = std::max({m_endNs, trace.startNs, trace.endNs});
        first = std::min(first, trace.startNs);
        last = std::max(last, endOf(trace));
    }
    m_activity = first < last ? session::TimeRange{first, last} : session::TimeRange{0, m_endNs};
    if (const auto dropped = m_run->counters.find("dropped_ops");
        dropped != m_run->counters.end() && dropped->second > 0)
        m_opsDroppedFromNs = lastOp;
    makeLanes(lanes);
}

TimelineData::KindsByTrack TimelineData::findTracks() {
    using Kind = Lane::Kind;
    KindsByTrack tracks;
    // A phase of no thread, such as the import, is shown with the first that made a call.
    const auto firstCalls = std::ranges::find(m_blocks, session::SpanKind::Call, &session::SpanBlock::kind);
    for (session::SpanBlock& block : m_blocks) {
        if (block.kind == session::SpanKind::Phase && block.track == 0 && firstCalls != m_blocks.end())
            block.track = firstCalls->track;
        if (block.kind == session::SpanKind::Call)
            tracks[block.track].insert({Kind::Calls, Kind::Stages});
        else
            tracks[block.track].insert(block.kind == session::SpanKind::Op ? Kind::Ops : Kind::Stages);
    }
    for (const auto& [id, trace] : m_run->traces)
        tracks[trace.track].insert(Kind::Tracing);

    return tracks;
}

void TimelineData::addLane(Lane::Kind kind, Id track, const QString& title) {
    m_laneIndex[{kind == Lane::Kind::Gpu ? Lane::Kind::Ops : kind, track}] = int(m_lanes.size());
    m_lanes.push_back({kind, track, title});
}

void TimelineData::addLanesOfProcess(const KindsByTrack& tracks) {
    using Kind = Lane::Kind;
    const auto isPython = [&](const auto& track) {
        return track.second != std::set{Kind::Ops} || m_run->track(track.first).kind == "python";
    };
    const std::map<Kind, QString> titles{{Kind::Calls, QObject::tr("Calls")},
                                         {Kind::Stages, QObject::tr("Stages")},
                                         {Kind::Tracing, QObject::tr("Tracing")},
                                         {Kind::Ops, QObject::tr("Ops")}};
    const bool severalThreads = std::ranges::count_if(tracks, isPython) > 1;
    for (const auto& track : tracks) {
        if (!isPython(track))
            continue;
        const size_t first = m_lanes.size();
        for (const Kind kind : track.second)
            addLane(kind, track.first, titles.at(kind));
        if (severalThreads)
            m_lanes[first].thread = qs(m_run->track(track.first).name);
    }
    for (const bool gpu : {false, true}) {
        for (const auto& track : tracks) {
            if (!isPython(track) && (m_run->track(track.first).kind == "gpu") == gpu)
                addLane(gpu ? Kind::Gpu : Kind::Ops, track.first, qs(m_run->track(track.first).name));
        }
    }
}

void TimelineData::makeLanes(Lanes lanes) {
    std::map<Id, KindsByTrack> processes;
    for (const auto& track : findTracks())
        processes[m_run->track(track.first).process].insert(track);
    const bool sampled =
        std::ranges::count(m_run->phaseTotals, protocol::PhaseKind::Sampled, &session::PhaseTotal::kind) > 0;
    if (lanes == Lanes::All && (sampled || m_opsDroppedFromNs))
        addLane(Lane::Kind::Sampling, 0, QObject::tr("Op timing"));
    if (lanes == Lanes::All && !m_memory.samples.empty() && !processes.empty())
        addLane(Lane::Kind::Memory, 0, QObject::tr("Memory"));
    for (const auto& [id, tracks] : processes) {
        const size_t first = m_lanes.size();
        addLanesOfProcess(tracks);
        if (m_run->processes.size() > 1)
            m_lanes[first].process = qs(analysis::titleOfProcess(*m_run, id));
    }
}

int TimelineData::laneOf(Lane::Kind kind, Id track) const {
    const auto found = m_laneIndex.find({kind, track});
    return found == m_laneIndex.end() ? -1 : found->second;
}

std::shared_ptr<const BlockRows> TimelineData::rows(const session::SpanBlock& block) const {
    const std::pair key(block.id, block.rows);
    std::unique_lock lock(m_cache->mutex);
    if (const auto* cached = m_cache->blocks.object(key))
        return *cached;
    lock.unlock();

    auto rows = std::make_shared<BlockRows>();
    switch (block.kind) {
    case session::SpanKind::Call: rows->calls = m_session->calls(block); break;
    case session::SpanKind::Op: rows->ops = m_session->ops(block); break;
    case session::SpanKind::Phase: rows->phases = m_session->phases(block); break;
    }
    lock.lock();
    m_cache->blocks.insert(key, new std::shared_ptr<const BlockRows>(rows));
    return rows;
}

} // namespace tfscope::views
