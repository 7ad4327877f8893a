#include "runtime/ops/tensor_moves.h"

#include "runtime/core/accelerator.h"
#include "runtime/cpu/loops.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/cpu/walker.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime::ops {
namespace {

template <int width>
void copyEach(std::byte* to, int64_t toStep, const std::byte* from, int64_t fromStep, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
        std::memcpy(to + i * toStep * width, from + i * fromStep * width, width);
}

/// Doubling the part already written fills at the speed of memcpy, whatever the element's size.
void repeatBytes(std::byte* to, const std::byte* element, size_t width, size_t total) {
    std::memcpy(to, element, width);
    for (size_t done = width; done < total;) {
        const size_t length = std::min({done, total - done, size_t{8192}});
        std::memcpy(to + done, to, length);
        done += length;
    }
}

void copyRun(Tensor& to, int64_t toOffset, int64_t toStep, const Tensor& from, int64_t fromOffset, int64_t fromStep,
             int64_t count) {
    if (!kPlainTypes.contains(to.dtype())) {
        for (int64_t i = 0; i < count; ++i)
            copyElements(to, toOffset + i * toStep, from, fromOffset + i * fromStep, 1);
        return;
    }
    std::byte* target = addressOf(to, toOffset);
    const std::byte* source = addressOf(from, fromOffset);
    const size_t width = sizeOf(to.dtype());
    if (toStep == 1 && fromStep == 1 && count > 2) {
        std::memcpy(target, source, count * width);
        return;
    }
    if (toStep == 1 && fromStep == 0 && count > 64)
        return repeatBytes(target, source, width, count * width);
    switch (width) {
    case 1: return copyEach<1>(target, toStep, source, fromStep, count);
    case 2: return copyEach<2>(target, toStep, source, fromStep, count);
    case 4: return copyEach<4>(target, toStep, source, fromStep, count);
    case 8: return copyEach<8>(target, toStep, source, fromStep, count);
    default: return copyEach<16>(target, toStep, source, fromStep, count);
    }
}

/// Copies in square blocks when the innermost axis of the target is not that of the source.
template <typename T>
bool copyAsMatrices(T* to, const T* from, const cpu::Walker& walker) {
    int across = 1;
    while (across < walker.axes() && walker.step(1, across) != 1)
        ++across;
    if (across == walker.axes() || walker.step(0) != 1 || walker.step(1) <= 1 || walker.size() < 8 ||
        walker.size(across) < 8)
        return false;

    constexpr int64_t side = 64;
    const int64_t bands = (walker.size(across) + side - 1) / side;
    const int64_t matrices = walker.positions() / walker.size() / walker.size(across);
    cpu::parallelFor(matrices * bands, walker.size() * side * 2, [&](int64_t begin, int64_t end) {
        for (int64_t item = begin; item < end; ++item) {
            const int64_t first = item % bands * side;
            int64_t toOffset = first * walker.step(0, across);
            int64_t fromOffset = first;
            for (int64_t axis = 1, rest = item / bands; axis < walker.axes(); ++axis) {
                if (axis == across)
                    continue;
                toOffset += rest % walker.size(axis) * walker.step(0, axis);
                fromOffset += rest % walker.size(axis) * walker.step(1, axis);
                rest /= walker.size(axis);
            }
            cpu::loopsOf<T>().transpose(from + fromOffset, walker.step(1), to + toOffset, walker.step(0, across),
                                        walker.size(), std::min(side, walker.size(across) - first));
        }
    });
    return true;
}

} // namespace

Dims stepsOf(const Shape& shape) {
    Dims steps(shape.dims().size());
    // An empty tensor's other dimensions may multiply past any integer, and its steps are never taken.
    uint64_t step = 1;
    for (size_t axis = steps.size(); axis-- > 0;) {
        steps[axis] = static_cast<int64_t>(step);
        step *= shape[axis];
    }
    return steps;
}

Dims broadcastSteps(const Shape& shape, int rank) {
    const Dims own = stepsOf(shape);
    Dims steps(rank, 0);
    for (int axis = 0; axis < shape.rank(); ++axis)
        steps[rank - shape.rank() + axis] = shape[axis] == 1 ? 0 : own[axis];
    return steps;
}

int64_t extent(const Tensor& tensor, int first, int last) {
    uint64_t count = 1;
    for (int axis = first; axis < std::min(last, tensor.rank()); ++axis)
        count *= tensor.shape()[axis];
    return static_cast<int64_t>(count);
}

void copyStrided(Tensor& to, const Layout& toLayout, const Tensor& from, const Layout& fromLayout, const Shape& sizes) {
    if (movesOnDevice)
        return accelerator->copyStrided(to, toLayout.offset, toLayout.steps, from, fromLayout.offset, fromLayout.steps,
                                        sizes);
    const cpu::Walker walker(sizes.dims(), {toLayout.steps.data(), fromLayout.steps.data()});
    if (walker.positions() == 0)
        return;
    const size_t width = kPlainTypes.contains(to.dtype()) ? sizeOf(to.dtype()) : 0;
    if (width == 4 &&
        copyAsMatrices(to.data<float>() + toLayout.offset, from.data<float>() + fromLayout.offset, walker))
        return;
    if (width == 8 &&
        copyAsMatrices(to.data<double>() + toLayout.offset, from.data<double>() + fromLayout.offset, walker))
        return;
    walker.walkInParallel(1, [&](const int64_t* offsets, int64_t count) {
        copyRun(to, toLayout.offset + offsets[0], walker.step(0), from, fromLayout.offset + offsets[1], walker.step(1),
                count);
    });
}

Tensor readStrided(const Tensor& from, const Layout& layout, const Shape& sizes) {
    if (movesOnDevice)
        return accelerator->readStrided(from, layout.offset, layout.steps, sizes);
    Tensor result(from.dtype(), sizes);
    copyStrided(result, {0, stepsOf(sizes)}, from, layout, sizes);
    return result;
}

Tensor broadcasted(const Tensor& tensor, const Shape& shape) {
    if (tensor.size() == shape.elementCount())
        return tensor.reshaped(shape);
    return readStrided(tensor, {0, broadcastSteps(tensor.shape(), shape.rank())}, shape);
}

Tensor transposed(const Tensor& tensor, std::span<const int64_t> permutation) {
    const Dims own = stepsOf(tensor.shape());
    Dims sizes;
    Dims steps;
    bool reorders = false;
    int64_t latest = -1;
    for (const int64_t axis : permutation) {
        sizes.push_back(tensor.shape()[axis]);
        steps.push_back(own[axis]);
        if (sizes.back() != 1)
            reorders |= std::exchange(latest, axis) > axis;
    }
    return reorders ? readStrided(tensor, {0, steps}, sizes) : tensor.reshaped(sizes);
}

Tensor writable(Tensor tensor) {
    return tensor.isUnique() ? std::move(tensor) : tensor.clone();
}

Tensor concatenated(std::span<const Tensor> parts, int axis, const Shape& shape) {
    Tensor result(parts[0].dtype(), shape);
    if (result.size() == 0)
        return result;
    const int64_t rows = extent(result, 0, axis);
    const int64_t width = result.size() / rows;
    int64_t offset = 0;
    for (const Tensor& part : parts) {
        const int64_t length = part.size() / rows;
        if (rows == 1 && length > 0 && length < cpu::parallelCost)
            copyRun(result, offset, 1, part, 0, 1, length);
        else
            copyStrided(result, {offset, {width, 1}}, part, {0, {length, 1}}, {rows, length});
        offset += length;
    }
    return result;
}

Tensor stacked(std::span<const Tensor> parts) {
    return concatenated(parts, 0, Shape{static_cast<int64_t>(parts.size())} + parts[0].shape());
}

Tensor gatherRows(const Tensor& from, std::span<const int64_t> rows, int64_t width, const Shape& shape) {
    Tensor result(from.dtype(), shape);
    if (result.size() == 0)
        return result;
    cpu::parallelFor(static_cast<int64_t>(rows.size()), width + 16, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
            copyRun(result, i * width, 1, from, rows[i] * width, 1, width);
    });
    return result;
}

Tensor gatherAlong(const Tensor& from, int axis, std::span<const int64_t> indices) {
    Shape shape = from.shape();
    const auto count = static_cast<int64_t>(indices.size());
    shape[axis] = count;
    Tensor result(from.dtype(), shape);
    if (result.size() == 0)
        return result;
    const int64_t width = extent(from, axis + 1);
    const int64_t length = from.shape()[axis];
    cpu::parallelFor(result.size() / width, width + 16, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
            copyRun(result, i * width, 1, from, (i / count * length + indices[i % count]) * width, 1, width);
    });
    return result;
}

} // namespace tfscope::runtime::ops
