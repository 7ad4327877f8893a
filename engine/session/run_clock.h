#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tfscope::session {

/// Turns the protocol's clock into a run's time, which stands still while the stepper holds the script.
class RunClock {
public:
    explicit RunClock(int64_t originNs = 0) : m_originNs(originNs) {}

    /// In the order of time.
    void setPaused(bool paused, int64_t clockNs);
    int64_t sinceStart(int64_t clockNs) const;

private:
    struct Pause {
        int64_t startNs = 0;
        std::optional<int64_t> endNs;
        int64_t earlierNs = 0; ///< The length of those before it.
    };

    int64_t m_originNs;
    std::vector<Pause> m_pauses;
};

} // namespace tfscope::session
