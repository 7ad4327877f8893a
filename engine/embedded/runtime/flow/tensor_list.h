#pragma once

#include "runtime/graph/value.h"

namespace tfscope::runtime {

/// The variant behind tf.TensorArray. It is a value: ops copy it before a change, unless nobody else holds it.
class TensorList : public Payload {
public:
    TensorList(DType dtype, Shape elementShape) : dtype(dtype), elementShape(std::move(elementShape)) {}

    HandleDataPtr handleData() const override;
    PayloadPtr plus(const Payload& other) const override;
    PayloadPtr zerosLike() const override;

    /// Throws unless `item` may be stored.
    void requireFits(const Tensor& item) const;
    /// The shape of an item that was never written: the element shape, refined by `hint` and by the written items.
    Shape shapeOfMissing(const Shape& hint) const;

    DType dtype;
    Shape elementShape;
    std::vector<Tensor> items; ///< One that was never written reads as zeros.
};

/// A shape as list ops take it: a vector with -1 for unknown dimensions, or the scalar -1 for an unknown rank.
Tensor encodeShape(const Shape& shape, DType dtype = DType::Int32);
Shape decodeShape(const Tensor& encoded);
Value shapeConstant(const Shape& shape);

} // namespace tfscope::runtime
