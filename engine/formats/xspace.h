#pragma once

// XSpace, the output of TensorFlow's profiler, with its interned names resolved.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tfscope::formats {

struct ProfileStat {
    std::string_view name;
    std::string_view text;
    std::optional<int64_t> number;
};

/// Times are nanoseconds on the profile's own clock, and small enough to add and subtract without overflow.
struct ProfileEvent {
    std::string_view name;
    int64_t startNs = 0;
    int64_t endNs = 0;
    std::vector<ProfileStat> stats;

    std::optional<int64_t> number(std::string_view stat) const;
    /// Empty if the event has no such stat.
    std::string_view text(std::string_view stat) const;
};

/// A thread or a GPU stream.
struct ProfileLine {
    int64_t id = 0;
    std::string_view name;
    std::vector<ProfileEvent> events; ///< By start, and an event before those inside it.
};

struct ProfilePlane {
    std::string_view name; ///< "/host:CPU" or "/device:GPU:0".
    std::vector<ProfileLine> lines;
};

struct HloInstruction {
    std::string opcode;
    std::string opType;               ///< Of the TensorFlow op that it came from, if any.
    std::vector<std::string> opNames; ///< The nodes that it came from: many for a fusion.
};

/// By the name of the module and then of the instruction, which are the stats `hlo_module` and `hlo_op`.
using HloModules = std::map<std::string, std::map<std::string, HloInstruction, std::less<>>, std::less<>>;

struct Profile {
    std::vector<ProfilePlane> planes;
    HloModules hloModules;
    std::vector<std::string_view> errors; ///< What the profiler could not do, such as trace a GPU.
    std::shared_ptr<const void> storage;  ///< What the views point into.
};

/// Throws FormatError unless `bytes` is an XSpace.
Profile decodeXSpace(std::string_view bytes);

} // namespace tfscope::formats
