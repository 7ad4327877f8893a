#pragma once

#include "runtime/core/small_vector.h"

#include <fmt/core.h>

#include <optional>
#include <string>

namespace tfscope::runtime {

using Dims = SmallVector<int64_t, 5>;
inline constexpr int64_t kUnknownDim = -1;

/// The shape of a tensor, or what a trace knows of it: dimensions may be kUnknownDim, and so may the rank.
class Shape {
public:
    Shape() {} ///< A scalar.
    Shape(std::initializer_list<int64_t> dims) : m_dims(dims) {}
    Shape(Dims dims) : m_dims(std::move(dims)) {}
    explicit Shape(std::span<const int64_t> dims) : m_dims(dims) {}
    static Shape unknown();
    /// All dimensions unknown. A negative rank gives unknown().
    static Shape ofRank(int rank);

    bool hasRank() const { return m_hasRank; }
    /// -1 when unknown.
    int rank() const { return m_hasRank ? static_cast<int>(m_dims.size()) : -1; }
    bool isScalar() const { return m_hasRank && m_dims.empty(); }
    bool isFullyKnown() const;
    /// -1 unless fully known. Throws when the product overflows.
    int64_t elementCount() const;

    int64_t operator[](size_t axis) const { return m_dims[axis]; }
    int64_t& operator[](size_t axis) { return m_dims[axis]; }
    /// Checked. Negative axes count from the end, and an unknown rank gives kUnknownDim.
    int64_t dim(int axis) const;
    const Dims& dims() const { return m_dims; }
    Dims& dims() { return m_dims; }
    const int64_t* begin() const { return m_dims.begin(); }
    const int64_t* end() const { return m_dims.end(); }

    /// Dimensions [first, last), as a Python slice would take them. Unknown when the rank is.
    Shape slice(int first, int last = INT32_MAX) const;
    /// Concatenation. Unknown when either rank is.
    Shape operator+(const Shape& tail) const;

    /// Whether one tensor could have both shapes.
    bool isCompatibleWith(const Shape& other) const;
    /// Whether every tensor of this shape also has the other.
    bool isSubtypeOf(const Shape& other) const;
    /// All that either knows. Nothing when they are incompatible.
    std::optional<Shape> mergedWith(const Shape& other) const;
    /// Only what they agree on.
    Shape relaxedWith(const Shape& other) const;

    /// "[2,?]" or "<unknown>".
    std::string toString() const;
    friend bool operator==(const Shape&, const Shape&) = default;

private:
    Dims m_dims;
    bool m_hasRank = true;
};

/// The result of NumPy broadcasting, on full or partial shapes. Throws when they cannot broadcast.
Shape broadcastShapes(const Shape& a, const Shape& b);

} // namespace tfscope::runtime

template <>
struct fmt::formatter<tfscope::runtime::Shape> : fmt::formatter<fmt::string_view> {
    auto format(const tfscope::runtime::Shape& shape, format_context& context) const {
        return formatter<fmt::string_view>::format(shape.toString(), context);
    }
};
