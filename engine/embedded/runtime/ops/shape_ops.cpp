// Ops that pass a tensor on, describe its shape, or rearrange its axes.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

void forwardShape(ShapeContext& c) {
    c.forward(0, 0);
}

void forwardInput(KernelContext& c) {
    c.set(0, c.take(0));
}

void reshapeAsInferred(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    c.set(0, c.take(0).reshaped(shape));
}

void defineIdentityOps() {
    defineOp("Snapshot(input: T) -> (output: T)").shape(forwardShape).kernel(forwardInput);
    defineOp("StopGradient(input: T) -> (output: T)").shape(forwardShape).kernel(forwardInput).noGradient();
    defineOp("EnsureShape(input: T) -> (output: T)")
        .attr("shape", AttrKind::Shape)
        .shape([](ShapeContext& c) { c.set(0, mergeShapes(c.shape(0), c.attr("shape").shape())); })
        .kernel(reshapeAsInferred)
        .gradient(passGradient);
}

void describeShapes(ShapeContext& c) {
    for (int index = 0; index < c.outputCount(); ++index)
        c.set(index, {c.shape(index).rank()});
}

void shapeKernel(KernelContext& c) {
    for (int index = 0; index < c.outputCount(); ++index)
        c.set(index, Tensor::ofIntegers(c.input(index).shape().dims(), c.outputType(index)));
}

void setCount(KernelContext& c, int64_t count) {
    c.set(0, Tensor::ofIntegers({&count, 1}, c.outputType(0)).reshaped(Shape()));
}

Shape shapeHeldBy(const Tensor& sizes) {
    withRank(sizes.shape(), 1, "a shape");
    Shape shape = sizes.integers();
    if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
        fail("a dimension cannot be negative, but the shape is {}", shape);
    return shape;
}

/// The axes along which each of two shapes is stretched when they broadcast, those of size 1 in both included.
void broadcastAxesKernel(KernelContext& c) {
    const Shape shapes[] = {shapeHeldBy(c.input(0)), shapeHeldBy(c.input(1))};
    const int rank = broadcastShapes(shapes[0], shapes[1]).rank();
    for (int side = 0; side < 2; ++side) {
        const int added = rank - shapes[side].rank();
        Dims axes;
        for (int axis = 0; axis < rank && shapes[0] != shapes[1]; ++axis) {
            if (axis < added || shapes[side][axis - added] == 1)
                axes.push_back(axis);
        }
        c.set(side, Tensor::ofIntegers(axes, c.outputType(side)));
    }
}

void defineShapeQueries() {
    for (const char* signature :
         {"Shape(input: T) -> (output: out_type)", "ShapeN(input: N*T) -> (output: N*out_type)"})
        defineOp(signature)
            .types("out_type", kIndexTypes, DType::Int32)
            .shape(describeShapes)
            .kernel(shapeKernel)
            .noGradient();
    defineOp("Size(input: T) -> (output: out_type)")
        .types("out_type", kIndexTypes, DType::Int32)
        .shape(scalarShape)
        .kernel([](KernelContext& c) { setCount(c, c.input(0).size()); })
        .noGradient();
    defineOp("Rank(input: T) -> (output: int32)")
        .shape(scalarShape)
        .kernel([](KernelContext& c) { setCount(c, c.input(0).rank()); })
        .noGradient();
    defineOp("BroadcastArgs(s0: T, s1: T) -> (r0: T)")
        .types("T", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            const auto [shorter, longer] = std::minmax({withRank(c.shape(0), 1)[0], withRank(c.shape(1), 1)[0]});
            c.set(0, {shorter == kUnknownDim ? kUnknownDim : longer});
        })
        .kernel([](KernelContext& c) {
            const Shape shape = broadcastShapes(shapeHeldBy(c.input(0)), shapeHeldBy(c.input(1)));
            c.set(0, Tensor::ofIntegers(shape.dims(), c.outputType(0)));
        })
        .noGradient();
    defineOp("BroadcastGradientArgs(s0: T, s1: T) -> (r0: T, r1: T)")
        .types("T", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            c.set(0, {kUnknownDim});
            c.set(1, {kUnknownDim});
        })
        .kernel(broadcastAxesKernel)
        .noGradient();
}

/// The product of the dimensions that are known and not 0.
int64_t nonzeroProduct(const Shape& sizes) {
    int64_t product = 1;
    for (const int64_t size : sizes)
        product = multiplyDims(product, std::max<int64_t>(size, 1));
    return product;
}

/// Works out the dimension that is -1, if the number of elements is known.
Shape completedShape(const Shape& from, Shape shape) {

    int open = -1;
    int openCount = 0;
    int64_t others = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] < kUnknownDim)
            fail("a dimension cannot be {}", shape[axis]);
        if (shape[axis] == kUnknownDim) {
            open = axis;
            ++openCount;
        } else {
            others = multiplyDims(others, shape[axis]);
        }
    }
    const int64_t count = from.elementCount();
    if (shape.hasRank() && count >= 0 && openCount <= 1) {
        if (openCount == 0 || others == 0 ? count != others : count % others != 0)
            fail("the {} elements of shape {} do not fit shape {}", count, from, shape);
        if (openCount == 1 && others != 0)
            shape[open] = count / others;
    } else if (shape.hasRank() && openCount == 0 && std::ranges::count(from, kUnknownDim) == 1) {
        if (const int64_t known = nonzeroProduct(from); others % known != 0)
            fail("no tensor of shape {} fits shape {}", from, shape);
    }
    return shape;
}

void reshapeShape(ShapeContext& c) {
    withRank(c.shape(1), 1, "the new shape");
    const std::optional<Dims> given = knownIntegers(c, 1);
    c.set(0, completedShape(c.shape(0), given ? Shape(*given) : c.valueAsShape(1)));
}

void reshapeKernel(KernelContext& c) {
    // Only the kernel takes a scalar for a shape of one axis, as in TensorFlow.
    if (c.input(1).rank() > 1)
        fail("the new shape must be a vector, but its own shape is {}", c.input(1).shape());
    Shape shape = completedShape(c.input(0).shape(), c.input(1).integers());
    if (std::ranges::count(shape, kUnknownDim) > 1)
        fail("only one dimension of the new shape can be -1, but it is {}", shape);
    // Beside a 0, the open dimension takes up what the nonzero ones leave.
    if (int64_t* open = std::ranges::find(shape.dims(), kUnknownDim); open != shape.end()) {

        *open = nonzeroProduct(c.input(0).shape()) / nonzeroProduct(shape);
    }
    c.set(0, c.take(0).reshaped(shape));
}

void squeezeShape(ShapeContext& c) {
    const Shape& shape = c.shape(0);
    const std::vector<int64_t>& listed = c.attr("squeeze_dims").integers();
    if (!shape.hasRank() || (listed.empty() && !shape.isFullyKnown()))
        return;
    SmallVector<bool, 8> dropped(shape.rank(), false);
    for (const int64_t given : listed) {
        const int axis = normalAxis(given, shape.rank());
        if (shape[axis] != 1 && shape[axis] != kUnknownDim)
            fail("axis {} of shape {} cannot be squeezed, as its size is not 1", given, shape);
        dropped[axis] = true;
    }
    Dims sizes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (listed.empty() ? shape[axis] != 1 : !dropped[axis])
            sizes.push_back(shape[axis]);
    }
    c.set(0, std::move(sizes));
}

Dims inverseOfPermutation(const Dims& permutation) {
    const auto count = static_cast<int64_t>(permutation.size());
    Dims inverse(count, -1);
    for (int64_t i = 0; i < count; ++i) {
        if (permutation[i] < 0 || permutation[i] >= count || inverse[permutation[i]] >= 0)
            fail("a permutation lists each of 0 to {} once, but entry {} is {}", count - 1, i, permutation[i]);
        inverse[permutation[i]] = i;
    }
    return inverse;
}

void transposeShape(ShapeContext& c) {
    const int64_t length = withRank(c.shape(1), 1, "the permutation")[0];
    const Shape shape = length == kUnknownDim ? c.shape(0) : withRank(c.shape(0), static_cast<int>(length));
    Shape result = Shape::ofRank(shape.rank());
    if (const std::optional<Dims> permutation = knownIntegers(c, 1)) {
        for (int axis = 0; axis < shape.rank(); ++axis)
            result[axis] = shape[normalAxis((*permutation)[axis], shape.rank())];
    }
    c.set(0, std::move(result));
}

void transposeKernel(KernelContext& c) {
    Dims permutation = c.input(1).integers();
    withRank(c.input(1).shape(), 1, "the permutation");
    withRank(c.input(0).shape(), static_cast<int>(permutation.size()));
    for (int64_t& axis : permutation)
        axis = normalAxis(axis, c.input(0).rank());
    inverseOfPermutation(permutation);
    c.set(0, transposed(c.input(0), permutation));
}

void transposeGradient(GradientContext& c) {
    Value inverse;
    if (const Tensor known = constantValue(c.input(1))) {
        Dims permutation = known.integers();
        for (int64_t& axis : permutation)
            axis = normalAxis(axis, static_cast<int>(permutation.size()));
        inverse = int32Vector(inverseOfPermutation(permutation));
    } else {
        inverse = call("InvertPermutation", call("FloorMod", castTo(c.input(1), DType::Int32), rankOf(c.input(0))));
    }
    c.set(0, call("Transpose", c.upstream(), inverse));
}

void broadcastToShape(ShapeContext& c) {
    Shape shape = shapeFromInput(c, 1);
    const Shape& from = c.shape(0);
    for (int back = 1; shape.hasRank() && back <= from.rank(); ++back) {
        const int64_t size = from.dim(-back);
        if (back > shape.rank() || (size != 1 && !Shape{size}.isCompatibleWith({shape.dim(-back)})))
            fail("shape {} cannot be broadcast to {}", from, shape);
        if (size > 1)
            shape[shape.rank() - back] = size;
    }
    c.set(0, std::move(shape));
}

void defineRearrangingOps() {
    defineOp("Reshape(tensor: T, shape: Tshape) -> (output: T)")
        .types("Tshape", kIndexTypes, DType::Int32)
        .shape(reshapeShape)
        .kernel(reshapeKernel)
        .gradient(reshapeGradient);
    defineOp("ExpandDims(input: T, dim: Tdim) -> (output: T)")
        .types("Tdim", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            Shape shape = c.shape(0);
            if (const std::optional<int64_t> axis = knownInteger(c, 1); axis && shape.hasRank()) {
                shape.dims().insertAt(normalAxis(*axis, shape.rank() + 1), 1);
                c.set(0, std::move(shape));
            }
        })
        .kernel(reshapeAsInferred)
        .gradient(reshapeGradient);
    defineOp("Squeeze(input: T) -> (output: T)")
        .attr("squeeze_dims", std::vector<int64_t>())
        .shape(squeezeShape)
        .kernel(reshapeAsInferred)
        .gradient(reshapeGradient);
    defineOp("Transpose(x: T, perm: Tperm) -> (y: T)")
        .types("Tperm", kIndexTypes, DType::Int32)
        .shape(transposeShape)
        .kernel(transposeKernel)
        .gradient(transposeGradient);
    defineOp("InvertPermutation(x: T) -> (y: T)")
        .types("T", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) { c.set(0, withRank(c.shape(0), 1, "the permutation")); })
        .kernel([](KernelContext& c) {
            withRank(c.input(0).shape(), 1, "the permutation");
            c.set(0, Tensor::ofIntegers(inverseOfPermutation(c.input(0).integers()), c.outputType(0)));
        })
        .noGradient();
    defineOp("BroadcastTo(input: T, shape: Tidx) -> (output: T)")
        .types("Tidx", kIndexTypes, DType::Int32)
        .shape(broadcastToShape)
        .kernel([](KernelContext& c) { c.set(0, broadcasted(c.input(0), c.inferredShape(0))); })
        .gradient([](GradientContext& c) { c.set(0, sumToShapeOf(c.upstream(), c.input(0))); });
}

const OpGroup kIdentityOps(defineIdentityOps);
const OpGroup kShapeQueries(defineShapeQueries);
const OpGroup kRearrangingOps(defineRearrangingOps);

} // namespace
} // namespace tfscope::runtime::ops
