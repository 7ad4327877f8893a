#include "session/counters.h"

#include "support/format.h"

#include <algorithm>
#include <fmt/core.h>

namespace tfscope::session {

std::string describeCounter(std::string_view name, int64_t count) {
    static constexpr std::string_view wordings[][3] = {
        {"aggregated_calls", "call", " summed up"},
        {"aggregated_phases", "phase", " summed up"},
        {"calls_timed_in_part", "call", " timed only in part"},
        {"console_bytes_omitted", "byte", " of output left out"},
        {"cpu_fallbacks", "op", " that fell back to the CPU"},
        {"dropped_gpu_records", "dropped GPU record", ""},
        {"dropped_malformed_events", "malformed event", " dropped"},
        {"dropped_ops", "dropped op", ""},
        {"dropped_profiles", "dropped profile", ""},
        {"profiler_restarts", "gap", " in op timing"},
        {"unattributed_gpu_records", "GPU record", " with no op"},
        {"unattributed_ops", "op", " with no call"},
        {"untimed_gpu_records", "GPU record", " with no time"},
    };
    for (const auto& [known, noun, rest] : wordings) {
        if (known == name)
            return support::countOf(count, noun) + std::string(rest);
    }
    std::string words(name);
    std::ranges::replace(words, '_', ' ');
    return fmt::format("{} {}", support::formatCount(count), words);
}

} // namespace tfscope::session
