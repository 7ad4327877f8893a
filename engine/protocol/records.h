#pragma once

// The fixed-size records of docs/contributors/protocol.md. tfscope_worker/records.py has the same layouts.

#include <cstdint>
#include <ctime>

namespace tfscope::protocol {

enum class FrameType : uint32_t { Event = 1, Calls = 2, Ops = 3, Phases = 4 };

struct FrameHeader {
    uint32_t size;
    FrameType type;
};

enum CallFlag : uint32_t {
    CallMiss = 1,
    CallFailed = 2,
    CallNested = 4,
    CallEager = 8,
    CallOpsTimed = 16,
    CallDirect = 32,
    CallSkipped = 64,
    CallReplay = 128,
    CallCompiled = 256,
    CallLaunched = 512,
};

struct CallRecord {
    static constexpr FrameType frameType = FrameType::Calls;
    uint64_t id;
    int64_t startNs;
    int64_t executeNs;
    int64_t endNs;
    uint64_t elements;
    uint32_t object;
    uint32_t trace;
    uint32_t key;
    uint32_t site;
    uint32_t track;
    uint32_t flags;
};

struct OpRecord {
    static constexpr FrameType frameType = FrameType::Ops;
    uint64_t call;
    int64_t startNs;
    int64_t endNs;
    int64_t launchNs; ///< When the CPU launched this GPU activity, else 0.
    uint64_t bytes;   ///< Of the outputs, or 0 when unknown.
    uint32_t name;
    uint32_t track;
};

enum class PhaseKind : uint32_t {
    Import = 1,
    Optimize = 2,
    Compile = 3,
    InputWait = 4,
    Sampled = 5,
    Callback = 6,
    DeviceWait = 7
};

struct PhaseRecord {
    static constexpr FrameType frameType = FrameType::Phases;
    uint64_t call; ///< The call that it happened in, else 0.
    int64_t startNs;
    int64_t endNs;
    PhaseKind kind;
    uint32_t track;
    uint32_t site;
    uint32_t trace;
};

static_assert(sizeof(FrameHeader) == 8 && sizeof(CallRecord) == 64);
static_assert(sizeof(OpRecord) == 48 && sizeof(PhaseRecord) == 40);

/// The protocol's clock, which is also Python's time.monotonic_ns.
inline int64_t nowNs() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec;
}

} // namespace tfscope::protocol
