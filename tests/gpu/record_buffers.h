#pragma once

// Hand-made CUPTI activity buffers. They use the library's newest structs, since it steps by their sizes.

#include "cuda/activity_decoder.h"

#include <algorithm>
#include <cupti.h>
#include <random>

namespace tfscope::cuda {

class RecordBuffers {
public:
#if CUPTI_API_VERSION >= 130100
    using KernelRecord = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
    using KernelRecord = CUpti_ActivityKernel10;
#else
    using KernelRecord = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 26
    using CopyRecord = CUpti_ActivityMemcpy6;
#else
    using CopyRecord = CUpti_ActivityMemcpy5;
#endif

    void kernel(uint32_t correlation, uint64_t start, uint64_t end, const char* name) {
        auto record = timed<KernelRecord>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation, start, end);
        record.streamId = stream;
        record.name = name;
        add(record);
    }

    void copy(uint32_t correlation, uint64_t start, uint64_t end, uint64_t bytes, uint8_t direction) {
        auto record = timed<CopyRecord>(CUPTI_ACTIVITY_KIND_MEMCPY, correlation, start, end);
        record.streamId = stream;
        record.bytes = bytes;
        record.copyKind = direction;
        add(record);
    }

    void fill(uint32_t correlation, uint64_t start, uint64_t end, uint64_t bytes) {
        auto record = timed<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, correlation, start, end);
        record.streamId = stream;
        record.bytes = bytes;
        add(record);
    }

    void launch(uint32_t correlation, uint64_t start, CUpti_ActivityKind api = CUPTI_ACTIVITY_KIND_RUNTIME) {
        add(timed<CUpti_ActivityAPI>(api, correlation, start, start + 1));
    }

    void owner(uint32_t correlation, uint64_t id,
               CUpti_ExternalCorrelationKind tool = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0) {
        CUpti_ActivityExternalCorrelation record{};
        record.kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION;
        record.externalKind = tool;
        record.externalId = id;
        record.correlationId = correlation;
        add(record);
    }

    /// Shuffles the records into several buffers, as CUPTI may, and has the decoder walk them.
    void deliver(ActivityDecoder& decoder) {
        std::shuffle(m_records.begin(), m_records.end(), m_random);
        while (!m_records.empty()) {
            std::string buffer;
            for (size_t count = 1 + m_random() % 50; count > 0 && !m_records.empty(); --count) {
                buffer += m_records.back();
                m_records.pop_back();
            }
            decoder.decode(reinterpret_cast<uint8_t*>(buffer.data()), buffer.size());
        }
    }

    static constexpr uint32_t stream = 7;

private:
    template <class Record>
    static Record timed(CUpti_ActivityKind kind, uint32_t correlation, uint64_t start, uint64_t end) {
        Record record{};
        record.kind = kind;
        record.correlationId = correlation;
        record.start = start;
        record.end = end;
        return record;
    }

    template <class Record>
    void add(const Record& record) {
        m_records.emplace_back(reinterpret_cast<const char*>(&record), sizeof record);
    }

    std::vector<std::string> m_records;
    std::mt19937 m_random{5};
};

} // namespace tfscope::cuda
