#pragma once

// Quantities as every view and report spells them.

#include <cstdint>
#include <string>
#include <string_view>

namespace tfscope::support {

/// "812 ns", "31.4 µs", "1.20 s", "3 min 05 s".
std::string formatDuration(double nanoseconds);
/// "512 B", "48.0 MB".
std::string formatBytes(int64_t bytes);
/// "12,345".
std::string formatCount(int64_t count);
/// "71%", "4.2%", "<0.1%".
std::string formatShare(double share);
/// "1 trace", "2,400 traces".
std::string countOf(int64_t count, std::string_view noun);

} // namespace tfscope::support
