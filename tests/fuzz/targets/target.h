#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::fuzz {

/// A decoder of ours. Given any bytes it either finishes or throws formats::FormatError.
struct Target {
    std::string name;
    /// Valid inputs, to start from.
    std::vector<std::string> seeds;
    /// Returns how many things it decoded.
    size_t (*decode)(std::string_view bytes);
};

Target eventsTarget();
Target xspaceTarget();
Target graphTarget();
Target bundleTarget();

inline std::vector<Target> allTargets() {
    return {eventsTarget(), xspaceTarget(), graphTarget(), bundleTarget()};
}

} // namespace tfscope::fuzz
