#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tfscope::runtime {

/// 64-byte-aligned memory from a pool that keeps freed blocks by size class, up to a limit. Fresh pages cost a fault
/// each, which for a large elementwise op is more than the arithmetic. Throws ResourceExhausted.
void* allocateBlock(size_t bytes);
/// `bytes` is what was asked for. Any thread may free a block.
void freeBlock(void* block, size_t bytes) noexcept;

/// In blocks of over 16 KiB. Smaller ones are not counted, so that they need no shared counter.
int64_t largeBytesInUse();
/// Hears of each such block that this thread allocates or frees, if it is set. It must not throw.
using BlockListener = std::function<void(const void* block, size_t bytes, bool allocated)>;
const BlockListener*& blockListener();

} // namespace tfscope::runtime
