#pragma once

#include "runtime/cpu/function_ref.h"

#include <cstdint>

namespace tfscope::cpu {

/// How many threads share parallel work, the caller included: TFSCOPE_THREADS if set, else the cores that the
/// process's affinity and cgroup quota allow.
int threadCount();

/// Runs task(0) to task(count - 1) on the pool and the calling thread, and returns when all have ended. The first
/// exception is rethrown. While the pool serves another call (an outer one, or another thread's), the tasks run on the
/// caller alone. The pool starts on first use, and again in the child of a fork.
void runTasks(int64_t count, FunctionRef<void(int64_t)> task);

/// The work below which one thread is faster than several, in the cost of one vectorised float addition.
constexpr int64_t parallelCost = 32768;

using RangeBody = FunctionRef<void(int64_t begin, int64_t end)>;
void splitAcrossThreads(int64_t count, int64_t itemCost, RangeBody body);

/// Calls body on ranges that cover [0, count) once, on several threads if that pays. See parallelCost for the unit.
template <typename Body>
void parallelFor(int64_t count, int64_t itemCost, const Body& body) {
    if (count > 1 && static_cast<double>(count) * static_cast<double>(itemCost) >= parallelCost)
        splitAcrossThreads(count, itemCost, body);
    else if (count > 0)
        body(int64_t{0}, count);
}

} // namespace tfscope::cpu
