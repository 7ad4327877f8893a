#pragma once

#include "cuda/activity.h"

#ifdef TFSCOPE_HAS_CUPTI
#include "record_buffers.h"
#endif

#include <cstdlib>
#include <functional>
#include <utility>

namespace tfscope::cuda {

enum class Job { Kernel, Upload, Download, Copy, Fill };

#ifdef TFSCOPE_HAS_CUPTI

/// Describes the emulated device's work as CUPTI records, and sends them through the real library and decoder.
class EmulatedTracer {
public:
    std::string start() {
        if (std::getenv("EMULATED_RIVAL_PROFILER"))
            return "another profiler is attached.";
        m_on = true;
        m_since = ClockPair::now();
        return {};
    }

    void stop() { m_on = false; }

    void trace(Job job, const char* name, size_t bytes, uint64_t owner, const std::function<void()>& work) {
        if (!m_on)
            return work();
        const uint32_t id = ++m_lastCorrelation;
        m_records.launch(id, ClockPair::now().cupti);
        const uint64_t start = ClockPair::now().cupti;
        work();
        // With this set, one record in five has no time, one no owner, and one is dropped.
        const uint32_t fault = m_lossy ? id % 5 : 0;
        const uint64_t end = fault == 1 ? 0 : ClockPair::now().cupti;
        if (owner != 0 && fault != 2)
            m_records.owner(id, owner);
        if (fault == 3)
            m_decoder.countDropped(1);
        else if (job == Job::Kernel)
            m_records.kernel(id, start, end, name);
        else if (job == Job::Fill)
            m_records.fill(id, start, end, bytes);
        else
            m_records.copy(id, start, end, bytes,
                           job == Job::Upload     ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                           : job == Job::Download ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                                  : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
    }

    Activities collect() {
        m_records.deliver(m_decoder);
        const ClockPair now = ClockPair::now();
        return m_decoder.take(std::exchange(m_since, now), now);
    }

private:
    bool m_on = false;
    bool m_lossy = std::getenv("EMULATED_LOSSES") != nullptr;
    uint32_t m_lastCorrelation = 0;
    ClockPair m_since;
    RecordBuffers m_records;
    ActivityDecoder m_decoder;
};

#else

struct EmulatedTracer {
    static std::string start() { return "the emulated device was built without CUPTI."; }
    static void stop() {}
    static void trace(Job, const char*, size_t, uint64_t, const std::function<void()>& work) { work(); }
    static Activities collect() { return {}; }
};

#endif

} // namespace tfscope::cuda
