#include "runtime/ops/tensor_math.h"

#include "runtime/cpu/thread_pool.h"
#include "runtime/cpu/walker.h"
#include "runtime/ops/tensor_moves.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime::ops {
namespace {

/// A short row that is broadcast over many (a bias) is first repeated, so that the loop gets long runs.
bool runOverRepeatedRow(ElementLoop loop, Tensor& out, const Tensor& a, const Tensor& b, const cpu::Walker& walker,
                        int64_t cost) {
    const int64_t width = walker.size();
    if (walker.axes() != 2 || width > 128 || walker.size(1) < 64 || !kPlainTypes.contains(a.dtype()))
        return false;
    const bool firstIsRow = a.size() == width && walker.step(1, 1) == 0 && b.size() == out.size();
    if (!firstIsRow && !(b.size() == width && walker.step(2, 1) == 0 && a.size() == out.size()))
        return false;
    const int64_t rows = std::min(512 / width, walker.size(1) / 8);
    const Tensor block = readStrided(firstIsRow ? a : b, {0, {0, 1}}, {rows, width});
    cpu::parallelFor((out.size() + block.size() - 1) / block.size(), block.size() * cost,
                     [&](int64_t begin, int64_t end) {
                         for (int64_t at = begin * block.size(); at < end * block.size(); at += block.size()) {
                             loop(addressOf(out, at), firstIsRow ? block.data() : addressOf(a, at),
                                  firstIsRow ? addressOf(b, at) : block.data(), std::min(block.size(), out.size() - at),
                                  Repeated::Neither);
                         }
                     });
    return true;
}

ElementLoop loopOfOp(std::string_view name, DType dtype) {
    return elementLoopOf(opNamed(name), dtype);
}

void requireWidening(DType dtype) {
    if (wideTypeOf(dtype) == dtype)
        failUnsupported(dtype);
}

} // namespace

DType wideTypeOf(DType dtype) {
    switch (dtype) {
    case DType::Float16:
    case DType::BFloat16: return DType::Float32;
    case DType::Bool:
    case DType::Int8:
    case DType::Int16:
    case DType::UInt8:
    case DType::UInt16: return DType::Int32;
    case DType::UInt32: return DType::Int64;
    case DType::Complex64: return DType::Complex128;
    default: return dtype;
    }
}

void runBroadcast(ElementLoop loop, Tensor& out, const Tensor& a, const Tensor& b, int64_t cost) {
    const int64_t size = out.size();
    const bool wholeA = a.size() == size;
    const bool wholeB = b.size() == size;
    if ((wholeA || a.size() == 1) && (wholeB || b.size() == 1)) {
        const Repeated repeated = !wholeA ? Repeated::First : wholeB ? Repeated::Neither : Repeated::Second;
        return cpu::parallelFor(size, cost, [&](int64_t begin, int64_t end) {
            loop(addressOf(out, begin), addressOf(a, wholeA ? begin : 0), addressOf(b, wholeB ? begin : 0), end - begin,
                 repeated);
        });
    }
    const Dims outSteps = stepsOf(out.shape());
    const Dims aSteps = broadcastSteps(a.shape(), out.rank());
    const Dims bSteps = broadcastSteps(b.shape(), out.rank());
    const cpu::Walker walker(out.shape().dims(), {outSteps.data(), aSteps.data(), bSteps.data()});
    if (runOverRepeatedRow(loop, out, a, b, walker, cost))
        return;
    const Repeated repeated = walker.step(1) == 0   ? Repeated::First
                              : walker.step(2) == 0 ? Repeated::Second
                                                    : Repeated::Neither;
    walker.walkInParallel(cost, [&](const int64_t* offsets, int64_t count) {
        loop(addressOf(out, offsets[0]), addressOf(a, offsets[1]), addressOf(b, offsets[2]), count, repeated);
    });
}

Tensor combine(std::string_view op, const Tensor& a, const Tensor& b) {
    const ElementLoop loop = loopOfOp(op, a.dtype());
    if (!loop) {
        requireWidening(a.dtype());
        return converted(combine(op, widened(a), widened(b)), a.dtype());
    }
    Tensor result(a.dtype(), broadcastShapes(a.shape(), b.shape()));
    runBroadcast(loop, result, a, b);
    return result;
}

void combineInto(Tensor& target, std::string_view op, const Tensor& operand) {
    const ElementLoop loop = target.isUnique() ? loopOfOp(op, target.dtype()) : nullptr;
    if (loop)
        runBroadcast(loop, target, target, operand);
    else
        target = combine(op, target, operand);
}

void scatterRows(Tensor& target, std::string_view op, std::span<const int64_t> rows, int64_t width,
                 const Tensor& updates) {
    const ElementLoop loop = op.empty() ? nullptr : loopOfOp(op, target.dtype());
    if (!op.empty() && !loop) {
        requireWidening(target.dtype());
        Tensor wide = widened(target);
        scatterRows(wide, op, rows, width, widened(updates));
        target = converted(wide, target.dtype());
        return;
    }
    const bool shared = updates.rank() == 0;
    const Tensor source = shared ? broadcasted(updates, {width}) : updates;
    for (size_t i = 0; width > 0 && i < rows.size(); ++i) {
        if (rows[i] < 0)
            continue;
        const int64_t from = shared ? 0 : static_cast<int64_t>(i) * width;
        std::byte* row = addressOf(target, rows[i] * width);
        if (loop)
            loop(row, row, addressOf(source, from), width, Repeated::Neither);
        else
            copyElements(target, rows[i] * width, source, from, width);
    }
}

} // namespace tfscope::runtime::ops
