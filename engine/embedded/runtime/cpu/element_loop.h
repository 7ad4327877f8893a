#pragma once

#include <cstdint>

namespace tfscope::cpu {

/// Which operand of a binary loop is one element that stands for all.
enum class Repeated : uint8_t { Neither, First, Second };

/// A flat loop of an elementwise op: `out[i] = f(a[i], b[i])`. Unary ops ignore `b`. `out` may be `a` or `b`. It runs
/// on the calling thread, with any alignment and any count, and may throw. An element's result does not depend on its
/// position, so a tensor may be cut into blocks anywhere.
using ElementLoop = void (*)(void* out, const void* a, const void* b, int64_t count, Repeated repeated);

} // namespace tfscope::cpu
