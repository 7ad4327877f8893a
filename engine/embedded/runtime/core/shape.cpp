#include "runtime/core/shape.h"

#include "runtime/core/error.h"

#include <algorithm>

namespace tfscope::runtime {

Shape Shape::unknown() {
    Shape shape;
    shape.m_hasRank = false;
    return shape;
}

Shape Shape::ofRank(int rank) {
    return rank < 0 ? unknown() : Shape(Dims(rank, kUnknownDim));
}

bool Shape::isFullyKnown() const {
    return m_hasRank && std::all_of(begin(), end(), [](int64_t size) { return size >= 0; });
}

int64_t Shape::elementCount() const {
    if (!m_hasRank)
        return -1;
    int64_t count = 1;
    for (const int64_t size : m_dims) {
        if (size < 0)
            return -1;
        if (__builtin_mul_overflow(count, size, &count))
            fail("the shape {} has too many elements", *this);
    }
    return count;
}

int64_t Shape::dim(int axis) const {
    if (!m_hasRank)
        return kUnknownDim;
    if (axis < -rank() || axis >= rank())
        fail("the shape {} has no axis {}", *this, axis);
    return m_dims[axis < 0 ? axis + rank() : axis];
}

Shape Shape::slice(int first, int last) const {
    if (!m_hasRank)
        return unknown();
    const auto position = [&](int index) { return std::clamp(index < 0 ? index + rank() : index, 0, rank()); };
    first = position(first);
    return Shape(std::span<const int64_t>(begin() + first, std::max(0, position(last) - first)));
}

Shape Shape::operator+(const Shape& tail) const {
    if (!m_hasRank || !tail.m_hasRank)
        return unknown();
    Shape joined = *this;
    joined.m_dims.append(tail.m_dims);
    return joined;
}

bool Shape::isCompatibleWith(const Shape& other) const {
    return !m_hasRank || !other.m_hasRank ||
           std::equal(begin(), end(), other.begin(), other.end(),
                      [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; });
}

bool Shape::isSubtypeOf(const Shape& other) const {
    return !other.m_hasRank || (m_hasRank && std::equal(begin(), end(), other.begin(), other.end(),
                                                        [](int64_t a, int64_t b) { return a == b || b < 0; }));
}

std::optional<Shape> Shape::mergedWith(const Shape& other) const {
    if (!isCompatibleWith(other))
        return std::nullopt;
    if (!m_hasRank || !other.m_hasRank)
        return m_hasRank ? *this : other;
    Shape merged = *this;
    for (int axis = 0; axis < rank(); ++axis)
        merged[axis] = std::max(merged[axis], other[axis]);
    return merged;
}

Shape Shape::relaxedWith(const Shape& other) const {
    if (rank() != other.rank())
        return unknown();
    Shape relaxed = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        if (relaxed[axis] != other[axis])
            relaxed[axis] = kUnknownDim;
    }
    return relaxed;
}

std::string Shape::toString() const {
    if (!m_hasRank)
        return "<unknown>";
    std::string text = "[";
    for (const int64_t size : m_dims)
        text.append(text.size() > 1 ? "," : "").append(size == kUnknownDim ? "?" : std::to_string(size));
    return text + "]";
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
    if (!a.hasRank() || !b.hasRank())
        return Shape::unknown();
    const Shape& shorter = a.rank() < b.rank() ? a : b;
    Shape result = a.rank() < b.rank() ? b : a;
    const int offset = result.rank() - shorter.rank();
    for (int axis = 0; axis < shorter.rank(); ++axis) {
        int64_t& size = result[offset + axis];
        const int64_t other = shorter[axis];
        // TensorFlow lets only a size above 1 settle an unknown one.
        if (size == 1 || (size < 0 && other > 1) || (size == 0 && other < 0))
            size = other;
        else if (size >= 0 && other >= 0 && other != 1 && other != size)
            fail("the shapes {} and {} cannot be broadcast together", a, b);
    }
    return result;
}

} // namespace tfscope::runtime
