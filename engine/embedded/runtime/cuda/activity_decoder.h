#pragma once

#include "activity.h"

#include <mutex>
#include <unordered_map>

namespace tfscope::cuda {

/// One moment on CUPTI's clock and on ours.
struct ClockPair {
    uint64_t cupti = 0;
    int64_t monotonic = 0;

    static ClockPair now();
};

/// Turns CUPTI's activity buffers into activities with their owners. Thread-safe.
class ActivityDecoder {
public:
    void decode(uint8_t* buffer, size_t size);
    void countDropped(size_t records);

    /// Records come in no order, so call it after a flush. Times are mapped linearly between the two moments.
    Activities take(ClockPair first, ClockPair last);

private:
    struct Raw {
        Activity::Kind kind;
        const std::string* name;
        uint32_t stream;
        uint32_t correlation;
        uint64_t start;
        uint64_t end;
        uint64_t bytes;
    };

    const std::string* intern(const char* name);

    std::mutex m_mutex;
    std::vector<Raw> m_raw;
    std::unordered_map<uint32_t, uint64_t> m_owners;
    std::unordered_map<uint32_t, uint64_t> m_launches;
    std::unordered_map<std::string, std::string> m_names;
    int64_t m_dropped = 0;
};

} // namespace tfscope::cuda
