#include "support/format.h"

#include <cmath>
#include <fmt/core.h>

namespace tfscope::support {
namespace {

std::string threeDigits(double value, std::string_view unit) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
}

} // namespace

std::string formatDuration(double nanoseconds) {
    const double size = std::abs(nanoseconds);
    if (size < 999.5)
        return fmt::format("{:.0f} ns", nanoseconds);
    if (size < 999.5e3)
        return threeDigits(nanoseconds / 1e3, "µs");
    if (size < 999.5e6)
        return threeDigits(nanoseconds / 1e6, "ms");
    if (size < 120e9 || !std::isfinite(size))
        return threeDigits(nanoseconds / 1e9, "s");
    const double seconds = std::round(size / 1e9);
    const char* sign = nanoseconds < 0 ? "-" : "";
    if (seconds < 3600)
        return fmt::format("{}{:.0f} min {:02.0f} s", sign, std::floor(seconds / 60), std::fmod(seconds, 60));
    return fmt::format("{}{:.0f} h {:02.0f} min", sign, std::floor(seconds / 3600),
                       std::fmod(std::floor(seconds / 60), 60));
}

std::string formatBytes(int64_t bytes) {
    auto value = static_cast<double>(bytes);
    if (std::abs(value) < 1000)
        return fmt::format("{} B", bytes);
    for (const char* unit : {"kB", "MB", "GB"}) {
        value /= 1000;
        if (std::abs(value) < 999.5)
            return threeDigits(value, unit);
    }
    return threeDigits(value / 1000, "TB");
}

std::string formatCount(int64_t count) {
    std::string digits = std::to_string(count);
    const size_t sign = count < 0 ? 1 : 0;
    for (size_t end = digits.size(); end > sign + 3; end -= 3)
        digits.insert(end - 3, ",");
    return digits;
}

std::string formatShare(double share) {
    if (share > 0 && share < 0.001)
        return "<0.1%";
    return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0995 ? 1 : 0);
}

std::string countOf(int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

} // namespace tfscope::support
