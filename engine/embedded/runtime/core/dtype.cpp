#include "runtime/core/dtype.h"

#include "runtime/core/error.h"

#include <bit>
#include <cmath>

namespace tfscope::runtime {

namespace {

constexpr std::string_view kDTypeNames[kDTypeCount] = {
    "",          "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
    "complex64", "int64",   "bool",       "",        "",         "",        "bfloat16", "",
    "",          "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};

} // namespace

std::string_view nameOf(DType dtype) {
    return dtype == DType::Invalid ? "invalid" : kDTypeNames[static_cast<int>(dtype)];
}

DType dtypeNamed(std::string_view name) {
    for (int i = 0; i < kDTypeCount; ++i) {
        if (kDTypeNames[i] == name)
            return static_cast<DType>(i);
    }
    return DType::Invalid;
}

std::string DTypeSet::toString() const {
    std::string text;
    for (int i = 0; i < kDTypeCount; ++i) {
        if (contains(static_cast<DType>(i)))
            text.append(text.empty() ? "" : ", ").append(kDTypeNames[i]);
    }
    return text;
}

void failUnsupported(DType dtype) {
    fail("{} is not supported here", dtype);
}

Half::Half(float value) {
    const float magnitude = std::fabs(value);
    if (std::isnan(value)) {
        bits = 0x7e00;
    } else if (magnitude >= 65520.0F) {
        bits = 0x7c00;
    } else if (magnitude < 0x1p-14F) {
        bits = static_cast<uint16_t>(std::nearbyint(magnitude * 0x1p24F));
    } else {
        const uint32_t rebiased = std::bit_cast<uint32_t>(magnitude) - (112U << 23);
        bits = static_cast<uint16_t>((rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13);
    }
    bits |= std::signbit(value) ? 0x8000 : 0;
}

Half::operator float() const {
    const uint32_t rest = bits & 0x7fffU;
    float magnitude = std::bit_cast<float>((rest << 13) + (112U << 23));
    if (rest < 0x400)
        magnitude = static_cast<float>(rest) * 0x1p-24F;
    else if (rest >= 0x7c00)
        magnitude = std::bit_cast<float>((rest << 13) | 0x7f800000U);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    bits = static_cast<uint16_t>(std::isnan(value) ? 0x7fc0 : (wide + 0x7fff + ((wide >> 16) & 1)) >> 16);
}

BFloat16::operator float() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
}

} // namespace tfscope::runtime
