#include "runtime/ops/indices.h"

#include "runtime/ops/shape_rules.h"

namespace tfscope::runtime::ops {
namespace {

void checkIndex(int64_t index, int64_t position, int64_t size) {
    if (index < 0 || index >= size)
        fail("index {} (entry {} of the indices) is outside an axis of size {}", index, position, size);
}

} // namespace

Dims checkedIndices(const Tensor& indices, int64_t size) {
    Dims rows = indices.integers();
    for (int64_t i = 0; i < indices.size(); ++i)
        checkIndex(rows[i], i, size);
    return rows;
}

Dims checkedCoordinates(const Tensor& indices, const Shape& shape) {
    shapeAtCoordinates(indices.shape(), shape);
    const int64_t depth = indices.dim(-1);
    const Dims coordinates = indices.integers();
    const int64_t count = indices.shape().slice(0, -1).elementCount();
    if (count > INT32_MAX)
        fail("{} indices are too many", count);
    Dims rows(count, 0);
    for (int64_t i = 0; i < indices.size(); ++i) {
        checkIndex(coordinates[i], i, shape[i % depth]);
        rows[i / depth] = addDims(multiplyDims(rows[i / depth], shape[i % depth]), coordinates[i]);
    }
    return rows;
}

Shape shapeAtCoordinates(const Shape& indices, const Shape& shape) {
    const int64_t depth = withRankAtLeast(indices, 1, "the indices").dim(-1);
    if (depth == kUnknownDim || !shape.hasRank())
        return Shape::unknown();
    if (depth > shape.rank())
        fail("indices of shape {} have more coordinates than shape {} has axes", indices, shape);
    return indices.slice(0, -1) + shape.slice(static_cast<int>(depth));
}

} // namespace tfscope::runtime::ops
