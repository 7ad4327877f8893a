#include "session/run_clock.h"

#include <algorithm>

namespace tfscope::session {
namespace {

// Far beyond any real run, and low enough that sums of damaged values do not overflow.
constexpr int64_t longestRunNs = int64_t{1} << 53;

} // namespace

void RunClock::setPaused(bool paused, int64_t clockNs) {
    const bool isPaused = !m_pauses.empty() && !m_pauses.back().endNs;
    const int64_t earliestNs = m_pauses.empty() ? m_originNs : m_pauses.back().endNs.value_or(m_pauses.back().startNs);
    clockNs = std::clamp(clockNs, earliestNs, m_originNs + longestRunNs);
    if (paused && !isPaused)
        m_pauses.push_back({clockNs, std::nullopt, clockNs - m_originNs - sinceStart(clockNs)});
    else if (!paused && isPaused)
        m_pauses.back().endNs = clockNs;
}

int64_t RunClock::sinceStart(int64_t clockNs) const {
    clockNs = std::clamp(clockNs, m_originNs, m_originNs + longestRunNs);
    const auto later = std::ranges::upper_bound(m_pauses, clockNs, {}, &Pause::startNs);
    if (later == m_pauses.begin())
        return clockNs - m_originNs;
    const Pause& pause = *std::prev(later);
    return clockNs - m_originNs - pause.earlierNs - (std::min(clockNs, pause.endNs.value_or(clockNs)) - pause.startNs);
}

} // namespace tfscope::session
