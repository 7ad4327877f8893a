#include "tracer.h"

#include "activity_decoder.h"

#include <atomic>
#include <cupti.h>
#include <utility>

namespace tfscope::cuda::tracer {
namespace {

constexpr size_t bufferSize = size_t{4} << 20;

// Plain KERNEL would serialise kernels. A launch is tied to its owner only if its API record is on too.
constexpr CUpti_ActivityKind tracedKinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_RUNTIME,           CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION};

struct TracerState {
    ActivityDecoder decoder;
    std::mutex mutex; ///< Guards the rest. CUPTI's callbacks never take it, so it may be held through a flush.
    CUpti_SubscriberHandle subscriber = nullptr;
    ClockPair since;
};

std::atomic<bool> isTracing{false};

TracerState& state() {
    static auto* const kept = new TracerState; // CUPTI's thread may outlive static destructors.
    return *kept;
}

void CUPTIAPI giveBuffer(uint8_t** buffer, size_t* size, size_t* maxRecords) {
    *buffer = static_cast<uint8_t*>(std::calloc(1, bufferSize));
    *size = *buffer ? bufferSize : 0;
    *maxRecords = 0;
}

void CUPTIAPI takeBuffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t validSize) {
    try {
        state().decoder.decode(buffer, validSize);
    } catch (const std::bad_alloc&) {
        state().decoder.countDropped(1);
    }
    std::free(buffer);
}

void CUPTIAPI ignoreCallback(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}

std::string explain(CUptiResult result) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another profiler or debugger is attached, and CUPTI allows only one. Run without it to get GPU times.";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        return "the driver does not let this user trace the GPU. Ask for profiling to be allowed for all users.";
    const char* text = "an unknown error";
    cuptiGetResultString(result, &text);
    return std::string("CUPTI answered ") + text + ". Check that the driver is as new as the CUDA toolkit.";
}

void unsubscribe() {
    for (const CUpti_ActivityKind kind : tracedKinds)
        cuptiActivityDisable(kind);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    // cuptiFinalize is never called: it can crash while another thread is in CUDA.
    cuptiUnsubscribe(std::exchange(state().subscriber, nullptr));
}

} // namespace

std::string start() {
    const std::lock_guard lock(state().mutex);
    if (isTracing)
        return {};
    // The subscription is the lock against other tools. Without it, no other call may be made.
    CUptiResult result = cuptiSubscribe(&state().subscriber, ignoreCallback, nullptr);
    if (result != CUPTI_SUCCESS)
        return explain(result);
    result = cuptiActivityRegisterCallbacks(giveBuffer, takeBuffer);
    for (const CUpti_ActivityKind kind : tracedKinds)
        result = result == CUPTI_SUCCESS ? cuptiActivityEnable(kind) : result;
    if (result != CUPTI_SUCCESS) {
        unsubscribe();
        return explain(result);
    }
    // CUPTI keeps its own clock: giving it ours zeroes kernel times in several releases.
    state().since = ClockPair::now();
    isTracing = true;
    return {};
}

void stop() {
    const std::lock_guard lock(state().mutex);
    if (isTracing.exchange(false))
        unsubscribe();
}

Activities collect() {
    const std::lock_guard lock(state().mutex);
    if (isTracing) {
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        size_t dropped = 0;
        cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
        state().decoder.countDropped(dropped);
    }
    const ClockPair now = ClockPair::now();
    return state().decoder.take(std::exchange(state().since, now), now);
}

void push(uint64_t owner) {
    if (isTracing)
        cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, owner);
}

void pop() {
    if (uint64_t owner = 0; isTracing)
        cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &owner);
}

} // namespace tfscope::cuda::tracer
