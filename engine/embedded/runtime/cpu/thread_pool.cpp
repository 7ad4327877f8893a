#include "runtime/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

namespace tfscope::cpu {
namespace {

constexpr int noQuota = std::numeric_limits<int>::max();

int coresOfQuota(std::istream& quotaText, std::istream& periodText) {
    double quota = 0;
    double period = 0;
    // No limit reads "max" under cgroup v2 and -1 under v1.
    if (quotaText >> quota && periodText >> period && quota > 0 && period > 0)
        return static_cast<int>(std::min(std::ceil(quota / period), 1e6));
    return noQuota;
}

int cgroupCores() {
    std::ifstream quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    std::ifstream period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
    int cores = coresOfQuota(quota, period);

    std::string group;
    std::ifstream membership("/proc/self/cgroup");
    for (std::string line; std::getline(membership, line);) {
        if (line.starts_with("0::/"))
            group = line.substr(3);
    }
    // Every ancestor's limit applies too.
    for (;; group.erase(group.rfind('/'))) {
        std::ifstream limit("/sys/fs/cgroup" + group + "/cpu.max");
        cores = std::min(cores, coresOfQuota(limit, limit));
        if (group.empty())
            return cores;
    }
}

int usableCores() {
    if (const char* text = std::getenv("TFSCOPE_THREADS")) {
        if (const long requested = std::strtol(text, nullptr, 10); requested > 0)
            return static_cast<int>(std::min(requested, 1024L));
    }
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : static_cast<int>(std::thread::hardware_concurrency());
    return std::max(1, std::min(cores, cgroupCores()));
}

/// Spins until ready(), for about as long as waking a sleeping thread would cost a few times over.
template <typename Predicate>
bool spinUntil(const Predicate& ready) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    do {
        for (int spin = 0; spin < 64; ++spin) {
            if (ready())
                return true;
#if defined(__x86_64__)
            __builtin_ia32_pause();
#endif
        }
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
}

/// Threads claim tasks one at a time, so the caller only ever waits for a task that has begun: a worker that is asleep
/// or has lost its core delays nothing. The caller claims from the front and workers from the back, which keeps each
/// part of a tensor in the same core's cache from one op to the next.
class ThreadPool {
public:
    bool tryRun(uint32_t count, FunctionRef<void(int64_t)> task) {
        if (m_busy.exchange(true, std::memory_order_acquire))
            return false;
        if (!m_started)
            start();
        m_task = &task;
        m_unfinished.store(count, std::memory_order_relaxed);
        m_unclaimed.store({0, count});
        if (m_sleepers.load() > 0)
            wake(m_workArrived);

        drain(true);
        const auto finished = [this] { return m_unfinished.load() == 0; };
        if (!spinUntil(finished))
            sleepUntil(m_workEnded, m_callerAsleep, finished);

        const std::exception_ptr error = std::exchange(m_error, nullptr);
        m_busy.store(false, std::memory_order_release);
        if (error)
            std::rethrow_exception(error);
        return true;
    }

private:
    struct alignas(8) Range {
        uint32_t begin = 0;
        uint32_t end = 0;
    };

    void start() {
        m_started = true;
        // Workers inherit this mask, so that signals reach the interpreter's threads.
        sigset_t all;
        sigset_t previous;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        for (int worker = 1; worker < threadCount() && startWorker(); ++worker) {
        }
        pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    }

    bool startWorker() {
        try {
            std::thread([this] { work(); }).detach();
            return true;
        } catch (const std::system_error&) {
            return false;
        }
    }

    [[noreturn]] void work() {
        const auto available = [this] {
            const Range range = m_unclaimed.load();
            return range.begin < range.end;
        };
        for (;;) {
            if (!spinUntil(available))
                sleepUntil(m_workArrived, m_sleepers, available);
            drain(false);
        }
    }

    void drain(bool fromFront) {
        for (Range range = m_unclaimed.load(); range.begin < range.end;) {
            const Range rest = fromFront ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
            if (!m_unclaimed.compare_exchange_weak(range, rest))
                continue;
            try {
                (*m_task)(fromFront ? range.begin : rest.end);
            } catch (...) {
                const std::lock_guard lock(m_mutex);
                if (!m_error)
                    m_error = std::current_exception();
            }
            if (m_unfinished.fetch_sub(1) == 1 && m_callerAsleep.load() > 0)
                wake(m_workEnded);
            range = m_unclaimed.load();
        }
    }

    template <typename Predicate>
    void sleepUntil(std::condition_variable& event, std::atomic<int>& sleepers, const Predicate& ready) {
        std::unique_lock lock(m_mutex);
        ++sleepers;
        // One wait is enough for a worker: having been woken too late, it should spin for the next op.
        do {
            if (!ready())
                event.wait(lock); // NOLINT(bugprone-spuriously-wake-up-functions)
        } while (&event == &m_workEnded && !ready());
        --sleepers;
    }

    void wake(std::condition_variable& event) {
        { const std::lock_guard lock(m_mutex); }
        event.notify_all();
    }

    alignas(64) std::atomic<Range> m_unclaimed{Range{0, 0}};
    const FunctionRef<void(int64_t)>* m_task = nullptr;
    alignas(64) std::atomic<uint32_t> m_unfinished{0};
    alignas(64) std::atomic<bool> m_busy{false};
    bool m_started = false;
    std::atomic<int> m_sleepers{0};
    std::atomic<int> m_callerAsleep{0};
    std::mutex m_mutex;
    std::condition_variable m_workArrived;
    std::condition_variable m_workEnded;
    std::exception_ptr m_error;
};

/// Never destroyed: its threads run until the process ends. A forked child has none of them, and makes a new pool.
ThreadPool& sharedPool() {
    static ThreadPool* pool = [] {
        pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
        return new ThreadPool;
    }();
    return *pool;
}

} // namespace

int threadCount() {
    static const int count = usableCores();
    return count;
}

void runTasks(int64_t count, FunctionRef<void(int64_t)> task) {
    const bool shareable = count > 1 && count <= std::numeric_limits<uint32_t>::max() && threadCount() > 1;
    if (shareable && sharedPool().tryRun(static_cast<uint32_t>(count), task))
        return;
    for (int64_t index = 0; index < count; ++index)
        task(index);
}

void splitAcrossThreads(int64_t count, int64_t itemCost, RangeBody body) {
    const int threads = threadCount();
    if (threads == 1)
        return body(0, count);
    // Several ranges a thread even out cores of unequal speed.
    const double worthwhile = 2 * static_cast<double>(count) * static_cast<double>(itemCost) / parallelCost;
    const auto wanted = static_cast<int64_t>(std::clamp(worthwhile, 2.0, 4.0 * threads));
    int64_t length = (count + wanted - 1) / wanted;
    // Long ranges end on cache lines and whole vectors.
    if (length > 1024)
        length = (length + 63) / 64 * 64;
    runTasks((count + length - 1) / length,
             [&](int64_t index) { body(index * length, std::min(count, (index + 1) * length)); });
}

} // namespace tfscope::cpu
