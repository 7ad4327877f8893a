#include "runtime/cpu/walker.h"

#include "runtime/cpu/thread_pool.h"

#include <algorithm>

namespace tfscope::cpu {

Walker::Walker(std::span<const int64_t> sizes, std::initializer_list<const int64_t*> steps) {
    if (std::ranges::find(sizes, 0) != sizes.end())
        m_positions = 0;
    for (size_t index = sizes.size(); m_positions > 0 && index-- > 0;) {
        if (sizes[index] == 1)
            continue;
        m_positions *= sizes[index];
        Axis axis{sizes[index], {}};
        bool continuesInner = m_axisCount > 0;
        for (size_t operand = 0; operand < steps.size(); ++operand) {
            axis.steps[operand] = steps.begin()[operand][index];
            if (continuesInner) {
                const Axis& inner = m_axes[m_axisCount - 1];
                continuesInner = axis.steps[operand] == inner.steps[operand] * inner.size;
            }
        }
        if (continuesInner)
            m_axes[m_axisCount - 1].size *= axis.size;
        else
            m_axes[m_axisCount++] = axis;
    }
    if (m_axisCount == 0)
        m_axes[m_axisCount++] = {m_positions, {1, 1, 1, 1}};
}

void Walker::walk(int64_t begin, int64_t end, Visitor visit) const {
    if (begin >= end)
        return;
    int64_t index[maxAxes];
    int64_t offsets[maxOperands] = {};
    const auto move = [&](int axis, int64_t distance) {
        index[axis] += distance;
        for (int operand = 0; operand < maxOperands; ++operand)
            offsets[operand] += distance * m_axes[axis].steps[operand];
    };
    int64_t rest = begin;
    for (int axis = 0; axis < m_axisCount; ++axis) {
        index[axis] = 0;
        if (rest > 0) {
            move(axis, rest % m_axes[axis].size);
            rest /= m_axes[axis].size;
        }
    }
    for (int64_t left = end - begin;;) {
        const int64_t count = std::min(left, m_axes[0].size - index[0]);
        visit(offsets, count);
        left -= count;
        if (left == 0)
            return;
        if (index[0] != 0)
            move(0, -index[0]);
        int axis = 1;
        for (; index[axis] + 1 == m_axes[axis].size; ++axis)
            move(axis, -index[axis]);
        move(axis, 1);
    }
}

void Walker::walkInParallel(int64_t cost, Visitor visit) const {
    // Starting a run costs about as much as 32 vectorised elements.
    const int64_t overhead = 32 / std::max<int64_t>(size(), 1);
    parallelFor(m_positions, cost + overhead, [&](int64_t begin, int64_t end) { walk(begin, end, visit); });
}

} // namespace tfscope::cpu
