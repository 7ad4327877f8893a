#include "runtime/autodiff/gradient.h"
#include "runtime/flow/tensor_list.h"

#include <algorithm>

namespace tfscope::runtime {
namespace {

const TensorList& listAt(const KernelContext& k, int input = 0) {
    const TensorList& list = k.input(input).payload<TensorList>();
    const AttrValue* wanted = k.attrs().find("element_dtype");
    if (wanted && wanted->type() != list.dtype)
        fail("elements of {} were asked of a list of {}", wanted->type(), list.dtype);
    return list;
}

TensorList& setList(KernelContext& k, TensorList list) {
    auto payload = std::make_shared<TensorList>(std::move(list));
    TensorList& stored = *payload;
    k.set(0, Tensor::ofPayload(DType::Variant, std::move(payload)));
    return stored;
}

/// Makes output 0 the list of input 0, ready to be changed.
TensorList& editList(KernelContext& k) {
    Tensor handle = k.take(0);
    auto& list = handle.payload<TensorList>();
    if (!handle.isUnique() || handle.data<PayloadPtr>()->use_count() != 1)
        return setList(k, list);
    k.set(0, std::move(handle));
    return list;
}

int64_t listScalar(const Tensor& tensor) {
    if (tensor.rank() != 0)
        fail("an index or size must be a scalar, but this one has shape {}", tensor.shape());
    return tensor.integerAt();
}

size_t listIndex(const TensorList& list, int64_t index) {
    if (index < 0 || index >= std::ssize(list.items))
        fail("there is no element {} in a list of {}", index, list.items.size());
    return index;
}

void resizeList(TensorList& list, int64_t size) {
    if (size < 0)
        fail("a list cannot have {} elements", size);
    list.items.resize(size);
}

Tensor orZeros(const TensorList& list, const Tensor& item, const Tensor& shapeHint) {
    return item ? item : Tensor::zeros(list.dtype, list.shapeOfMissing(decodeShape(shapeHint)));
}

/// The rows share the tensor's elements.
std::vector<Tensor> rowsOf(const Tensor& tensor) {
    if (tensor.rank() == 0)
        fail("a scalar has no rows to make a list of");
    const Shape shape = tensor.shape().slice(1);
    std::vector<Tensor> rows;
    for (int64_t i = 0; i < tensor.dim(0); ++i)
        rows.push_back(tensor.slice(i * shape.elementCount(), shape));
    return rows;
}

Tensor stackItems(const TensorList& list, const std::vector<Tensor>& items, const Tensor& shapeHint) {
    const auto written = std::ranges::find_if(items, [](const Tensor& item) { return static_cast<bool>(item); });
    const Shape shape = written == items.end() ? list.shapeOfMissing(decodeShape(shapeHint)) : written->shape();
    const int64_t size = shape.elementCount();
    Tensor stacked(list.dtype, Shape{std::ssize(items)} + shape);
    for (int64_t i = 0; i < std::ssize(items); ++i) {
        if (items[i] && items[i].shape() != shape)
            fail("elements of shapes {} and {} cannot be stacked", shape, items[i].shape());
        copyElements(stacked, i * size, items[i] ? items[i] : Tensor::zeros(list.dtype, shape), 0, size);
    }
    return stacked;
}

void scatterIntoList(TensorList& list, const Tensor& tensor, const Tensor& indices) {
    const std::vector<Tensor> rows = rowsOf(tensor);
    if (indices.rank() != 1 || indices.size() != std::ssize(rows))
        fail("{} rows need a vector of as many indices, not shape {}", rows.size(), indices.shape());
    for (int64_t i = 0; i < indices.size(); ++i) {
        const int64_t index = indices.integerAt(i);
        resizeList(list, std::max(std::ssize(list.items), index + 1));
        list.requireFits(rows[i]);
        list.items[listIndex(list, index)] = rows[i];
    }
}

void listConcatKernel(KernelContext& k) {
    const TensorList& list = listAt(k);
    std::optional<Shape> rest = list.elementShape.slice(1).mergedWith(decodeShape(k.input(1)).slice(1));
    for (const Tensor& item : list.items) {
        if (item && rest)
            rest = item.rank() == 0 ? std::nullopt : rest->mergedWith(item.shape().slice(1));
    }
    if (!rest || !rest->isFullyKnown())
        fail("to be concatenated, elements need a first axis, and the same known sizes along the others");
    const Dims leading = k.input(2).integers();
    Dims lengths;
    int64_t total = 0;
    for (size_t i = 0; i < list.items.size(); ++i) {
        const Tensor& item = list.items[i];
        lengths.push_back(item                 ? item.dim(0)
                          : i < leading.size() ? leading[i]
                                               : list.shapeOfMissing(Shape::unknown()).dim(0));
        if (lengths.back() < 0 || __builtin_add_overflow(total, lengths.back(), &total))
            fail("an element cannot have {} rows", lengths.back());
    }
    Tensor joined = Tensor::zeros(list.dtype, Shape{total} + *rest);
    int64_t offset = 0;
    for (size_t i = 0; i < list.items.size(); offset += lengths[i++] * rest->elementCount()) {
        if (list.items[i])
            copyElements(joined, offset, list.items[i], 0, list.items[i].size());
    }
    k.set(0, std::move(joined));
    k.set(1, Tensor::ofIntegers(lengths, DType::Int64));
}

void listSplitKernel(KernelContext& k) {
    const Tensor& tensor = k.input(0);
    if (tensor.rank() == 0 || k.input(2).rank() != 1)
        fail("a split needs a tensor with a first axis, and a vector of lengths");
    TensorList& list = setList(k, {tensor.dtype(), decodeShape(k.input(1))});
    const Shape rest = tensor.shape().slice(1);
    int64_t row = 0;
    for (const int64_t length : k.input(2).integers()) {
        if (length < 0 || length > tensor.dim(0) - row)
            fail("the lengths do not fit {} rows", tensor.dim(0));
        list.items.push_back(tensor.slice(row * rest.elementCount(), Shape{length} + rest));
        row += length;
    }
    if (row != tensor.dim(0))
        fail("the lengths add up to {}, but there are {} rows", row, tensor.dim(0));
}

Shape staticElementShape(const ShapeContext& c, int input) {
    if (const Tensor known = c.constant(input))
        return decodeShape(known);
    return c.shape(input).rank() == 1 ? c.valueAsShape(input) : Shape::unknown();
}

/// What the list of input 0 is known to hold, given that it fits `shape`.
Shape refinedElementShape(const ShapeContext& c, const Shape& shape) {
    const HandleDataPtr known = c.handle(0);
    const std::optional<Shape> merged = known ? known->shape.mergedWith(shape) : shape;
    if (!merged)
        fail("a list of elements of shape {} cannot hold one of shape {}", known->shape, shape);
    return *merged;
}

void describeList(ShapeContext& c, DType dtype, Shape elementShape) {
    c.set(0, {});
    c.output(0).handle = std::make_shared<HandleData>(HandleData{dtype, std::move(elementShape)});
}

void newListShape(ShapeContext& c) {
    describeList(c, c.attr("element_dtype").type(), staticElementShape(c, 0));
}

template <int ShapeInput>
void filledListShape(ShapeContext& c) {
    if (c.shape(0).isScalar())
        fail("a scalar has no rows to make a list of");
    describeList(c, c.dtype(0), staticElementShape(c, ShapeInput));
}

template <int ItemInput>
void changedListShape(ShapeContext& c) {
    describeList(c, c.dtype(ItemInput), c.handle(0) ? c.handle(0)->shape : Shape::unknown());
}

Value dynamicShape(const Value& value) {
    return value.shape().isFullyKnown() ? shapeConstant(value.shape()) : apply("Shape", {value});
}

Value rowShape(const Value& tensor) {
    const Shape known = tensor.shape().slice(1);
    if (known.isFullyKnown())
        return shapeConstant(known);
    return apply("Slice", {apply("Shape", {tensor}), shapeConstant({1}), shapeConstant({-1})});
}

Attrs elementsOf(const Value& like) {
    return {{"element_dtype", like.dtype()}};
}

/// A list as long as `list`, of zeros like `item`.
Value blankList(const Value& list, const Value& item) {
    const HandleDataPtr known = list.handle();
    if (!known || !known->shape.isFullyKnown() || item.dtype() == DType::Variant)
        return apply("ZerosLike", {list});
    return apply("TensorListReserve", {shapeConstant(known->shape), apply("TensorListLength", {list})},
                 elementsOf(item));
}

void defineListMakers() {
    defineOp("EmptyTensorList(element_shape: shape_type, max_num_elements: int32) -> (handle: variant)")
        .types("shape_type", kIndexTypes)
        .attr("element_dtype", AttrKind::Type)
        .shape(newListShape)
        .kernel([](KernelContext& k) {
            setList(k, {k.attr("element_dtype").type(), decodeShape(k.input(0))});
        })
        .noGradient();
    defineOp("TensorListReserve(element_shape: shape_type, num_elements: int32) -> (handle: variant)")
        .types("shape_type", kIndexTypes)
        .attr("element_dtype", AttrKind::Type)
        .shape(newListShape)
        .kernel([](KernelContext& k) {
            resizeList(setList(k, {k.attr("element_dtype").type(), decodeShape(k.input(0))}), listScalar(k.input(1)));
        })
        .noGradient();
    defineOp("TensorListFromTensor(tensor: element_dtype, element_shape: shape_type) -> (output_handle: variant)")
        .types("shape_type", kIndexTypes)
        .shape(filledListShape<1>)
        .kernel([](KernelContext& k) {
            TensorList& list = setList(k, {k.input(0).dtype(), decodeShape(k.input(1))});
            list.items = rowsOf(k.input(0));
            if (!list.items.empty())
                list.requireFits(list.items[0]);
        })
        .gradient([](GradientContext& g) {
            Attrs attrs = elementsOf(g.input(0));
            attrs.set("num_elements", g.input(0).shape().dim(0));
            g.set(0, apply("TensorListStack", {g.upstream(), rowShape(g.input(0))}, attrs));
        });
    defineOp("TensorListScatterV2(tensor: element_dtype, indices: int32, element_shape: shape_type, "
             "num_elements: int32) -> (output_handle: variant)")
        .types("shape_type", kIndexTypes)
        .shape(filledListShape<2>)
        .kernel([](KernelContext& k) {
            TensorList& list = setList(k, {k.input(0).dtype(), decodeShape(k.input(2))});
            resizeList(list, std::max<int64_t>(listScalar(k.input(3)), 0));
            scatterIntoList(list, k.input(0), k.input(1));
        })
        .gradient([](GradientContext& g) {
            g.set(0,
                  apply("TensorListGather", {g.upstream(), g.input(1), rowShape(g.input(0))}, elementsOf(g.input(0))));
        });
    defineOp("TensorListSplit(tensor: element_dtype, element_shape: shape_type, lengths: int64) -> "
             "(output_handle: variant)")
        .types("shape_type", kIndexTypes)
        .shape(filledListShape<1>)
        .kernel(listSplitKernel)
        .gradient([](GradientContext& g) {
            const Value shape =
                apply("ConcatV2", {shapeConstant({-1}), rowShape(g.input(0)), constant(Tensor::scalar(0))});
            g.set(0, apply("TensorListConcatV2", {g.upstream(), shape, g.input(2)}, elementsOf(g.input(0))));
        });
}

void defineListWriters() {
    defineOp("TensorListSetItem(input_handle: variant, index: int32, item: element_dtype) -> (output_handle: variant)")
        .attr("resize_if_index_out_of_bounds", false)
        .shape(changedListShape<2>)
        .kernel([](KernelContext& k) {
            TensorList& list = editList(k);
            const int64_t index = listScalar(k.input(1));
            list.requireFits(k.input(2));
            if (index >= std::ssize(list.items) && k.attr("resize_if_index_out_of_bounds").flag())
                resizeList(list, index + 1);
            list.items[listIndex(list, index)] = k.input(2);
        })
        .gradient([](GradientContext& g) {
            const Value &index = g.input(1), &item = g.input(2);
            if (g.needs(2))
                g.set(2, apply("TensorListGetItem", {g.upstream(), index, dynamicShape(item)}, elementsOf(item)));
            Value rest = apply("TensorListSetItem", {g.upstream(), index, apply("ZerosLike", {item})});
            if (g.attr("resize_if_index_out_of_bounds").flag())
                rest = apply("TensorListResize", {rest, apply("TensorListLength", {g.input(0)})});
            g.set(0, rest);
        });
    defineOp("TensorListScatterIntoExistingList(input_handle: variant, tensor: element_dtype, indices: int32) -> "
             "(output_handle: variant)")
        .shape(changedListShape<1>)
        .kernel([](KernelContext& k) { scatterIntoList(editList(k), k.input(1), k.input(2)); })
        .gradient([](GradientContext& g) {
            const Value &rows = g.input(1), &indices = g.input(2);
            g.set(1, apply("TensorListGather", {g.upstream(), indices, rowShape(rows)}, elementsOf(rows)));
            const Value rest = apply(g.op().name, {g.upstream(), apply("ZerosLike", {rows}), indices});
            g.set(0, apply("TensorListResize", {rest, apply("TensorListLength", {g.input(0)})}));
        });
    defineOp("TensorListPushBack(input_handle: variant, tensor: element_dtype) -> (output_handle: variant)")
        .shape(changedListShape<1>)
        .kernel([](KernelContext& k) {
            TensorList& list = editList(k);
            list.requireFits(k.input(1));
            list.items.push_back(k.input(1));
        })
        .gradient([](GradientContext& g) {
            const Value operands[] = {g.upstream(), dynamicShape(g.input(1))};
            const Values popped = applyAll("TensorListPopBack", operands, elementsOf(g.input(1)));
            popped[1].node()->outputs[1].handle = g.input(1).handle();
            g.set(0, popped[0]);
            g.set(1, popped[1]);
        });
    defineOp("TensorListPopBack(input_handle: variant, element_shape: int32) -> "
             "(output_handle: variant, tensor: element_dtype)")
        .shape([](ShapeContext& c) {
            c.forward(0, 0);
            c.set(1, refinedElementShape(c, staticElementShape(c, 1)));
        })
        .kernel([](KernelContext& k) {
            if (listAt(k).items.empty())
                fail("the list is empty");
            TensorList& list = editList(k);
            k.set(1, orZeros(list, list.items.back(), k.input(1)));
            list.items.pop_back();
        })
        .gradient([](GradientContext& g) {
            g.set(0, apply("TensorListPushBack", {g.upstream(0), g.upstream(1)}));
        });
    defineOp("TensorListResize(input_handle: variant, size: int32) -> (output_handle: variant)")
        .shape([](ShapeContext& c) { c.forward(0, 0); })
        .kernel([](KernelContext& k) { resizeList(editList(k), listScalar(k.input(1))); })
        .gradient([](GradientContext& g) {
            g.set(0, apply("TensorListResize", {g.upstream(), apply("TensorListLength", {g.input(0)})}));
        });
}

void defineListReaders() {
    defineOp("TensorListLength(input_handle: variant) -> (length: int32)")
        .shape([](ShapeContext& c) { c.set(0, {}); })
        .kernel([](KernelContext& k) { k.set(0, Tensor::scalar(static_cast<int32_t>(listAt(k).items.size()))); })
        .noGradient();
    defineOp("TensorListElementShape(input_handle: variant) -> (element_shape: shape_type)")
        .types("shape_type", kIndexTypes)
        .kernel([](KernelContext& k) { k.set(0, encodeShape(listAt(k).elementShape, k.outputType(0))); })
        .noGradient();
    defineOp("TensorListGetItem(input_handle: variant, index: int32, element_shape: int32) -> (item: element_dtype)")
        .shape([](ShapeContext& c) { c.set(0, refinedElementShape(c, staticElementShape(c, 2))); })
        .kernel([](KernelContext& k) {
            const TensorList& list = listAt(k);
            k.set(0, orZeros(list, list.items[listIndex(list, listScalar(k.input(1)))], k.input(2)));
        })
        .gradient([](GradientContext& g) {
            g.set(0, apply("TensorListSetItem", {blankList(g.input(0), g.output()), g.input(1), g.upstream()}));
        });
    defineOp("TensorListStack(input_handle: variant, element_shape: int32) -> (tensor: element_dtype)")
        .attr("num_elements", -1)
        .shape([](ShapeContext& c) {
            const int64_t count = std::max(c.attr("num_elements").integer(), kUnknownDim);
            c.set(0, Shape{count} + refinedElementShape(c, staticElementShape(c, 1)));
        })
        .kernel([](KernelContext& k) {
            const TensorList& list = listAt(k);
            const int64_t expected = k.attr("num_elements").integer();
            if (expected >= 0 && expected != std::ssize(list.items))
                fail("the list has {} elements, and not {}", list.items.size(), expected);
            k.set(0, stackItems(list, list.items, k.input(1)));
        })
        .gradient([](GradientContext& g) {
            g.set(0, apply("TensorListFromTensor", {g.upstream(), shapeConstant(g.output().shape().slice(1))}));
        });
    defineOp("TensorListGather(input_handle: variant, indices: int32, element_shape: int32) -> (values: element_dtype)")
        .shape([](ShapeContext& c) {
            const int64_t count = c.shape(1).rank() == 1 ? c.shape(1)[0] : kUnknownDim;
            c.set(0, Shape{count} + refinedElementShape(c, staticElementShape(c, 2)));
        })
        .kernel([](KernelContext& k) {
            const TensorList& list = listAt(k);
            std::vector<Tensor> chosen;
            for (const int64_t index : k.input(1).integers())
                chosen.push_back(list.items[listIndex(list, index)]);
            k.set(0, stackItems(list, chosen, k.input(2)));
        })
        .gradient([](GradientContext& g) {
            const Value blank = blankList(g.input(0), g.output());
            g.set(0, apply("TensorListScatterIntoExistingList", {blank, g.upstream(), g.input(1)}));
        });
    defineOp("TensorListConcatV2(input_handle: variant, element_shape: shape_type, leading_dims: int64) -> "
             "(tensor: element_dtype, lengths: int64)")
        .types("shape_type", kIndexTypes)
        .shape([](ShapeContext& c) {
            c.set(0, Shape{kUnknownDim} + staticElementShape(c, 1).slice(1));
            c.set(1, {kUnknownDim});
        })
        .kernel(listConcatKernel)
        .gradient([](GradientContext& g) {
            const Value shape = shapeConstant(g.output().shape());
            g.set(0, apply("TensorListSplit", {g.upstream(), shape, g.output(1)}));
        });
}

const OpGroup kListMakers(defineListMakers);
const OpGroup kListWriters(defineListWriters);
const OpGroup kListReaders(defineListReaders);

} // namespace
} // namespace tfscope::runtime
