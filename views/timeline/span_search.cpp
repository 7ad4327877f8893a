#include "timeline/span_search.h"

#include "analysis/profile/op_profile.h"
#include "analysis/profile/ranges.h"

#include <algorithm>

namespace tfscope::views {
namespace {

RangeTotals::Sum callsInRange(const TimelineData& data, session::TimeRange range) {
    RangeTotals::Sum sum;
    for (const session::SpanBlock& block : data.blocks()) {
        if (block.kind != session::SpanKind::Call || !range.overlaps(block.startNs, block.endNs))
            continue;
        const bool whole = block.startNs >= range.startNs && block.endNs <= range.endNs;
        if (whole && !(block.flags & protocol::CallNested)) {
            sum.count += block.count;
            sum.ns += block.busyNs;
            continue;
        }
        const std::shared_ptr<const BlockRows> rows = data.rows(block);
        for (const session::Call& call : rows->calls) {
            if (analysis::holdsPartOf(range, call.startNs, call.endNs) && !(call.flags & protocol::CallNested)) {
                sum.count += call.count;
                sum.ns += call.count > 1 ? call.busyNs : analysis::lengthInside(range, call.startNs, call.endNs);
            }
        }
    }
    return sum;
}

RangeTotals::Sum tracesInRange(const TimelineData& data, session::TimeRange range) {
    RangeTotals::Sum sum;
    for (const auto& [id, trace] : data.run().traces) {
        if (analysis::holdsPartOf(range, trace.startNs, data.endOf(trace))) {
            ++sum.count;
            sum.ns += trace.parent ? 0 : analysis::lengthInside(range, trace.startNs, data.endOf(trace));
        }
    }
    return sum;
}

} // namespace

RangeTotals totalsOf(const TimelineData& data, session::TimeRange range, const std::atomic<bool>& cancelled) {
    const analysis::OpProfile ops =
        analysis::profileOps(data.session(), data.run(), {.range = range}, {.cancelled = &cancelled});
    return {.calls = callsInRange(data, range),
            .traces = tracesInRange(data, range),
            .cpuOps = {ops.cpu.count, ops.cpu.totalNs},
            .gpuOps = {ops.gpu.count, ops.gpu.totalNs}};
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
