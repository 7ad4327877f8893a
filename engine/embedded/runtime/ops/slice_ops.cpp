// Reading and writing slices.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"
#include "runtime/ops/variable_access.h"

#include <algorithm>
#include <bit>

namespace tfscope::runtime::ops {
namespace {

/// What a slice takes along each axis of a tensor, and the shape that it is given.
struct Selection {
    Dims starts;
    Dims strides;
    Dims sizes;
    Dims resultSizes;

    void take(int64_t start, int64_t stride, int64_t size) {
        starts.push_back(start);
        strides.push_back(size > 1 ? stride : 1);
        sizes.push_back(size);
    }

    Layout layoutIn(const Shape& shape) const {
        Layout layout{0, stepsOf(shape)};
        for (size_t axis = 0; axis < starts.size() && std::ranges::count(sizes, 0) == 0; ++axis) {
            layout.offset += starts[axis] * layout.steps[axis];
            layout.steps[axis] *= strides[axis];
        }
        return layout;
    }

    /// Whether it is one run of memory: single indices, then one range, then whole axes.
    bool isContiguousIn(const Shape& shape) const {
        size_t axis = 0;
        while (axis < sizes.size() && sizes[axis] == 1)
            ++axis;
        for (const size_t range = axis; axis < sizes.size(); ++axis) {
            if (strides[axis] != 1 || (axis > range && sizes[axis] != shape[axis]))
                return false;
        }
        return true;
    }
};

constexpr std::string_view kSliceMasks[] = {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                                            "shrink_axis_mask"};

/// Python's rule for x[begin:end:stride] on an axis of known size, where a missing bound means that end of it.
void takeRange(Selection& selection, int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
               int64_t stride) {
    const int64_t lowest = stride > 0 ? 0 : -1;
    const int64_t highest = lowest + size;
    const auto place = [&](int64_t bound) { return std::clamp(bound < 0 ? bound + size : bound, lowest, highest); };
    const int64_t first = begin ? place(*begin) : stride > 0 ? lowest : highest;
    const int64_t distance = (end ? place(*end) : stride > 0 ? highest : lowest) - first;
    const bool empty = distance == 0 || (distance < 0) != (stride < 0);
    selection.take(first, stride, empty ? 0 : distance / stride + (distance % stride != 0));
}

/// `begin` and `end` may be unknown, as may the shape's dimensions.
Selection selectStrided(const OpContext& c, const Shape& shape, const Tensor& begin, const Tensor& end,
                        const Tensor& strides) {
    const int64_t count = strides.size();
    for (const Tensor* bound : {&begin, &end, &strides}) {
        if (*bound && (bound->rank() != 1 || bound->size() != count || count >= 32))
            fail("begin, end and strides must be vectors of one length, below 32");
    }
    uint32_t masks[std::size(kSliceMasks)];
    for (size_t i = 0; i < std::size(kSliceMasks); ++i)
        masks[i] = static_cast<uint32_t>(c.attr(kSliceMasks[i]).integer()) & ((1U << count) - 1);
    const auto [noBegin, noEnd, ellipsis, newAxis, shrink] = masks;
    if (std::popcount(ellipsis) > 1)
        fail("a slice can have only one ellipsis");
    const int64_t spare = shape.rank() - (count - std::popcount(ellipsis | newAxis));
    if (spare < 0)
        fail("{} indices are too many for a tensor of shape {}", shape.rank() - spare, shape);

    Selection selection;
    const auto takeSpareAxes = [&] {
        for (int64_t i = 0; i < spare; ++i) {
            selection.take(0, 1, shape[selection.sizes.size()]);
            selection.resultSizes.push_back(selection.sizes.back());
        }
    };
    for (int64_t i = 0; i < count; ++i) {
        const uint32_t bit = 1U << i;
        if (ellipsis & bit) {
            takeSpareAxes();
            continue;
        }
        if (newAxis & bit) {
            selection.resultSizes.push_back(1);
            continue;
        }
        const size_t axis = selection.sizes.size();
        const int64_t size = shape[axis];
        const int64_t stride = strides.integerAt(i);
        if (stride == 0 || (shrink & bit && stride < 0))
            fail("the step on axis {} cannot be {}", axis, stride);
        const bool bounded = size != kUnknownDim && begin && end;
        if (shrink & bit) {
            const int64_t index = bounded ? begin.integerAt(i) : 0;
            if (bounded && (index < -size || index >= size))
                fail("index {} is outside axis {}, whose size is {}", index, axis, size);
            selection.take(index < 0 ? index + size : index, 1, 1);
            continue;
        }
        if (bounded || (size != kUnknownDim && noBegin & noEnd & bit)) {
            takeRange(selection, size, noBegin & bit ? std::nullopt : std::optional(begin.integerAt(i)),
                      noEnd & bit ? std::nullopt : std::optional(end.integerAt(i)), stride);
        } else {
            selection.take(0, stride, kUnknownDim);
        }
        selection.resultSizes.push_back(selection.sizes.back());
    }
    if (ellipsis == 0)
        takeSpareAxes();
    return selection;
}

Selection selectByInputs(const KernelContext& c, const Shape& shape) {
    return selectStrided(c, shape, c.input(1), c.input(2), c.input(3));
}

Tensor readSelection(const Tensor& x, const Selection& selection) {
    const Layout layout = selection.layoutIn(x.shape());
    const Shape shape = selection.resultSizes;
    // A view keeps all of x alive, which is not worth it for a few elements.
    if (shape.elementCount() > 8 && selection.isContiguousIn(x.shape()))
        return x.slice(layout.offset, shape);
    return readStrided(x, layout, selection.sizes).reshaped(shape);
}

void writeSelection(const KernelContext& c, Tensor& target) {
    const Selection selection = selectByInputs(c, target.shape());
    const Shape shape = selection.resultSizes;
    const Tensor& value = c.input(4);
    if (broadcastShapes(value.shape(), shape) != shape)
        fail("a value of shape {} does not fit a slice of shape {}", value.shape(), shape);
    target = writable(std::move(target));
    copyStrided(target, selection.layoutIn(target.shape()), broadcasted(value, shape), {0, stepsOf(selection.sizes)},
                selection.sizes);
}

/// Applies another slicing op with the bounds and masks of this one.
Value sliceAlike(const GradientContext& c, std::string_view op, const Value& first, const Value& last = {}) {
    Attrs masks;
    for (const std::string_view mask : kSliceMasks)
        masks.set(mask, c.attr(mask));
    Values inputs{first, c.input(1), c.input(2), c.input(3)};
    if (last)
        inputs.push_back(last);
    return applyAll(op, inputs, std::move(masks))[0];
}

OpBuilder defineStridedOp(std::string_view signature) {
    OpBuilder op = defineOp(signature).types("Index", kIndexTypes | DTypeSet{DType::Int16});
    for (const std::string_view mask : kSliceMasks)
        op.attr(mask, 0);
    return op;
}

void blockShape(ShapeContext& c) {
    const int64_t length = mergeDims(withRank(c.shape(1), 1, "begin")[0], withRank(c.shape(2), 1, "size")[0]);
    const Shape shape = length == kUnknownDim ? c.shape(0) : withRank(c.shape(0), static_cast<int>(length));
    const std::optional<Dims> begin = knownIntegers(c, 1);
    const std::optional<Dims> sizes = knownIntegers(c, 2);
    Shape result = sizes ? Shape(*sizes) : mergeShapes(c.valueAsShape(2), Shape::ofRank(shape.rank()));
    for (int axis = 0; sizes && axis < shape.rank(); ++axis) {
        if (result[axis] < -1)
            fail("the size of a slice cannot be {}", result[axis]);
        if (result[axis] == -1 && begin && shape[axis] != kUnknownDim) {
            if ((*begin)[axis] < 0 || (*begin)[axis] > shape[axis])
                fail("a slice cannot begin at {} on an axis of size {}", (*begin)[axis], shape[axis]);
            result[axis] = shape[axis] - (*begin)[axis];
        }
    }
    c.set(0, std::move(result));
}

void blockKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    Selection selection{c.input(1).integers(), Dims(x.rank(), 1), c.inferredShape(0).dims(), {}};
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (selection.starts[axis] < 0 || selection.starts[axis] > x.dim(axis) - selection.sizes[axis])
            fail("{} entries from {} do not lie in axis {} of shape {}", selection.sizes[axis], selection.starts[axis],
                 axis, x.shape());
    }
    selection.resultSizes = selection.sizes;
    c.set(0, readSelection(x, selection));
}

void defineSliceOps() {
    defineOp("Slice(input: T, begin: Index, size: Index) -> (output: T)")
        .types("Index", kIndexTypes)
        .shape(blockShape)
        .kernel(blockKernel)
        .gradient([](GradientContext& c) {
            const Value g = c.upstream();
            const Value before = castTo(c.input(1), DType::Int32);
            const Value after = shapeOf(c.input(0)) - shapeOf(g) - before;
            c.set(0, reshapeLike(call("Pad", g, apply("Pack", {before, after}, {{"axis", 1}})), c.input(0)));
        });
    defineStridedOp("StridedSlice(input: T, begin: Index, end: Index, strides: Index) -> (output: T)")
        .shape([](ShapeContext& c) {
            if (const Tensor strides = c.constant(3); strides && c.shape(0).hasRank())
                c.set(0, selectStrided(c, c.shape(0), c.constant(1), c.constant(2), strides).resultSizes);
        })
        .kernel([](KernelContext& c) { c.set(0, readSelection(c.input(0), selectByInputs(c, c.input(0).shape()))); })
        .gradient([](GradientContext& c) {
            c.set(0, sliceAlike(c, "StridedSliceGrad", castTo(shapeOf(c.input(0)), c.input(1).dtype()), c.upstream()));
        });
    defineStridedOp("StridedSliceGrad(shape: Index, begin: Index, end: Index, strides: Index, dy: T) -> (output: T)")
        .shape([](ShapeContext& c) { c.set(0, shapeFromInput(c, 0)); })
        .kernel([](KernelContext& c) {
            Tensor result = Tensor::zeros(c.outputType(0), c.inferredShape(0));
            writeSelection(c, result);
            c.set(0, std::move(result));
        })
        .gradient([](GradientContext& c) { c.set(4, sliceAlike(c, "StridedSlice", c.upstream())); });
    defineStridedOp(
        "TensorStridedSliceUpdate(input: T, begin: Index, end: Index, strides: Index, value: T) -> (output: T)")
        .shape(shapeOfFirstInput)
        .kernel([](KernelContext& c) {
            Tensor result = c.take(0);
            writeSelection(c, result);
            c.set(0, std::move(result));
        })
        .gradient([](GradientContext& c) {
            c.set(0, sliceAlike(c, c.op().name, c.upstream(), zerosLike(c.input(4))));
            c.set(4, sumToShapeOf(sliceAlike(c, "StridedSlice", c.upstream()), c.input(4)));
        });
    defineStridedOp(
        "ResourceStridedSliceAssign(ref: resource, begin: Index, end: Index, strides: Index, value: T) -> ()")
        .effect(Effect::Writes)
        .kernel([](KernelContext& c) {
            updateVariable(c, c.input(4).dtype(), [&](Tensor& value) { writeSelection(c, value); });
        })
        .noGradient();
}

const OpGroup kSliceOps(defineSliceOps);

} // namespace
} // namespace tfscope::runtime::ops
