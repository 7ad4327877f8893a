// The parts of Session that read calls, ops and phases.

#include "session/session_impl.h"

#include <algorithm>

namespace tfscope::session {
namespace {

std::vector<SpanBlock> readBlocks(Rows rows) {
    std::vector<SpanBlock> blocks;
    for (SpanBlock block; rows.next(block.id, block.kind, block.track, block.rows, block.count, block.startNs,
                                    block.endNs, block.busyNs, block.firstCall, block.lastCall, block.flags);)
        blocks.push_back(block);
    return blocks;
}

Rows rowsOfBlock(Database& database, const char* sql, const SpanBlock& block) {
    const auto first = static_cast<int64_t>(static_cast<uint64_t>(block.id) * SpanBlock::capacity);
    return database.query(sql, first, first + std::min<int64_t>(block.rows, SpanBlock::capacity) - 1);
}

template <class Span>
void visitSpans(const Session& session, std::vector<Span> (Session::*load)(const SpanBlock&) const, SpanKind kind,
                Id run, const std::function<bool(const Span&)>& visit, TimeRange range) {
    for (const SpanBlock& block : session.blocks(run)) {
        if (block.kind != kind || !range.overlaps(block.startNs, block.endNs))
            continue;
        for (const Span& span : (session.*load)(block))
            if (range.overlaps(span.startNs, span.endNs) && !visit(span))
                return;
    }
}

} // namespace

std::vector<SpanBlock> Session::blocks(Id run) const {
    const std::lock_guard lock(m_impl->mutex);
    return readBlocks(
        m_impl->database->query("SELECT id, kind, track, rows, count, start_ns, end_ns, busy_ns, first_call, "
                                "last_call, flags FROM block WHERE run = ? AND kind BETWEEN 0 AND 2",
                                run));
}

std::vector<SpanBlock> Session::blocksNaming(Id run, SpanKind kind, Id call) const {
    const std::lock_guard lock(m_impl->mutex);
    return readBlocks(
        m_impl->database->query("SELECT id, kind, track, rows, count, start_ns, end_ns, busy_ns, first_call, "
                                "last_call, flags FROM block WHERE run = ? AND kind = ? AND "
                                "? BETWEEN first_call AND last_call",
                                run, kind, call));
}

std::vector<Call> Session::calls(const SpanBlock& block) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<Call> found;
    Call call{.track = block.track};
    for (Rows rows =
             rowsOfBlock(*m_impl->database,
                         "SELECT id, start_ns, start_ns + dispatch_ns, start_ns + duration_ns, object, trace, key, "
                         "site, flags, elements, count, busy_ns FROM call WHERE slot BETWEEN ? AND ?",
                         block);
         rows.next(call.id, call.startNs, call.executeNs, call.endNs, call.object, call.trace, call.key, call.site,
                   call.flags, call.elements, call.count, call.busyNs);)
        found.push_back(call);
    return found;
}

std::vector<Op> Session::ops(const SpanBlock& block) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<Op> found;
    Op op{.track = block.track};
    for (Rows rows = rowsOfBlock(*m_impl->database,
                                 "SELECT call, name, start_ns, start_ns + duration_ns, launch_ns, bytes FROM op "
                                 "WHERE slot BETWEEN ? AND ?",
                                 block);
         rows.next(op.call, op.name, op.startNs, op.endNs, op.launchNs, op.bytes);)
        found.push_back(op);
    return found;
}

std::vector<Phase> Session::phases(const SpanBlock& block) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<Phase> found;
    Phase phase{.track = block.track};
    for (Rows rows = rowsOfBlock(*m_impl->database,
                                 "SELECT kind, call, trace, site, start_ns, start_ns + duration_ns FROM phase "
                                 "WHERE slot BETWEEN ? AND ?",
                                 block);
         rows.next(phase.kind, phase.call, phase.trace, phase.site, phase.startNs, phase.endNs);)
        found.push_back(phase);
    return found;
}

void Session::forEachCall(Id run, const std::function<bool(const Call&)>& visit, TimeRange range) const {
    visitSpans(*this, &Session::calls, SpanKind::Call, run, visit, range);
}

void Session::forEachOp(Id run, const std::function<bool(const Op&)>& visit, TimeRange range) const {
    visitSpans(*this, &Session::ops, SpanKind::Op, run, visit, range);
}

void Session::forEachPhase(Id run, const std::function<bool(const Phase&)>& visit, TimeRange range) const {
    visitSpans(*this, &Session::phases, SpanKind::Phase, run, visit, range);
}

std::optional<Call> Session::call(Id run, Id call) const {
    for (const SpanBlock& block : blocksNaming(run, SpanKind::Call, call))
        for (const Call& row : calls(block))
            if (row.id == call)
                return row;
    return std::nullopt;
}

std::vector<Op> Session::opsOfCall(Id run, Id call) const {
    std::vector<Op> found;
    for (const SpanBlock& block : blocksNaming(run, SpanKind::Op, call))
        std::ranges::copy_if(ops(block), std::back_inserter(found), [call](const Op& op) { return op.call == call; });
    std::ranges::stable_sort(found, {}, &Op::startNs);
    return found;
}

} // namespace tfscope::session
