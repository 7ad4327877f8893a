#include "runtime/flow/tensor_list.h"

#include "runtime/exec/runner.h"

#include <algorithm>

namespace tfscope::runtime {

HandleDataPtr TensorList::handleData() const {
    return std::make_shared<HandleData>(HandleData{dtype, elementShape});
}

PayloadPtr TensorList::plus(const Payload& other) const {
    const auto* addend = dynamic_cast<const TensorList*>(&other);
    if (!addend || addend->dtype != dtype)
        fail("a list of {} can be added only to another", dtype);
    auto sum = std::make_shared<TensorList>(*this);
    sum->items.resize(std::max(items.size(), addend->items.size()));
    for (size_t i = 0; i < addend->items.size(); ++i) {
        const Tensor pair[] = {sum->items[i], addend->items[i]};
        if (pair[1])
            sum->items[i] = pair[0] ? runOp(opNamed("AddN"), pair)[0] : pair[1];
    }
    return sum;
}

PayloadPtr TensorList::zerosLike() const {
    auto zeros = std::make_shared<TensorList>(dtype, elementShape);
    zeros->items.resize(items.size());
    if (elementShape.isFullyKnown() && dtype != DType::Variant)
        return zeros;
    for (size_t i = 0; i < items.size(); ++i) {
        if (items[i])
            zeros->items[i] = runOp(opNamed("ZerosLike"), {&items[i], 1})[0];
    }
    return zeros;
}

void TensorList::requireFits(const Tensor& item) const {
    if (item.dtype() != dtype)
        fail("a list of {} cannot hold a tensor of {}", dtype, item.dtype());
    if (!elementShape.isCompatibleWith(item.shape()))
        fail("a list of elements of shape {} cannot hold one of shape {}", elementShape, item.shape());
}

Shape TensorList::shapeOfMissing(const Shape& hint) const {
    std::optional<Shape> shape = elementShape.mergedWith(hint);
    for (auto item = items.begin(); shape && !shape->isFullyKnown() && item != items.end(); ++item) {
        if (*item)
            shape = shape->mergedWith(item->shape());
    }
    if (!shape)
        fail("elements of shape {} were asked of a list of elements of shape {}", hint, elementShape);
    if (!shape->isFullyKnown())
        fail("the list has no element to show its shape, which is known only as {}: give it an element_shape", *shape);
    return *shape;
}

Tensor encodeShape(const Shape& shape, DType dtype) {
    return shape.hasRank() ? Tensor::ofIntegers(shape.dims(), dtype) : Tensor::filled(dtype, {}, -1);
}

Shape decodeShape(const Tensor& encoded) {
    const Dims dims = encoded.integers();
    if (encoded.rank() == 0 && dims[0] == -1)
        return Shape::unknown();
    if (encoded.rank() != 1 || std::ranges::any_of(dims, [](int64_t dim) { return dim < kUnknownDim; }))
        fail("an element shape is a vector of sizes, or -1");
    return dims;
}

Value shapeConstant(const Shape& shape) {
    return constant(encodeShape(shape), "element_shape");
}

} // namespace tfscope::runtime
