#include "timeline/span_search.h"

#include <algorithm>

namespace tfscope::views {

RangeTotals totalsOf(const TimelineData& data, session::TimeRange range) {
    const auto inside = [&](int64_t start, int64_t end) {
        return std::min(end, range.endNs) - std::max(start, range.startNs);
    };
    // A span that only touches the range is a neighbour, unless it has no length at all.
    const auto counts = [&](int64_t start, int64_t end) { return inside(start, end) >= (start == end ? 0 : 1); };

    RangeTotals totals;
    for (const session::SpanBlock& block : data.blocks()) {
        if (block.kind == session::SpanKind::Phase || !range.overlaps(block.startNs, block.endNs))
            continue;
        const bool gpu = data.run().track(block.track).kind == "gpu";
        RangeTotals::Sum& sum = block.kind == session::SpanKind::Call ? totals.calls
                                : gpu                                 ? totals.gpuOps
                                                                      : totals.cpuOps;
        const bool whole = block.startNs >= range.startNs && block.endNs <= range.endNs;
        if (whole && !(block.flags & protocol::CallNested)) {
            sum.count += block.count;
            sum.ns += block.busyNs;
            continue;
        }
        const std::shared_ptr<const BlockRows> rows = data.rows(block);
        for (const session::Call& call : rows->calls) {
            if (counts(call.startNs, call.endNs) && !(call.flags & protocol::CallNested)) {
                sum.count += call.count;
                sum.ns += call.count > 1 ? call.busyNs : inside(call.startNs, call.endNs);
            }
        }
        for (const session::Op& op : rows->ops) {
            if (counts(op.startNs, op.endNs)) {
                ++sum.count;
                sum.ns += inside(op.startNs, op.endNs);
            }
        }
    }
    for (const auto& [id, trace] : data.run().traces) {
        if (counts(trace.startNs, data.endOf(trace))) {
            ++totals.traces.count;
            totals.traces.ns += trace.parent ? 0 : inside(trace.startNs, data.endOf(trace));
        }
    }
    return totals;
}

std::optional<Slice> nextMatch(const TimelineData& data, const Matches& matches, int64_t fromNs, bool forwards,
                               const std::atomic<bool>& cancelled) {
    const auto distanceTo = [&](int64_t time) { return forwards ? time - fromNs : fromNs - time; };
    const auto nearEdge = [&](const session::SpanBlock* block) {
        return distanceTo(forwards ? block->startNs : block->endNs);
    };

    std::vector<const session::SpanBlock*> blocks;
    for (const session::SpanBlock& block : data.blocks()) {
        const bool mayMatch = (block.kind == session::SpanKind::Call && !matches.objects.empty()) ||
                              (block.kind == session::SpanKind::Op && !matches.opNames.empty());
        if (mayMatch && distanceTo(forwards ? block.endNs : block.startNs) > 0)
            blocks.push_back(&block);
    }
    std::ranges::sort(blocks, {}, nearEdge);

    std::optional<Slice> best;
    const auto offer = [&](Slice::Kind kind, const auto& span) {
        if (distanceTo(span.startNs) > 0 && (!best || distanceTo(span.startNs) < distanceTo(best->startNs)))
            best = Slice{.kind = kind, .startNs = span.startNs, .endNs = span.endNs, .source = span};
    };
    for (const session::SpanBlock* block : blocks) {
        if (cancelled || (best && nearEdge(block) > distanceTo(best->startNs)))
            break;
        const std::shared_ptr<const BlockRows> rows = data.rows(*block);
        for (const session::Call& call : rows->calls) {
            if (matches.objects.contains(call.object))
                offer(Slice::Kind::Call, call);
        }
        for (const session::Op& op : rows->ops) {
            if (matches.opNames.contains(op.name))
                offer(Slice::Kind::Op, op);
        }
    }
    return best;
}

} // namespace tfscope::views
