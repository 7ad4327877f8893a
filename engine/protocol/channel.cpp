#include "protocol/channel.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace tfscope::protocol {
namespace {

constexpr uint64_t everythingConsumed = uint64_t{1} << 62;

[[noreturn]] void failChannel() {
    throw std::system_error(errno, std::generic_category(), "cannot set up the worker's channel");
}

size_t capacityOf(int descriptor) {
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || static_cast<size_t>(status.st_size) <= sizeof(RingHeader))
        failChannel();
    return static_cast<size_t>(status.st_size) - sizeof(RingHeader);
}

RingHeader* mapRing(int descriptor, size_t capacity) {
    void* memory = mmap(nullptr, sizeof(RingHeader) + capacity, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        failChannel();
    return static_cast<RingHeader*>(memory);
}

} // namespace

ChannelWriter::ChannelWriter(int descriptor) {
    map(descriptor);
}

void ChannelWriter::map(int descriptor) {
    m_capacity = capacityOf(descriptor);
    m_header = mapRing(descriptor, m_capacity);
    m_data = reinterpret_cast<char*>(m_header + 1);
}

void ChannelWriter::unmap() {
    munmap(std::exchange(m_header, nullptr), sizeof(RingHeader) + m_capacity);
}

bool ChannelWriter::isOpen() {
    if (const int descriptor = m_open ? std::exchange(m_open, nullptr)() : -1; descriptor >= 0)
        map(descriptor);
    return m_header != nullptr;
}

void ChannelWriter::write(std::string_view frames) {
    if (!isOpen())
        return;
    const std::lock_guard lock(m_mutex);
    append(frames.data(), frames.size());
}

void ChannelWriter::writeFrame(FrameType type, const void* payload, size_t size) {
    if (size == 0 || !isOpen())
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
            if (m_header->reader != 0 && kill(static_cast<pid_t>(m_header->reader), 0) != 0)
                m_header->consumed = everythingConsumed;
            usleep(200);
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

ChannelReader::ChannelReader(const std::string& path)
    : m_descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW)), m_capacity(capacityOf(m_descriptor)) {
    m_header = mapRing(m_descriptor, m_capacity);
}

ChannelReader::~ChannelReader() {
    m_header->consumed = everythingConsumed;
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
