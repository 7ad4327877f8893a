#pragma once

// The rows of the timeline. Times are nanoseconds from the start of the run.

#include "session/run.h"

namespace tfscope::session {

enum class SpanKind { Call = 0, Op = 1, Phase = 2 };

/// Up to `capacity` spans of one kind on one track, in the order they were reported. A view draws a block that is
/// too narrow to see into from this summary, and loads only the others.
struct SpanBlock {
    static constexpr int capacity = 512;

    Id id = 0;
    SpanKind kind = SpanKind::Call;
    Id track = 0;
    int64_t rows = 0;  ///< Grows while the run does, until it reaches the capacity.
    int64_t count = 0; ///< More than `rows` when calls were aggregated.
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t busyNs = 0;
    Id firstCall = 0; ///< The range of call ids that its spans name.
    Id lastCall = 0;
    uint32_t flags = 0; ///< The union of its calls' flags.
};

struct Call {
    Id id = 0;
    int64_t startNs = 0;
    int64_t executeNs = 0;
    int64_t endNs = 0;
    Id object = 0;
    Id trace = 0;
    Id key = 0;
    Id site = 0;
    Id track = 0;
    uint32_t flags = 0; ///< Of protocol::CallFlag.
    int64_t elements = 0;
    int64_t count = 1;  ///< Above 1, the row stands for that many like cached calls, of which `id` is the first.
    int64_t busyNs = 0; ///< The sum of their durations.
};

struct Op {
    Id call = 0;
    Id name = 0;
    Id track = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t launchNs = 0;
    int64_t bytes = 0;
};

struct Phase {
    protocol::PhaseKind kind{};
    Id call = 0;
    Id trace = 0;
    Id site = 0;
    Id track = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
};

} // namespace tfscope::session
