#include "runtime/core/memory.h"

#include "runtime/core/error.h"

#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>

namespace tfscope::runtime {

namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool kPooling = false; // A pool would hide overruns and uses after free.
#else
constexpr bool kPooling = true;
#endif

constexpr size_t kBlockAlignment = 64;
constexpr size_t kLargestLocalBlock = size_t{16} << 10;
constexpr size_t kLargestPooledBlock = size_t{128} << 20;
constexpr size_t kLocalPoolLimit = size_t{2} << 20;
constexpr size_t kSharedPoolLimit = size_t{256} << 20;
constexpr size_t kHugePage = size_t{2} << 20;

struct SizeClass {
    size_t index;
    size_t bytes;
};

/// Multiples of 64 up to 256, and then four classes to each doubling.
SizeClass classOf(size_t bytes) {
    if (bytes <= 256) {
        const size_t units = (bytes + 63) / 64;
        return {units, units * 64};
    }
    const int shift = static_cast<int>(std::bit_width(bytes - 1)) - 3;
    const size_t quarters = ((bytes - 1) >> shift) + 1;
    return {4 * static_cast<size_t>(shift - 6) + quarters, quarters << shift};
}

struct BlockPool {
    void* take(SizeClass size) {
        void* block = heads[size.index];
        if (block) {
            heads[size.index] = *static_cast<void**>(block);
            held -= size.bytes;
        }
        return block;
    }
    void give(void* block, SizeClass size) {
        *static_cast<void**>(block) = heads[size.index];
        heads[size.index] = block;
        held += size.bytes;
    }
    void drain() {
        for (void*& head : heads) {
            while (void* block = head) {
                head = *static_cast<void**>(block);
                std::free(block);
            }
        }
        held = 0;
    }

    void* heads[88];
    size_t held;
    size_t limit;
};

/// Trivial, so that using it needs no guard. It starts with no room, and gets some when its thread first allocates.
constinit thread_local BlockPool localPool{};

struct LocalPoolOwner {
    LocalPoolOwner() { localPool.limit = kLocalPoolLimit; }
    ~LocalPoolOwner() {
        localPool.drain();
        localPool.limit = 0;
    }
};

constinit BlockPool sharedPool{};
constinit std::mutex sharedPoolMutex;
[[maybe_unused]] const int kPoolForkHandlers =
    pthread_atfork([] { sharedPoolMutex.lock(); }, [] { sharedPoolMutex.unlock(); }, [] { sharedPoolMutex.unlock(); });

void* freshBlock(size_t bytes) {
    thread_local const LocalPoolOwner owner;
    const bool huge = kPooling && bytes >= kHugePage;
    void* block = nullptr;
    if (bytes > (size_t{1} << 40) || posix_memalign(&block, huge ? kHugePage : kBlockAlignment, bytes) != 0)
        fail(ErrorCode::ResourceExhausted, "there is no memory for a tensor of {} bytes", bytes);
    if (huge)
        madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
    return block;
}

constinit std::atomic<int64_t> largeBytes{0};

void countLarge(const void* block, size_t bytes, bool allocated) {
    largeBytes.fetch_add(allocated ? static_cast<int64_t>(bytes) : -static_cast<int64_t>(bytes),
                         std::memory_order_relaxed);
    if (const BlockListener* listener = blockListener())
        (*listener)(block, bytes, allocated);
}

void* takeBlock(size_t bytes) {
    if (!kPooling || bytes > kLargestPooledBlock)
        return freshBlock(bytes);
    const SizeClass size = classOf(bytes);
    void* block = nullptr;
    if (bytes <= kLargestLocalBlock) {
        block = localPool.take(size);
    } else {
        const std::lock_guard lock(sharedPoolMutex);
        block = sharedPool.take(size);
    }
    return block ? block : freshBlock(size.bytes);
}

} // namespace

int64_t largeBytesInUse() {
    return largeBytes.load(std::memory_order_relaxed);
}

const BlockListener*& blockListener() {
    constinit static thread_local const BlockListener* listener = nullptr;
    return listener;
}

void* allocateBlock(size_t bytes) {
    void* block = takeBlock(bytes);
    if (bytes > kLargestLocalBlock)
        countLarge(block, bytes, true);
    return block;
}

void freeBlock(void* block, size_t bytes) noexcept {
    if (bytes > kLargestLocalBlock)
        countLarge(block, bytes, false);
    if (!kPooling || bytes > kLargestPooledBlock)
        return std::free(block);
    const SizeClass size = classOf(bytes);
    if (bytes <= kLargestLocalBlock) {
        BlockPool& pool = localPool;
        return pool.held < pool.limit ? pool.give(block, size) : std::free(block);
    }
    const std::lock_guard lock(sharedPoolMutex);
    // Starting again lets the pool follow a program whose sizes change.
    if (sharedPool.held + size.bytes > kSharedPoolLimit)
        sharedPool.drain();
    sharedPool.give(block, size);
}

} // namespace tfscope::runtime
