#include "protocol/channel.h"

#include <algorithm>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace tfscope::protocol {
namespace {

bool inForkedChild = false;

[[noreturn]] void failChannel() {
    throw std::system_error(errno, std::generic_category(), "cannot set up the worker's channel");
}

RingHeader* mapRing(int descriptor, size_t capacity) {
    void* memory = mmap(nullptr, sizeof(RingHeader) + capacity, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        failChannel();
    return static_cast<RingHeader*>(memory);
}

} // namespace

ChannelWriter::ChannelWriter(int descriptor) {
    struct stat status {};
    if (fstat(descriptor, &status) != 0)
        failChannel();
    m_capacity = static_cast<size_t>(status.st_size) - sizeof(RingHeader);
    m_header = mapRing(descriptor, m_capacity);
    m_data = reinterpret_cast<char*>(m_header + 1);
    pthread_atfork(nullptr, nullptr, [] { inForkedChild = true; });
}

void ChannelWriter::write(std::string_view frames) {
    if (inForkedChild)
        return;
    const std::lock_guard lock(m_mutex);
    append(frames.data(), frames.size());
}

void ChannelWriter::writeFrame(FrameType type, const void* payload, size_t size) {
    if (inForkedChild || size == 0)
        return;
    const FrameHeader header{static_cast<uint32_t>(size), type};
    const std::lock_guard lock(m_mutex);
    append(&header, sizeof header);
    append(payload, size);
}

void ChannelWriter::append(const void* data, size_t size) {
    const char* next = static_cast<const char*>(data);
    while (size > 0) {
        const uint64_t written = m_header->written.load(std::memory_order_relaxed);
        const size_t room = m_capacity - (written - m_header->consumed.load(std::memory_order_acquire));
        if (room == 0) {
            usleep(200); // The worker dies with the recorder, so this cannot wait for ever.
            continue;
        }
        const size_t offset = written % m_capacity;
        const size_t part = std::min({size, room, m_capacity - offset});
        std::memcpy(m_data + offset, next, part);
        m_header->written.store(written + part, std::memory_order_release);
        next += part;
        size -= part;
    }
}

ChannelReader::ChannelReader(size_t capacity)
    : m_descriptor(memfd_create("tfscope-channel", MFD_CLOEXEC)), m_capacity(capacity) {
    if (m_descriptor < 0 || ftruncate(m_descriptor, static_cast<off_t>(sizeof(RingHeader) + capacity)) != 0)
        failChannel();
    m_header = mapRing(m_descriptor, capacity);
}

ChannelReader::~ChannelReader() {
    munmap(m_header, sizeof(RingHeader) + m_capacity);
    close(m_descriptor);
}

size_t ChannelReader::read(std::string& into) {
    // A crashing worker can scribble on the header, so the size is never trusted beyond the ring.
    const size_t size = std::min<uint64_t>(m_header->written.load(std::memory_order_acquire) - m_consumed, m_capacity);
    const char* data = reinterpret_cast<const char*>(m_header + 1);
    const size_t offset = m_consumed % m_capacity;
    const size_t first = std::min(size, m_capacity - offset);
    into.append(data + offset, first).append(data, size - first);
    m_consumed += size;
    m_header->consumed.store(m_consumed, std::memory_order_release);
    return size;
}

} // namespace tfscope::protocol
