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

struct Profile {
    std::vector<ProfilePlane> planes;
    /// The HloProto of every program that XLA has compiled in the process so far, each always under the same key.
    std::map<int64_t, std::string_view> programs;
    std::vector<std::string_view> errors; ///< What the profiler could not do, such as keep every event of a GPU.
    std::shared_ptr<const void> storage;  ///< What the views point into.
};

/// Throws FormatError unless `bytes` is an XSpace.
Profile decodeXSpace(std::string_view bytes);

} // namespace tfscope::formats
