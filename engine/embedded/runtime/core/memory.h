#pragma once

#include <cstddef>

namespace tfscope::runtime {

/// 64-byte-aligned memory from a pool that keeps freed blocks by size class, up to a limit. Fresh pages cost a fault
/// each, which for a large elementwise op is more than the arithmetic. Throws ResourceExhausted.
void* allocateBlock(size_t bytes);
/// `bytes` is what was asked for. Any thread may free a block.
void freeBlock(void* block, size_t bytes) noexcept;

} // namespace tfscope::runtime
