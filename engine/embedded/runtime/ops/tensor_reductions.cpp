#include "runtime/cpu/loops.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace tfscope::runtime::ops {
namespace {

template <typename T>
T foldRow(Reduction reduction, const T* x, int64_t length) {
    if constexpr (std::is_floating_point_v<T>) {
        const cpu::FloatLoops<T>& loops = cpu::loopsOf<T>();
        if (reduction != Reduction::Prod)
            return (reduction == Reduction::Sum   ? loops.sum
                    : reduction == Reduction::Max ? loops.max
                                                  : loops.min)(x, length);
    } else if constexpr (std::is_integral_v<T>) {
        if (reduction == Reduction::Max || reduction == Reduction::Min)
            return *(reduction == Reduction::Max ? std::max_element(x, x + length) : std::min_element(x, x + length));
    }
    auto result = wrapping(x[0]);
    for (int64_t i = 1; i < length; ++i)
        result = reduction == Reduction::Sum ? result + wrapping(x[i]) : result * wrapping(x[i]);
    return static_cast<T>(result);
}

/// Folds `length` rows of `width` bytes into one. Narrow rows are taken several at a time, to give the loop long runs.
void foldColumns(ElementLoop loop, const std::byte* x, int64_t length, int64_t inner, int64_t width, std::byte* out) {
    constexpr int64_t bufferBytes = 2048;
    const int64_t group = std::min(bufferBytes / width, length / 8);
    int64_t row = 1;
    if (group > 1) {
        alignas(64) std::byte partial[bufferBytes];
        foldColumns(loop, x, length / group, inner * group, width * group, partial);
        std::memcpy(out, partial, width);
        for (int64_t part = 1; part < group; ++part)
            loop(out, out, partial + part * width, inner, Repeated::Neither);
        row = length - length % group;
    } else {
        std::memcpy(out, x, width);
    }
    for (; row < length; ++row)
        loop(out, out, x + row * width, inner, Repeated::Neither);
}

/// Folds `blocks` consecutive blocks of [length, inner], from element `from` of x to element `to` of out.
void foldBlocks(Reduction reduction, const Tensor& x, int64_t from, int64_t blocks, int64_t length, int64_t inner,
                Tensor& out, int64_t to) {
    if (inner == 1) {
        return visitWideNumber(x.dtype(), [&]<typename T>(T) {
            for (int64_t block = 0; block < blocks; ++block)
                out.data<T>()[to + block] = foldRow(reduction, x.data<T>() + from + block * length, length);
        });
    }
    const ElementLoop loop = elementLoopOf(opNamed(binaryOpOf(reduction)), x.dtype());
    if (!loop)
        failUnsupported(x.dtype());
    for (int64_t block = 0; block < blocks; ++block) {
        foldColumns(loop, addressOf(x, from + block * length * inner), length, inner,
                    inner * static_cast<int64_t>(sizeOf(x.dtype())), addressOf(out, to + block * inner));
    }
}

} // namespace

std::string_view binaryOpOf(Reduction reduction) {
    static constexpr std::string_view names[] = {"AddV2", "Mul", "Maximum", "Minimum"};
    return names[static_cast<int>(reduction)];
}

Tensor identityOf(Reduction reduction, DType dtype) {
    if (reduction == Reduction::Sum || reduction == Reduction::Prod)
        return Tensor::filled(dtype, Shape(), reduction == Reduction::Prod);
    const bool lowest = reduction == Reduction::Max;
    if (kFloatTypes.contains(dtype))
        return Tensor::filled(dtype, Shape(), (lowest ? -1 : 1) * std::numeric_limits<double>::infinity());
    Tensor result;
    visitAmong<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>(
        dtype, [&]<typename T>(T) {
            result = Tensor::scalar<T>(lowest ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max());
        });
    return result;
}

Tensor reducedMiddle(const Tensor& tensor, Reduction reduction, int64_t outer, int64_t length, int64_t inner) {
    if (tensor.size() == 0)
        return broadcasted(identityOf(reduction, tensor.dtype()), {outer, inner});
    if (wideTypeOf(tensor.dtype()) != tensor.dtype())
        return converted(reducedMiddle(widened(tensor), reduction, outer, length, inner), tensor.dtype());

    // A fixed number of parts makes the rounding the same on any number of threads.
    constexpr int64_t parts = 8;
    if (outer == 1 && length >= 8 * parts && tensor.size() >= 2 * cpu::parallelCost) {
        Tensor partial(tensor.dtype(), {parts, inner});
        cpu::runTasks(parts, [&](int64_t part) {
            const int64_t begin = length * part / parts;
            foldBlocks(reduction, tensor, begin * inner, 1, length * (part + 1) / parts - begin, inner, partial,
                       part * inner);
        });
        return reducedMiddle(partial, reduction, 1, parts, inner);
    }
    Tensor result(tensor.dtype(), {outer, inner});
    cpu::parallelFor(outer, length * inner + 16, [&](int64_t begin, int64_t end) {
        foldBlocks(reduction, tensor, begin * length * inner, end - begin, length, inner, result, begin * inner);
    });
    return result;
}

Tensor reduced(const Tensor& tensor, Reduction reduction, std::span<const bool> axes) {
    Shape shape = tensor.shape();
    for (size_t axis = 0; axis < axes.size(); ++axis)
        shape[axis] = axes[axis] ? 1 : shape[axis];
    if (tensor.size() == 0)
        return broadcasted(identityOf(reduction, tensor.dtype()), shape);

    // Each run of neighbouring axes is reduced in one pass, from the innermost.
    Tensor result = widened(tensor);
    int64_t inner = 1;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
        int64_t length = 1;
        for (; axis >= 0 && (axes[axis] || tensor.shape()[axis] == 1); --axis)
            length *= tensor.shape()[axis];
        if (length > 1)
            result = reducedMiddle(result, reduction, result.size() / length / inner, length, inner);
        if (axis >= 0)
            inner *= tensor.shape()[axis];
    }
    return converted(result, tensor.dtype()).reshaped(shape);
}

} // namespace tfscope::runtime::ops
