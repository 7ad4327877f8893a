#pragma once

#include <fmt/core.h>

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tfscope::runtime {

/// The values are those of TensorFlow's DataType.
enum class DType : uint8_t {
    Invalid = 0,
    Float32 = 1,
    Float64 = 2,
    Int32 = 3,
    UInt8 = 4,
    Int16 = 5,
    Int8 = 6,
    String = 7,
    Complex64 = 8,
    Int64 = 9,
    Bool = 10,
    BFloat16 = 14,
    UInt16 = 17,
    Complex128 = 18,
    Float16 = 19,
    Resource = 20,
    Variant = 21,
    UInt32 = 22,
    UInt64 = 23,
};
inline constexpr int kDTypeCount = 24;

class DTypeSet {
public:
    constexpr DTypeSet() = default;
    constexpr DTypeSet(std::initializer_list<DType> members) {
        for (DType member : members)
            m_bits |= 1U << static_cast<unsigned>(member);
    }
    constexpr bool contains(DType dtype) const { return (m_bits >> static_cast<unsigned>(dtype)) & 1U; }
    constexpr DTypeSet operator|(DTypeSet other) const {
        other.m_bits |= m_bits;
        return other;
    }
    std::string toString() const;

private:
    uint32_t m_bits = 0;
};

inline constexpr DTypeSet kFloatTypes{DType::Float16, DType::BFloat16, DType::Float32, DType::Float64};
inline constexpr DTypeSet kComplexTypes{DType::Complex64, DType::Complex128};
inline constexpr DTypeSet kSignedTypes{DType::Int8, DType::Int16, DType::Int32, DType::Int64};
inline constexpr DTypeSet kUnsignedTypes{DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64};
inline constexpr DTypeSet kIndexTypes{DType::Int32, DType::Int64};
inline constexpr DTypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr DTypeSet kRealTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kInexactTypes = kFloatTypes | kComplexTypes;
inline constexpr DTypeSet kNumericTypes = kRealTypes | kComplexTypes;
/// The types whose elements may be copied as bytes.
inline constexpr DTypeSet kPlainTypes = kNumericTypes | DTypeSet{DType::Bool};
inline constexpr DTypeSet kHandleTypes{DType::Resource, DType::Variant};
inline constexpr DTypeSet kAllTypes = kPlainTypes | kHandleTypes | DTypeSet{DType::String};
inline constexpr DTypeSet kDifferentiableTypes = kInexactTypes | kHandleTypes;

/// IEEE binary16, for storage: compute in float.
struct Half {
    Half() = default;
    explicit Half(float value);
    operator float() const;
    uint16_t bits;
};

/// The upper half of a float, for storage.
struct BFloat16 {
    BFloat16() = default;
    explicit BFloat16(float value);
    operator float() const;
    uint16_t bits;
};

/// Bytes per element. A string is a std::string; a resource or variant is a std::shared_ptr<Payload>.
inline size_t sizeOf(DType dtype) {
    static constexpr uint8_t sizes[kDTypeCount] = {0,
                                                   4,
                                                   8,
                                                   4,
                                                   1,
                                                   2,
                                                   1,
                                                   sizeof(std::string),
                                                   8,
                                                   8,
                                                   1,
                                                   0,
                                                   0,
                                                   0,
                                                   2,
                                                   0,
                                                   0,
                                                   2,
                                                   16,
                                                   2,
                                                   2 * sizeof(void*),
                                                   2 * sizeof(void*),
                                                   4,
                                                   8};
    return sizes[static_cast<int>(dtype)];
}

/// As in Python: "float32".
std::string_view nameOf(DType dtype);
/// Invalid when there is no such type.
DType dtypeNamed(std::string_view name);

template <class T>
inline constexpr DType dtypeOf = DType::Invalid;
// clang-format off
template <> inline constexpr DType dtypeOf<float> = DType::Float32;
template <> inline constexpr DType dtypeOf<double> = DType::Float64;
template <> inline constexpr DType dtypeOf<Half> = DType::Float16;
template <> inline constexpr DType dtypeOf<BFloat16> = DType::BFloat16;
template <> inline constexpr DType dtypeOf<int8_t> = DType::Int8;
template <> inline constexpr DType dtypeOf<int16_t> = DType::Int16;
template <> inline constexpr DType dtypeOf<int32_t> = DType::Int32;
template <> inline constexpr DType dtypeOf<int64_t> = DType::Int64;
template <> inline constexpr DType dtypeOf<uint8_t> = DType::UInt8;
template <> inline constexpr DType dtypeOf<uint16_t> = DType::UInt16;
template <> inline constexpr DType dtypeOf<uint32_t> = DType::UInt32;
template <> inline constexpr DType dtypeOf<uint64_t> = DType::UInt64;
template <> inline constexpr DType dtypeOf<bool> = DType::Bool;
template <> inline constexpr DType dtypeOf<std::complex<float>> = DType::Complex64;
template <> inline constexpr DType dtypeOf<std::complex<double>> = DType::Complex128;
template <> inline constexpr DType dtypeOf<std::string> = DType::String;
// clang-format on

[[noreturn]] void failUnsupported(DType dtype);

/// Calls `visitor(T{})` with the one of Types that `dtype` names. Throws when there is none.
template <class... Types, class Visitor>
void visitAmong(DType dtype, Visitor&& visitor) {
    if (!((dtype == dtypeOf<Types> ? (visitor(Types{}), true) : false) || ...))
        failUnsupported(dtype);
}

/// Every type but complex, string and handles.
template <class Visitor>
void visitRealOrBool(DType dtype, Visitor&& visitor) {
    visitAmong<float, int32_t, int64_t, double, bool, Half, BFloat16, int8_t, int16_t, uint8_t, uint16_t, uint32_t,
               uint64_t>(dtype, visitor);
}

} // namespace tfscope::runtime

template <>
struct fmt::formatter<tfscope::runtime::DType> : fmt::formatter<fmt::string_view> {
    auto format(tfscope::runtime::DType dtype, format_context& context) const {
        return formatter<fmt::string_view>::format(nameOf(dtype), context);
    }
};
