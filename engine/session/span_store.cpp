#include "session/span_store.h"

#include <algorithm>
#include <utility>

namespace tfscope::session {

void SpanStore::add(Database& database, const Call& reported) {
    Call call = reported;
    call.count = 1;
    call.busyNs = call.endNs - call.startNs;

    auto& [total, aggregate] = m_calls[{call.object, call.trace, call.key, call.site, call.flags, call.track}];
    if (total.count++ == 0) {
        total.minNs = call.busyNs;
        total.firstNs = call.startNs;
    }
    total.totalNs += call.busyNs;
    total.executeNs += call.endNs - call.executeNs;
    total.minNs = std::min(total.minNs, call.busyNs);
    total.lastNs = call.endNs;
    total.maxElements = std::max(total.maxElements, call.elements);

    const bool warmUp = call.flags & (protocol::CallMiss | protocol::CallCompiled);
    const bool hasOps = (call.flags & protocol::CallOpsTimed) && m_opRows < m_limits.opRows;
    if (!warmUp && (call.flags & protocol::CallSkipped))
        return;
    if (warmUp || hasOps || m_callRows < m_limits.callRows) {
        ++m_callRows;
        store(database, call);
    } else if (aggregate.count == 0) {
        aggregate = call;
    } else {
        ++aggregate.count;
        aggregate.busyNs += call.busyNs;
        aggregate.endNs = call.endNs;
    }
}

void SpanStore::add(Database& database, const Op& op) {
    if (m_opRows >= m_limits.opRows) {
        ++m_droppedOps;
        return;
    }
    ++m_opRows;
    const int64_t duration = op.endNs - op.startNs;
    OpTotal& total = m_ops[op.name];
    ++total.count;
    total.totalNs += duration;
    total.bytes += op.bytes;
    const int64_t slot = place(database, {.kind = SpanKind::Op,
                                          .track = op.track,
                                          .count = 1,
                                          .startNs = op.startNs,
                                          .endNs = op.endNs,
                                          .busyNs = duration,
                                          .firstCall = op.call});
    database.execute("INSERT INTO op VALUES(?,?,?,?,?,?,?)", slot, op.call, op.name, op.startNs, duration, op.launchNs,
                     op.bytes);
}

void SpanStore::add(Database& database, const Phase& phase, Id process) {
    const int64_t duration = phase.endNs - phase.startNs;
    PhaseTotal& total = m_phases[{static_cast<int64_t>(phase.kind), phase.site, phase.trace, phase.call != 0, process}];
    ++total.count;
    total.totalNs += duration;
    if (m_phaseRows >= m_limits.phaseRows) {
        ++m_aggregatedPhases;
        return;
    }
    ++m_phaseRows;
    const int64_t slot = place(database, {.kind = SpanKind::Phase,
                                          .track = phase.track,
                                          .count = 1,
                                          .startNs = phase.startNs,
                                          .endNs = phase.endNs,
                                          .busyNs = duration,
                                          .firstCall = phase.call});
    database.execute("INSERT INTO phase VALUES(?,?,?,?,?,?,?)", slot, phase.kind, phase.call, phase.trace, phase.site,
                     phase.startNs, duration);
}

void SpanStore::store(Database& database, const Call& call) {
    const int64_t slot = place(database, {.kind = SpanKind::Call,
                                          .track = call.track,
                                          .count = call.count,
                                          .startNs = call.startNs,
                                          .endNs = call.endNs,
                                          .busyNs = call.busyNs,
                                          .firstCall = call.id,
                                          .flags = call.flags});
    database.execute("INSERT INTO call VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)", slot, call.id, call.startNs,
                     call.executeNs - call.startNs, call.endNs - call.startNs, call.object, call.trace, call.key,
                     call.site, call.flags, call.elements, call.count, call.busyNs);
}

int64_t SpanStore::place(Database& database, const SpanBlock& span) {
    auto& [block, changed] = m_blocks[{span.kind, span.track}];
    if (block.rows == 0 || block.rows == SpanBlock::capacity) {
        if (changed)
            store(database, block);
        block = {.id = m_nextBlock++,
                 .kind = span.kind,
                 .track = span.track,
                 .startNs = span.startNs,
                 .endNs = span.endNs,
                 .firstCall = span.firstCall};
    }
    changed = true;
    block.count += span.count;
    block.startNs = std::min(block.startNs, span.startNs);
    block.endNs = std::max(block.endNs, span.endNs);
    block.busyNs += span.busyNs;
    block.firstCall = std::min(block.firstCall, span.firstCall);
    block.lastCall = std::max(block.lastCall, span.firstCall);
    block.flags |= span.flags;
    return block.id * SpanBlock::capacity + block.rows++;
}

void SpanStore::store(Database& database, const SpanBlock& block) const {
    database.execute("REPLACE INTO block VALUES(?,?,?,?,?,?,?,?,?,?,?,?)", block.id, m_run, block.kind, block.track,
                     block.rows, block.count, block.startNs, block.endNs, block.busyNs, block.firstCall, block.lastCall,
                     block.flags);
}

void SpanStore::flush(Database& database, std::map<std::string, int64_t>& counters) {
    for (const auto& [group, pending] : std::exchange(m_calls, {})) {
        const auto& [total, aggregate] = pending;
        database.execute("INSERT INTO call_total VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET "
                         "count = count + excluded.count, total_ns = total_ns + excluded.total_ns, "
                         "execute_ns = execute_ns + excluded.execute_ns, min_ns = min(min_ns, excluded.min_ns), "
                         "first_ns = min(first_ns, excluded.first_ns), last_ns = max(last_ns, excluded.last_ns), "
                         "max_elements = max(max_elements, excluded.max_elements)",
                         m_run, group[0], group[1], group[2], group[3], group[4], total.count, total.totalNs,
                         total.executeNs, total.minNs, total.firstNs, total.lastNs, total.maxElements);
        if (aggregate.count > 0)
            store(database, aggregate);
        if (aggregate.count > 1)
            counters["aggregated_calls"] += aggregate.count;
    }
    for (const auto& [name, total] : std::exchange(m_ops, {}))
        database.execute(
            "INSERT INTO op_total VALUES(?,?,?,?,?) ON CONFLICT DO UPDATE SET count = count + excluded.count, "
            "total_ns = total_ns + excluded.total_ns, bytes = bytes + excluded.bytes",
            m_run, name, total.count, total.totalNs, total.bytes);
    for (const auto& [group, total] : std::exchange(m_phases, {}))
        database.execute("INSERT INTO phase_total VALUES(?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET "
                         "count = count + excluded.count, total_ns = total_ns + excluded.total_ns",
                         m_run, group[0], group[1], group[2], group[3], total.count, total.totalNs, group[4]);
    for (auto& [track, open] : m_blocks)
        if (std::exchange(open.changed, false))
            store(database, open.block);
    if (m_droppedOps > 0)
        counters["dropped_ops"] += std::exchange(m_droppedOps, 0);
    if (m_aggregatedPhases > 0)
        counters["aggregated_phases"] += std::exchange(m_aggregatedPhases, 0);
}

} // namespace tfscope::session
