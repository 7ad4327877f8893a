#pragma once

// What is drawn of a stretch of time at one scale. Its size depends on the pixels, and not on the number of spans.

#include "timeline/timeline_data.h"

#include <atomic>
#include <set>
#include <variant>

namespace tfscope::views {

struct Slice {
    enum class Kind {
        Call,
        Dispatch,
        Execution,
        Body,    ///< The Python body, run eagerly.
        Tracing, ///< A trace as a stage of its call.
        Trace,
        Phase,
        Op,
        Idle,    ///< A GPU stream between two activities of a call.
        Dropped, ///< Ops that the session did not take.
    };

    Kind kind = Kind::Call;
    int64_t startNs = 0;
    int64_t endNs = 0;
    /// Above 1, it stands for that many spans: too thin to draw apart, or calls that the session aggregated.
    int64_t count = 1;
    int64_t busyNs = 0;
    bool merged = false;
    bool mixed = false;  ///< Merged from unlike spans, of which `source` is the longest, if it was read.
    bool dimmed = false; ///< A search does not match it.
    /// The call (also of a stage), the op, the phase or the trace's id.
    std::variant<std::monostate, session::Call, session::Op, session::Phase, Id> source;

    const session::Call* call() const { return std::get_if<session::Call>(&source); }
    const session::Op* op() const { return std::get_if<session::Op>(&source); }
    const session::Phase* phase() const { return std::get_if<session::Phase>(&source); }
    Id trace() const { return std::holds_alternative<Id>(source) ? std::get<Id>(source) : 0; }
};

/// Sorted by start, and not overlapping by more than a pixel or so.
using SliceRow = std::vector<Slice>;

struct FrameLane {
    std::vector<SliceRow> rows;        ///< A span is in the row below the one that it lies in.
    std::vector<int64_t> retraceTimes; ///< At most one in a few pixels.
};

/// The ids whose names hold a text.
struct Matches {
    Matches(const session::Run& run, const QString& text);

    std::set<Id> objects;
    std::set<Id> opNames;
};

struct Frame {
    session::TimeRange range;
    double nsPerPixel = 1;
    std::vector<FrameLane> lanes; ///< As TimelineData::lanes.
};

/// Reads a bounded number of blocks, the widest ones, and draws the rest from their summaries.
Frame buildFrame(const TimelineData& data, session::TimeRange range, double nsPerPixel, const Matches* matches,
                 const std::atomic<bool>& cancelled);

} // namespace tfscope::views
