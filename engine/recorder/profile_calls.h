#pragma once

// The calls in a profile that was taken without the probe, from the events that TensorFlow itself puts around them.

#include "formats/xspace.h"

#include <span>

namespace tfscope::recorder {

/// On the profile's own clock.
struct ProfileSpan {
    int64_t startNs = 0;
    int64_t endNs = 0;
};

struct ProfiledCall : ProfileSpan {
    const formats::ProfileLine* line = nullptr; ///< Null for ops whose call the profile does not hold.
    std::string function;
    std::string_view graph; ///< TensorFlow's name for the trace that ran, if it is told.
    int64_t executeNs = 0;
    bool direct = false; ///< Of a concrete function, a gradient or a session.
    bool traced = false;
    bool eager = false;
    bool jitCompile = false;
    bool ranXla = false; ///< Also if only a part of its graph did.
    std::optional<ProfileSpan> tracing;
    std::optional<ProfileSpan> compiling;
};

struct ProfiledSpan : ProfileSpan {
    const formats::ProfileLine* line = nullptr;
    std::string_view name;
    bool inCall = false;
};

struct ProfiledActivity {
    std::vector<ProfiledCall> calls; ///< By start.
    std::vector<ProfiledSpan> eagerOps;
    std::vector<ProfiledSpan> steps; ///< As the program or Keras marked them.
};

ProfiledActivity findActivity(std::span<const formats::ProfileLine* const> hostLines);

} // namespace tfscope::recorder
