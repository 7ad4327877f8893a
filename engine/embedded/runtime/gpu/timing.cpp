#include "runtime/gpu/timing.h"

#include "runtime/gpu/memory.h"

#include <ctime>
#include <mutex>
#include <unordered_map>

namespace tfscope::runtime::gpu {
namespace {

constexpr uint64_t hostReadOwner = 1;
/// The device's records are fetched this often, which bounds their memory.
constexpr uint64_t opsPerCollection = 20'000;
/// Work that belongs to no op is listed until there is this much.
constexpr int maxUnownedActivities = 10'000;

struct Ledger {
    std::atomic<bool> isOn{false};
    std::atomic<bool> used{false};
    std::atomic<uint64_t> lastOwner{hostReadOwner};
    std::mutex mutex;
    std::unordered_map<uint64_t, Claim> claims;
    int unownedRoom = maxUnownedActivities;
    Timings gathered;

    void collect() {
        cuda::Activities activities = device().collect();
        gathered.dropped += activities.dropped;
        gathered.untimed += activities.untimed;
        gathered.clockStepped |= activities.clockStepped;
        for (cuda::Activity& activity : activities.timed) {
            gathered.unattributed += activity.owner == 0 ? 1 : 0;
            if (const auto claim = claims.find(activity.owner); claim != claims.end())
                gathered.activities.emplace_back(claim->second, std::move(activity));
            else if (activity.owner <= hostReadOwner && unownedRoom-- > 0)
                gathered.activities.emplace_back(Claim(), std::move(activity));
        }
        claims.clear();
        unownedRoom = std::max(unownedRoom, 0);
    }
};

Ledger& ledger() {
    static auto& kept = *new Ledger;
    return kept;
}

struct LastOp {
    uint64_t owner = 0;
    int64_t startNs = 0;
    int depth = 0;
};
constinit thread_local LastOp lastOp;

} // namespace

std::string startTiming() {
    std::string problem = device().startTracing();
    ledger().isOn = problem.empty();
    return problem;
}

OwnedWork::OwnedWork(Kind kind) : m_pushed(ledger().isOn && (kind == Op || lastOp.depth == 0)) {
    ledger().used = true;
    if (!m_pushed)
        return;
    const uint64_t owner = kind == Op ? ++ledger().lastOwner : hostReadOwner;
    if (kind == Op) {
        if (owner % opsPerCollection == 0) {
            const std::lock_guard lock(ledger().mutex);
            ledger().collect();
        }
        timespec now{};
        clock_gettime(CLOCK_MONOTONIC, &now);
        lastOp = {owner, now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec, lastOp.depth};
    }
    device().pushOwner(owner);
    ++lastOp.depth;
}

OwnedWork::~OwnedWork() {
    if (m_pushed) {
        --lastOp.depth;
        device().popOwner();
    }
}

void claimLastOp(int64_t startNs, Claim claim) {
    if (lastOp.owner != 0 && lastOp.startNs >= startNs) {
        const std::lock_guard lock(ledger().mutex);
        ledger().claims[std::exchange(lastOp.owner, 0)] = claim;
    }
}

void countFallback(std::string_view op) {
    const std::lock_guard lock(ledger().mutex);
    ++ledger().gathered.fallbacks[std::string(op)];
}

Timings takeTimings() {
    const std::lock_guard lock(ledger().mutex);
    try {
        if (ledger().isOn)
            ledger().collect();
    } catch (const cuda::DeviceError& error) {
        rethrow(error);
    }
    ledger().gathered.used = ledger().used;
    return std::exchange(ledger().gathered, {});
}

} // namespace tfscope::runtime::gpu
