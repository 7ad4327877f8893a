#pragma once

// A byte stream from worker to recorder, as a ring in shared memory.

#include "protocol/records.h"

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

namespace tfscope::protocol {

/// The start of the mapping. The counters only grow, and sit on cache lines of their own.
struct RingHeader {
    alignas(64) std::atomic<uint64_t> written;
    alignas(64) std::atomic<uint64_t> consumed;
    int64_t reader; ///< The pid of a recorder that the writer can outlive, or 0.
};
static_assert(sizeof(RingHeader) == 128);

/// The worker's end. Thread-safe. A full ring makes it wait, so nothing is lost, unless the recorder has gone.
class ChannelWriter {
public:
    /// Maps the descriptor until `unmap`, or for the rest of the process's life. Throws std::system_error.
    explicit ChannelWriter(int descriptor);
    /// For a fork, which may never write: `open` is called before the first frame, and gives -1 to drop them all.
    explicit ChannelWriter(std::function<int()> open) : m_open(std::move(open)) {}

    /// Nothing may be written afterwards.
    void unmap();

    /// Writes whole frames that are already encoded.
    void write(std::string_view frames);

    template <class Record>
    void write(std::span<const Record> records) {
        writeFrame(Record::frameType, records.data(), records.size_bytes());
    }
    void write(const CallRecord& record) { writeFrame(FrameType::Calls, &record, sizeof record); }
    void write(const PhaseRecord& record) { writeFrame(FrameType::Phases, &record, sizeof record); }

private:
    void writeFrame(FrameType type, const void* payload, size_t size);
    void append(const void* data, size_t size);

    void map(int descriptor);
    bool isOpen();

    std::function<int()> m_open;
    RingHeader* m_header = nullptr;
    char* m_data = nullptr;
    size_t m_capacity = 0;
    std::mutex m_mutex;
};

/// The recorder's end, which owns the memory.
class ChannelReader {
public:
    explicit ChannelReader(size_t capacity = size_t{4} << 20);
    /// Of a ring that a process has made in a file. Throws std::system_error.
    explicit ChannelReader(const std::string& path);
    /// A writer that lives on then finds the ring never full.
    ~ChannelReader();
    ChannelReader(const ChannelReader&) = delete;
    ChannelReader& operator=(const ChannelReader&) = delete;

    int descriptor() const { return m_descriptor; }

    /// Appends what has been written since the last read, and returns its size.
    size_t read(std::string& into);

private:
    int m_descriptor;
    RingHeader* m_header;
    size_t m_capacity;
    uint64_t m_consumed = 0;
};

} // namespace tfscope::protocol
