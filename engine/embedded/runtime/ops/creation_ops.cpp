// Ops that make a tensor from a description.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <cmath>

namespace tfscope::runtime::ops {
namespace {

template <class T>
int64_t stepsInRange(T start, T limit, T delta) {
    if (delta == 0)
        fail("the step of a range cannot be 0");
    if (delta > 0 ? start > limit : start < limit)
        fail("a range cannot get from {} to {} in steps of {}", start, limit, delta);
    if constexpr (std::is_integral_v<T>) {
        const auto distance = delta > 0 ? wrapping(limit) - wrapping(start) : wrapping(start) - wrapping(limit);
        const auto stride = delta > 0 ? wrapping(delta) : -wrapping(delta);
        if (const uint64_t count = distance / stride + (distance % stride != 0); count <= INT64_MAX)
            return static_cast<int64_t>(count);
    } else if (const T count = std::ceil(std::abs((limit - start) / delta)); count < T{0x1p62}) {
        return static_cast<int64_t>(count);
    }
    fail("a range from {} to {} in steps of {} is too long", start, limit, delta);
}

void rangeShape(ShapeContext& c) {
    Tensor bounds[3];
    for (int input = 0; input < 3; ++input) {
        withRank(c.shape(input), 0, c.op().inputs[input].name);
        bounds[input] = c.constant(input);
    }
    c.set(0, {kUnknownDim});
    if (!bounds[0] || !bounds[1] || !bounds[2])
        return;
    visitAmong<float, double, int32_t, int64_t>(wideTypeOf(c.dtype(0)), [&]<class T>(T) {
        c.set(0, {stepsInRange(*widened(bounds[0]).data<T>(), *widened(bounds[1]).data<T>(),
                               *widened(bounds[2]).data<T>())});
    });
}

void rangeKernel(KernelContext& c) {
    Tensor result(wideTypeOf(c.outputType(0)), c.inferredShape(0));
    visitAmong<float, double, int32_t, int64_t>(result.dtype(), [&]<class T>(T) {
        const auto start = wrapping(*widened(c.input(0)).data<T>());
        const auto delta = wrapping(*widened(c.input(2)).data<T>());
        T* out = result.data<T>();
        for (int64_t i = 0, count = result.size(); i < count; ++i)
            out[i] = static_cast<T>(start + wrapping(static_cast<T>(i)) * delta);
    });
    setNarrowed(c, 0, result);
}

int oneHotAxis(const OpContext& c, int indicesRank) {
    const int64_t axis = c.attr("axis").integer();
    if (axis < -1)
        fail("the axis must be -1 or more, but it is {}", axis);
    return normalAxis(axis, indicesRank + 1);
}

void oneHotShape(ShapeContext& c) {
    for (int input = 1; input < 4; ++input)
        withRank(c.shape(input), 0, c.op().inputs[input].name);
    const std::optional<int64_t> depth = knownInteger(c, 1);
    if (depth && *depth < 0)
        fail("the depth cannot be negative, but it is {}", *depth);
    Shape shape = c.shape(0);
    if (shape.hasRank())
        shape.dims().insertAt(oneHotAxis(c, shape.rank()), depth.value_or(kUnknownDim));
    c.set(0, std::move(shape));
}

void oneHotKernel(KernelContext& c) {
    Tensor result = writable(broadcasted(c.input(3), c.inferredShape(0)));
    const int64_t depth = c.input(1).integerAt();
    const int64_t inner = extent(c.input(0), oneHotAxis(c, c.input(0).rank()));
    Dims positions = c.input(0).integers();
    for (int64_t i = 0; i < c.input(0).size(); ++i) {
        const int64_t index = positions[i];
        positions[i] = index >= 0 && index < depth ? (i / inner * depth + index) * inner + i % inner : -1;
    }
    scatterRows(result, {}, positions, 1, c.input(2));
    c.set(0, std::move(result));
}

void defineCreationOps() {
    defineOp("Fill(dims: index_type, value: T) -> (output: T)")
        .types("index_type", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            withRank(c.shape(1), 0, "the value");
            c.set(0, shapeFromInput(c, 0));
        })
        .kernel([](KernelContext& c) {
            // Only the kernel takes a scalar for a shape of one axis, as in TensorFlow.
            const bool scalarSize = c.input(0).rank() == 0 && c.input(1).rank() == 0;
            c.set(0, broadcasted(c.input(1), scalarSize ? Shape{c.input(0).integerAt()} : c.inferredShape(0)));
        })
        .gradient([](GradientContext& c) { c.set(1, sumToShapeOf(c.upstream(), c.input(1))); });
    defineOp("ZerosLike(x: T) -> (y: T)")
        .shape([](ShapeContext& c) { c.forward(0, 0); })
        .kernel([](KernelContext& c) {
            const Tensor& x = c.input(0);
            c.set(0, x.dtype() == DType::Variant ? Tensor::ofPayload(DType::Variant, x.payload<Payload>().zerosLike())
                                                 : Tensor::zeros(x.dtype(), x.shape()));
        })
        .noGradient();
    defineOp("OnesLike(x: T) -> (y: T)")
        .types("T", kPlainTypes)
        .shape(shapeOfFirstInput)
        .kernel([](KernelContext& c) { c.set(0, Tensor::filled(c.outputType(0), c.input(0).shape(), 1)); })
        .noGradient();
    defineOp("Range(start: Tidx, limit: Tidx, delta: Tidx) -> (output: Tidx)")
        .types("Tidx", kFloatTypes | kSignedTypes | DTypeSet{DType::UInt16, DType::UInt32}, DType::Int32)
        .shape(rangeShape)
        .kernel(rangeKernel)
        .noGradient();
    defineOp("OneHot(indices: TI, depth: int32, on_value: T, off_value: T) -> (output: T)")
        .types("TI", kIndexTypes | DTypeSet{DType::Int8, DType::UInt8}, DType::Int64)
        .attr("axis", -1)
        .shape(oneHotShape)
        .kernel(oneHotKernel)
        .noGradient();
}

const OpGroup kCreationOps(defineCreationOps);

} // namespace
} // namespace tfscope::runtime::ops
