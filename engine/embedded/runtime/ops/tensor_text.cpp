#include "runtime/ops/tensor_text.h"

#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"

#include <charconv>
#include <cmath>

namespace tfscope::runtime::ops {
namespace {

/// TensorFlow tries the digits that the type always holds, and falls back on those that identify any value.
template <class T>
std::string roundTripText(T value) {
    if (std::isnan(value))
        return std::signbit(value) ? "-nan" : "nan";
    const std::string brief = fmt::format("{:.{}g}", value, std::numeric_limits<T>::digits10);
    T parsed{};
    std::from_chars(brief.data(), brief.data() + brief.size(), parsed);
    return parsed == value ? brief : fmt::format("{:.{}g}", value, std::numeric_limits<T>::max_digits10);
}

std::string quotedBytes(const std::string& bytes) {
    constexpr std::string_view special = "\n\r\t\"'\\";
    std::string text = "\"";
    for (const char byte : bytes) {
        if (const size_t which = special.find(byte); which != std::string_view::npos)
            text.append({'\\', "nrt\"'\\"[which]});
        else if (static_cast<unsigned char>(byte) < 0x20 || byte == 0x7f)
            text += fmt::format("\\{:03o}", static_cast<int>(byte));
        else
            text += byte;
    }
    return text + '"';
}

void appendAxis(std::string& text, const Tensor& tensor, int axis, int64_t offset, int64_t edgeItems) {
    if (axis == tensor.rank()) {
        text += elementText(tensor, offset);
        return;
    }
    const int inner = tensor.rank() - axis - 1;
    const std::string separator = inner == 0 ? " " : std::string(inner, '\n') + std::string(axis + 1, ' ');
    const int64_t size = tensor.dim(axis);
    text += '[';
    for (int64_t i = 0; i < size; ++i) {
        if (i > 0)
            text += separator;
        if (i == edgeItems && size - edgeItems > edgeItems) {
            text += "...";
            i = size - edgeItems - 1;
        } else {
            appendAxis(text, tensor, axis + 1, offset + i * extent(tensor, axis + 1), edgeItems);
        }
    }
    text += ']';
}

} // namespace

std::string elementText(const Tensor& tensor, int64_t index) {
    const DType dtype = tensor.dtype();
    if (dtype == DType::String)
        return quotedBytes(tensor.data<std::string>()[index]);
    if (dtype == DType::Float64)
        return roundTripText(tensor.numberAt(index));
    if (kFloatTypes.contains(dtype))
        return roundTripText(static_cast<float>(tensor.numberAt(index)));
    if (dtype == DType::UInt64)
        return std::to_string(tensor.data<uint64_t>()[index]);
    if (kComplexTypes.contains(dtype)) {
        const Complex z = *widened(tensor.slice(index, Shape())).data<Complex>();
        return fmt::format("({:g},{:g})", z.real(), z.imag());
    }
    return kHandleTypes.contains(dtype) ? fmt::format("<{}>", dtype) : std::to_string(tensor.integerAt(index));
}

std::string summaryOf(const Tensor& tensor, int64_t edgeItems) {
    if (tensor.size() == 0)
        return "[]";
    std::string text;
    appendAxis(text, tensor, 0, 0, edgeItems);
    return text;
}

} // namespace tfscope::runtime::ops
