#pragma once

#include "runtime/cpu/function_ref.h"

#include <cstdint>
#include <initializer_list>
#include <span>

namespace tfscope::cpu {

/// Walks an index space in row-major order on behalf of a few operands, each with its own step along every axis (0
/// where it is broadcast). Axes that all operands cross evenly are merged, so the innermost runs are as long as they
/// can be. Broadcasting, slicing, tiling and transposing are all walks.
class Walker {
public:
    static constexpr int maxOperands = 4;
    /// Receives each operand's offset, in elements, at the start of a run of `count` positions.
    using Visitor = FunctionRef<void(const int64_t* offsets, int64_t count)>;

    /// Each of `steps` points to one step per axis. The product of `sizes` must fit an int64_t.
    Walker(std::span<const int64_t> sizes, std::initializer_list<const int64_t*> steps);

    int64_t positions() const { return m_positions; }

    /// The merged axes count from the innermost, 0, which always exists.
    int axes() const { return m_axisCount; }
    int64_t size(int axis = 0) const { return m_axes[axis].size; }
    int64_t step(int operand, int axis = 0) const { return m_axes[axis].steps[operand]; }

    void walk(Visitor visit) const { walk(0, m_positions, visit); }
    void walk(int64_t begin, int64_t end, Visitor visit) const;
    /// Shares the walk between threads; `cost` is that of one position, as for parallelFor.
    void walkInParallel(int64_t cost, Visitor visit) const;

private:
    struct Axis {
        int64_t size;
        int64_t steps[maxOperands];
    };
    // Axes of size 1 are dropped, and 64 longer ones would overflow the count of positions.
    static constexpr int maxAxes = 64;

    Axis m_axes[maxAxes];
    int m_axisCount = 0;
    int64_t m_positions = 1;
};

} // namespace tfscope::cpu
