#include "activity_decoder.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <cupti.h>
#include <cxxabi.h>
#include <memory>
#include <utility>

namespace tfscope::cuda {
namespace {

constexpr double steppedClockNs = 5e6;

/// "Arithmetic<float>" from the mangled name of its launcher. Other kernels lose only their parameters.
std::string readableKernelName(const char* name) {
    if (std::strncmp(name, "_Z", 2) != 0) // A kernel named "f" would come out as "float".
        return name;
    const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                           std::free);
    if (!demangled)
        return name;
    std::string text = demangled.get();
    const size_t parameters = text.rfind('(');
    const std::string ours = "(tfscope::cuda::";
    if (parameters != std::string::npos && text.compare(parameters, ours.size(), ours) == 0)
        return text.substr(parameters + ours.size(), text.size() - parameters - ours.size() - 1);
    text.resize(std::min(parameters, text.size()));
    return text.starts_with("void ") ? text.substr(5) : text;
}

const char* copyName(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: return "Copy to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: return "Copy to host";
    default: return "Copy on device";
    }
}

} // namespace

ClockPair ClockPair::now() {
    ClockPair pair;
    timespec time{};
    cuptiGetTimestamp(&pair.cupti);
    clock_gettime(CLOCK_MONOTONIC, &time);
    pair.monotonic = time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
    return pair;
}

const std::string* ActivityDecoder::intern(const char* name) {
    // By text, since CUPTI promises no lifetime for its strings.
    const auto [entry, isNew] = m_names.try_emplace(name ? name : "unnamed kernel");
    if (isNew)
        entry->second = readableKernelName(entry->first.c_str());
    return &entry->second;
}

void ActivityDecoder::decode(uint8_t* buffer, size_t size) {
    const std::lock_guard lock(m_mutex);
    CUpti_Activity* record = nullptr;
    CUptiResult status = CUPTI_SUCCESS;
    // Newer kernel and copy records only add to Kernel9 and Memcpy5, so these serve every release from CUDA 12 on.
    while (size > 0 && (status = cuptiActivityGetNextRecord(buffer, size, &record)) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
            m_raw.push_back({Activity::Kind::Kernel, intern(kernel->name), kernel->streamId, kernel->correlationId,
                             kernel->start, kernel->end, 0});
        } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
            const auto* copy = reinterpret_cast<const CUpti_ActivityMemcpy5*>(record);
            m_raw.push_back({Activity::Kind::Copy, intern(copyName(copy->copyKind)), copy->streamId,
                             copy->correlationId, copy->start, copy->end, copy->bytes});
        } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
            const auto* fill = reinterpret_cast<const CUpti_ActivityMemset4*>(record);
            m_raw.push_back({Activity::Kind::Fill, intern("Fill"), fill->streamId, fill->correlationId, fill->start,
                             fill->end, fill->bytes});
        } else if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME || record->kind == CUPTI_ACTIVITY_KIND_DRIVER) {
            const auto* call = reinterpret_cast<const CUpti_ActivityAPI*>(record);
            // A runtime call and the driver call inside it share an id. The launch began with the outer one.
            uint64_t& launch = m_launches[uint32_t{call->correlationId}];
            if (call->start != 0 && (launch == 0 || call->start < launch))
                launch = call->start;
        } else if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) {
            const auto* link = reinterpret_cast<const CUpti_ActivityExternalCorrelation*>(record);
            if (link->externalKind == CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0)
                m_owners[uint32_t{link->correlationId}] = link->externalId;
        }
    }
    // What lies behind a record that the library cannot step over is lost, and there is at least that one.
    m_dropped += status == CUPTI_SUCCESS || status == CUPTI_ERROR_MAX_LIMIT_REACHED ? 0 : 1;
}

void ActivityDecoder::countDropped(size_t records) {
    const std::lock_guard lock(m_mutex);
    m_dropped += static_cast<int64_t>(records);
}

Activities ActivityDecoder::take(ClockPair first, ClockPair last) {
    const std::lock_guard lock(m_mutex);
    const auto ours = static_cast<double>(last.monotonic - first.monotonic);
    const auto theirs = static_cast<double>(static_cast<int64_t>(last.cupti - first.cupti));
    Activities result{.dropped = std::exchange(m_dropped, 0),
                      .clockStepped = std::abs(ours - theirs) > steppedClockNs + ours * 1e-3};
    // Over a short stretch, the jitter of the two readings would outweigh any real drift.
    const double rate = result.clockStepped || theirs < 1e8 ? 1 : ours / theirs;
    const auto mapped = [&](uint64_t time) {
        return first.monotonic + std::llround(static_cast<double>(static_cast<int64_t>(time - first.cupti)) * rate);
    };
    for (const Raw& raw : std::exchange(m_raw, {})) {
        if (raw.start == 0 || raw.end < raw.start) {
            ++result.untimed;
            continue;
        }
        const uint64_t launch = m_launches[raw.correlation];
        result.timed.push_back({raw.kind, *raw.name, raw.stream, m_owners[raw.correlation], launch ? mapped(launch) : 0,
                                mapped(raw.start), mapped(raw.end), raw.bytes});
    }
    m_owners.clear();
    m_launches.clear();
    std::ranges::sort(result.timed, {}, &Activity::startNs);
    return result;
}

} // namespace tfscope::cuda
