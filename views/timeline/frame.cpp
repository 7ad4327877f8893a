#include "timeline/frame.h"

#include "common/text.h"

#include <algorithm>
#include <utility>

namespace tfscope::views {
namespace {

using Kind = Slice::Kind;

constexpr size_t mostBlocksRead = 160;
constexpr size_t mostRows = 6;
constexpr double thinnestPixels = 2.5;

/// A span before it has its row. Small, since a frame sorts a hundred thousand of them.
struct Pending {
    int64_t startNs;
    int64_t endNs;
    Kind kind;
    const session::Call* call = nullptr;
    const session::Op* op = nullptr;
    const session::Phase* phase = nullptr;
    const session::Trace* trace = nullptr;
    const session::SpanBlock* block = nullptr; ///< For a block that was not read.

    /// Equal for spans that look alike.
    std::pair<Kind, Id> look() const {
        return {kind, op ? op->name : phase ? Id(phase->kind) : kind == Kind::Call && call ? call->object : 0};
    }
};

class FrameBuilder {
public:
    FrameBuilder(const TimelineData& data, session::TimeRange range, double nsPerPixel, const Matches* matches)
        : m_data(data), m_matches(matches), m_thinNs(int64_t(thinnestPixels * nsPerPixel)),
          m_gapNs(int64_t(1.5 * nsPerPixel)),
          m_pending(data.lanes().size()), m_frame{range, nsPerPixel, std::vector<FrameLane>(data.lanes().size())} {}

    Frame build(const std::atomic<bool>& cancelled) {
        std::vector<const session::SpanBlock*> blocks;
        for (const session::SpanBlock& block : m_data.blocks()) {
            if (m_frame.range.overlaps(block.startNs, block.endNs))
                blocks.push_back(&block);
        }
        // A span is never wider than its block, so whatever is left unread is thinner than all that is read.
        const auto width = [](const session::SpanBlock* block) { return block->endNs - block->startNs; };
        const auto unread = blocks.begin() + std::ptrdiff_t(std::min(blocks.size(), mostBlocksRead));
        std::ranges::nth_element(blocks, unread, std::greater(), width);
        for (auto block = blocks.begin(); block != blocks.end() && !cancelled; ++block) {
            if (block < unread && (unread == blocks.end() || width(*block) > m_thinNs))
                addRows(**block);
            else
                addSummary(**block);
        }
        addTraces();
        if (const auto from = m_data.opsDroppedFromNs())
            add(Lane::Kind::Sampling, 0, {*from, m_data.endNs(), Kind::Dropped});

        for (size_t lane = 0; lane < m_pending.size() && !cancelled; ++lane)
            layOut(m_data.lanes()[lane].kind, m_pending[lane], m_frame.lanes[lane]);
        return std::move(m_frame);
    }

private:
    /// A row being filled.
    struct OpenRow {
        int64_t endNs = std::numeric_limits<int64_t>::min();
        bool lastIsThin = false;
        int64_t longestNs = 0;
        std::pair<Kind, Id> look;
    };

    void add(Lane::Kind kind, Id track, const Pending& span) {
        if (const int lane = m_data.laneOf(kind, track); lane >= 0 && m_frame.range.overlaps(span.startNs, span.endNs))
            m_pending[lane].push_back(span);
    }

    void addRows(const session::SpanBlock& block) {
        const BlockRows& rows = *m_read.emplace_back(m_data.rows(block));
        for (const session::Call& call : rows.calls) {
            add(Lane::Kind::Calls, block.track, {call.startNs, call.endNs, Kind::Call, &call});
            if (call.count > 1 || (call.flags & protocol::CallNested))
                continue;
            const Kind running = call.flags & protocol::CallEager ? Kind::Body : Kind::Execution;
            add(Lane::Kind::Stages, block.track, {call.startNs, call.executeNs, Kind::Dispatch, &call});
            add(Lane::Kind::Stages, block.track, {call.executeNs, call.endNs, running, &call});
        }
        for (const session::Op& op : rows.ops) {
            add(Lane::Kind::Ops, block.track, {.startNs = op.startNs, .endNs = op.endNs, .kind = Kind::Op, .op = &op});
        }
        for (const session::Phase& phase : rows.phases) {
            const bool sampled = phase.kind == protocol::PhaseKind::Sampled;
            add(sampled ? Lane::Kind::Sampling : Lane::Kind::Stages, sampled ? 0 : block.track,
                {.startNs = phase.startNs, .endNs = phase.endNs, .kind = Kind::Phase, .phase = &phase});
        }
    }

    void addSummary(const session::SpanBlock& block) {
        const bool calls = block.kind == session::SpanKind::Call;
        const bool ops = block.kind == session::SpanKind::Op;
        add(calls ? Lane::Kind::Calls
            : ops ? Lane::Kind::Ops
                  : Lane::Kind::Stages,
            block.track,
            {.startNs = block.startNs,
             .endNs = block.endNs,
             .kind = calls ? Kind::Call
                     : ops ? Kind::Op
                           : Kind::Phase,
             .block = &block});
    }

    void addTraces() {
        const session::Run& run = m_data.run();
        std::set<Id> tracedFunctions;
        for (const auto& [id, trace] : run.traces) {
            const Pending span{
                .startNs = trace.startNs, .endNs = m_data.endOf(trace), .kind = Kind::Trace, .trace = &trace};
            add(Lane::Kind::Tracing, trace.track, span);
            if (!trace.parent && trace.call)
                add(Lane::Kind::Stages, trace.track,
                    {.startNs = span.startNs, .endNs = span.endNs, .kind = Kind::Tracing, .trace = &trace});

            const session::FunctionObject& object = run.object(trace.object);
            const bool again = !tracedFunctions.insert(object.function).second && trace.reason != "variable_creation";
            const int lane = m_data.laneOf(Lane::Kind::Tracing, trace.track);
            if (!again || !object.role.empty() || !m_frame.range.overlaps(trace.startNs, trace.startNs))
                continue;
            std::vector<int64_t>& times = m_frame.lanes[lane].retraceTimes;
            if (times.empty() || trace.startNs - times.back() > 3 * m_thinNs)
                times.push_back(trace.startNs);
        }
    }

    /// One row in which the innermost span wins: tracing cuts a piece out of dispatch, and compiling out of execution.
    static std::vector<Pending> flatten(const std::vector<Pending>& spans) {
        std::vector<Pending> pieces;
        std::vector<const Pending*> open;
        int64_t now = std::numeric_limits<int64_t>::min();
        const auto advance = [&](int64_t until) {
            for (; !open.empty(); open.pop_back()) {
                if (const int64_t end = std::min(until, open.back()->endNs); end > now) {
                    pieces.push_back(*open.back());
                    pieces.back().startNs = std::exchange(now, end);
                    pieces.back().endNs = end;
                }
                if (open.back()->endNs > until)
                    break;
            }
            now = until;
        };
        for (const Pending& span : spans) {
            advance(span.startNs);
            open.push_back(&span);
        }
        advance(std::numeric_limits<int64_t>::max());
        return pieces;
    }

    static std::vector<Pending> withIdleGaps(const std::vector<Pending>& spans, int64_t shortestNs) {
        std::vector<Pending> all;
        const Pending* last = nullptr;
        for (const Pending& span : spans) {
            if (last && last->op && span.op && last->op->call == span.op->call &&
                span.startNs - last->endNs > shortestNs)
                all.push_back({last->endNs, span.startNs, Kind::Idle});
            all.push_back(span);
            if (!last || span.endNs > last->endNs)
                last = &span;
        }
        return all;
    }

    void layOut(Lane::Kind kind, std::vector<Pending>& spans, FrameLane& lane) const {
        std::ranges::sort(spans, [](const Pending& a, const Pending& b) {
            return a.startNs != b.startNs ? a.startNs < b.startNs
                   : a.endNs != b.endNs   ? a.endNs > b.endNs
                                          : a.kind < b.kind;
        });
        if (kind == Lane::Kind::Stages || kind == Lane::Kind::Sampling)
            spans = flatten(spans);
        if (kind == Lane::Kind::Gpu)
            spans = withIdleGaps(spans, 2 * m_thinNs);

        std::vector<OpenRow> open;
        for (const Pending& span : spans) {
            // Neighbouring blocks overlap a little when their spans nest, which must not open a row for each.
            const int64_t from = span.block ? span.endNs : span.startNs;
            size_t row = 0;
            while (row + 1 < mostRows && row < open.size() && open[row].endNs > from)
                ++row;
            if (row == open.size()) {
                open.emplace_back();
                lane.rows.emplace_back();
            }
            place(span, open[row], lane.rows[row]);
        }
    }

    void place(const Pending& span, OpenRow& open, SliceRow& row) const {
        const int64_t length = span.endNs - span.startNs;
        const bool thin = span.block || length < m_thinNs;
        const int64_t count = span.block ? span.block->count : span.call ? span.call->count : 1;
        const int64_t busy = span.block ? span.block->busyNs : count > 1 ? span.call->busyNs : length;
        const bool dimmed = m_matches && !matches(span);
        const bool joins = !row.empty() && (span.startNs < row.back().endNs - m_thinNs ||
                                            (thin && open.lastIsThin && span.startNs - row.back().endNs <= m_gapNs));
        open.endNs = std::max(open.endNs, span.endNs);
        if (joins) {
            Slice& slice = row.back();
            slice.endNs = std::max(slice.endNs, span.endNs);
            slice.count += count;
            slice.busyNs += busy;
            slice.merged = true;
            slice.mixed |= span.block || span.look() != open.look;
            slice.dimmed &= dimmed;
        } else {
            row.push_back({span.kind, span.startNs, span.endNs, count, busy, span.block != nullptr,
                           span.block != nullptr, dimmed});
            open.lastIsThin = thin;
            open.longestNs = -1;
            open.look = span.look();
        }
        if (!span.block && length > open.longestNs) {
            open.longestNs = length;
            describe(span, row.back());
        }
    }

    static void describe(const Pending& span, Slice& slice) {
        slice.kind = span.kind;
        if (span.call)
            slice.source = *span.call;
        else if (span.op)
            slice.source = *span.op;
        else if (span.phase)
            slice.source = *span.phase;
        else if (span.trace)
            slice.source = span.trace->id;
    }

    bool matches(const Pending& span) const {
        if (span.op)
            return m_matches->opNames.contains(span.op->name);
        if (span.kind == Kind::Call && span.call)
            return m_matches->objects.contains(span.call->object);
        return span.trace && m_matches->objects.contains(span.trace->object);
    }

    const TimelineData& m_data;
    const Matches* m_matches;
    int64_t m_thinNs;
    int64_t m_gapNs;
    std::vector<std::shared_ptr<const BlockRows>> m_read;
    std::vector<std::vector<Pending>> m_pending;
    Frame m_frame;
};

} // namespace

Matches::Matches(const session::Run& run, const QString& text) {
    const auto holds = [&](const std::string& name) { return qs(name).contains(text, Qt::CaseInsensitive); };
    for (const auto& [id, object] : run.objects) {
        if (holds(run.function(object.function).title()))
            objects.insert(id);
    }
    for (const auto& [id, name] : run.opNames) {
        if (holds(name.type) || holds(name.node))
            opNames.insert(id);
    }
}

Frame buildFrame(const TimelineData& data, session::TimeRange range, double nsPerPixel, const Matches* matches,
                 const std::atomic<bool>& cancelled) {
    return FrameBuilder(data, range, nsPerPixel, matches).build(cancelled);
}

} // namespace tfscope::views
