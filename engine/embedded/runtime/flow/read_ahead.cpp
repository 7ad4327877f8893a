#include "runtime/core/environment.h"
#include "runtime/flow/dataset.h"

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

namespace tfscope::runtime {
namespace {

class ReadAhead;

struct ReadAheadRegistry {
    std::mutex mutex;
    std::set<ReadAhead*> members;
};

ReadAheadRegistry& readAheadRegistry() {
    static auto* registry = new ReadAheadRegistry; // Iterators may outlive static objects.
    return *registry;
}

class ReadAhead {
public:
    ReadAhead(Cursor source, size_t depth) : m_source(std::move(source)), m_depth(depth) {
        m_thread = std::thread([this] { produce(); });
        const std::lock_guard lock(readAheadRegistry().mutex);
        readAheadRegistry().members.insert(this);
    }
    ReadAhead(const ReadAhead&) = delete;
    ReadAhead& operator=(const ReadAhead&) = delete;

    ~ReadAhead() {
        const LongRun waiting; // The thread may need the GIL to finish its element.
        std::unique_lock lock(readAheadRegistry().mutex);
        readAheadRegistry().members.erase(this);
        std::thread thread = stop();
        lock.unlock();
        if (thread.joinable())
            thread.join();
    }

    /// Returns the thread, for the caller to join.
    std::thread stop() {
        const std::lock_guard lock(m_mutex);
        m_stopped = true;
        m_changed.notify_all();
        return std::move(m_thread);
    }

    std::optional<Tensors> next() {
        Slot slot;
        {
            const LongRun waiting;
            std::unique_lock lock(m_mutex);
            m_changed.wait(lock, [this] { return !m_ready.empty() || m_stopped; });
            if (m_ready.empty())
                return {};
            slot = std::move(m_ready.front());
            m_ready.pop_front();
            m_changed.notify_all();
        }
        if (slot.error)
            std::rethrow_exception(slot.error);
        return std::move(slot.element);
    }

private:
    struct Slot {
        std::optional<Tensors> element;
        std::exception_ptr error;
    };

    void produce() {
        std::unique_lock lock(m_mutex);
        for (bool more = true; more;) {
            m_changed.wait(lock, [this] { return m_ready.size() < m_depth || m_stopped; });
            if (m_stopped)
                return;
            lock.unlock();
            Slot slot;
            try {
                slot.element = m_source();
            } catch (const std::exception&) {
                slot.error = std::current_exception();
            }
            more = slot.element || slot.error;
            lock.lock();
            m_ready.push_back(std::move(slot));
            m_changed.notify_all();
        }
    }

    Cursor m_source;
    size_t m_depth;
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::deque<Slot> m_ready;
    bool m_stopped = false;
    std::thread m_thread;
};

} // namespace

Cursor readAhead(Cursor source, size_t depth) {
    return [ahead = std::make_shared<ReadAhead>(std::move(source), depth)] { return ahead->next(); };
}

void stopReadingAhead() {
    const LongRun waiting;
    std::vector<std::thread> threads;
    {
        const std::lock_guard lock(readAheadRegistry().mutex);
        for (ReadAhead* member : readAheadRegistry().members)
            threads.push_back(member->stop());
    }
    for (std::thread& thread : threads) {
        if (thread.joinable())
            thread.join();
    }
}

} // namespace tfscope::runtime
