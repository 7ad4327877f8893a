// Strings, which hold bytes. Characters are those of UTF-8, and only ASCII letters have a case.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "support/utf8.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstring>

namespace tfscope::runtime::ops {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

std::span<const std::string> stringsOf(const Tensor& tensor) {
    return {tensor.data<std::string>(), static_cast<size_t>(tensor.size())};
}

template <class Result, class Map>
void mapStrings(KernelContext& c, const Map& map) {
    Tensor result(dtypeOf<Result>, c.input(0).shape());
    std::ranges::transform(stringsOf(c.input(0)), result.data<Result>(), map);
    c.set(0, std::move(result));
}

std::string_view stripped(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

template <char from, char to>
void changeCaseKernel(KernelContext& c) {
    const auto isAscii = [](char byte) { return isascii(byte) != 0; };
    mapStrings<std::string>(c, [&](std::string text) {
        if (!c.attr("encoding").string().empty() && !std::ranges::all_of(text, isAscii))
            fail(ErrorCode::Unimplemented, "changing the case of text beyond ASCII needs --backend tensorflow");
        for (char& byte : text)
            byte = byte >= from && byte < from + 26 ? static_cast<char>(byte - from + to) : byte;
        return text;
    });
}

/// Where each character begins, and then where the last ends.
Dims characterBounds(std::string_view text, bool utf8) {
    Dims bounds;
    for (size_t i = 0; i <= text.size(); ++i) {
        if (!utf8 || i == 0 || i == text.size() || !support::continuesCharacter(text[i]))
            bounds.push_back(static_cast<int64_t>(i));
    }
    return bounds;
}

bool countsCharacters(const OpContext& c) {
    return c.attr("unit").string() == "UTF8_CHAR";
}

void substringKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const Tensor texts = broadcasted(c.input(0), shape);
    const Dims starts = broadcasted(c.input(1), shape).integers();
    const Dims lengths = broadcasted(c.input(2), shape).integers();
    auto* out = c.allocate(0, shape).data<std::string>();
    for (size_t i = 0; i < starts.size(); ++i) {
        const std::string& text = stringsOf(texts)[i];
        const Dims bounds = characterBounds(text, countsCharacters(c));
        const int64_t size = std::ssize(bounds) - 1;
        if (starts[i] < -size || starts[i] > size)
            fail("position {} is outside a string of length {}", starts[i], size);
        const int64_t first = starts[i] < 0 ? starts[i] + size : starts[i];
        const int64_t last = lengths[i] < 0 ? size : first + std::min(lengths[i], size - first);
        out[i] = text.substr(bounds[first], bounds[last] - bounds[first]);
    }
}

void joinShape(ShapeContext& c) {
    Shape shape;
    for (int input = 0; input < c.inputCount(); ++input) {
        if (!c.shape(input).isScalar())
            shape = shape.isScalar() ? c.shape(input) : mergeShapes(shape, c.shape(input));
    }
    c.set(0, std::move(shape));
}

void joinKernel(KernelContext& c) {
    Tensor result(DType::String, c.inferredShape(0));
    for (int input = 0; input < c.inputCount(); ++input) {
        const Tensor part = broadcasted(c.input(input), result.shape());
        const std::string separator = input == 0 ? "" : c.attr("separator").string();
        for (int64_t i = 0; i < result.size(); ++i)
            result.data<std::string>()[i].append(separator).append(stringsOf(part)[i]);
    }
    c.set(0, std::move(result));
}

/// The first axis listed varies fastest in the joined text.
void reduceJoinKernel(KernelContext& c) {
    Tensor result(DType::String, c.inferredShape(0));
    const int rank = c.input(0).rank();
    Dims joined;
    for (const int64_t axis : c.input(1).integers())
        joined.insertAt(0, normalAxis(axis, rank));
    Dims order;
    for (int axis = 0; axis < rank; ++axis) {
        if (std::ranges::count(joined, axis) == 0)
            order.push_back(axis);
    }
    order.append(joined);
    if (std::ssize(order) != rank)
        fail("an axis is listed twice among those to join");
    const Tensor parts = transposed(c.input(0), order);
    for (int64_t i = 0; i < parts.size(); ++i) {
        const int64_t each = parts.size() / result.size();
        result.data<std::string>()[i / each]
            .append(i % each == 0 ? "" : c.attr("separator").string())
            .append(stringsOf(parts)[i]);
    }
    c.set(0, std::move(result));
}

template <class Number>
std::string printed(const std::string& format, Number number) {
    std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), number), 0), ' ');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), number);
    return text;
}

void asStringKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const bool floating = kFloatTypes.contains(x.dtype());
    const std::string& fill = c.attr("fill").string();
    const int64_t width = c.attr("width").integer();
    const int64_t precision = c.attr("precision").integer();
    const bool scientific = c.attr("scientific").flag();
    const bool shortest = c.attr("shortest").flag();
    if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos || std::max(width, precision) > 1 << 20)
        fail("the fill must be one of ' +-0#', and the width and precision of a sane size");
    if ((scientific && shortest) || (!floating && (scientific || shortest || precision >= 0)))
        fail("precision, and one of scientific and shortest, apply to floats only");
    const std::string format = fmt::format("%{}{}{}", fill, width > 0 ? std::to_string(width) : "",
                                           precision >= 0 ? fmt::format(".{}", precision) : "");
    auto* out = c.allocate(0).data<std::string>();
    for (int64_t i = 0; i < x.size(); ++i) {
        if (floating)
            out[i] = printed(format + (scientific ? "e" : shortest ? "g" : "f"), x.numberAt(i));
        else if (x.dtype() == DType::String)
            out[i] = std::string(std::max<int64_t>(width - std::ssize(stringsOf(x)[i]), 0), ' ') + stringsOf(x)[i];
        else if (x.dtype() == DType::Bool)
            out[i] = x.data<bool>()[i] ? "true" : "false";
        else
            out[i] =
                printed(format + (x.dtype() == DType::UInt64 ? "llu" : "lld"), static_cast<long long>(x.integerAt(i)));
    }
}

void toNumberKernel(KernelContext& c) {
    visitAmong<float, double, int32_t, int64_t, uint32_t, uint64_t>(c.outputType(0), [&]<class T>(T) {
        mapStrings<T>(c, [](const std::string& given) {
            std::string_view text = stripped(given);
            text.remove_prefix(text.starts_with('+'));
            T number{};
            const std::from_chars_result parsed = std::from_chars(text.begin(), text.end(), number);
            if (parsed.ec != std::errc() || parsed.ptr != text.end())
                fail("'{}' is not a number of type {}", given, dtypeOf<T>);
            return number;
        });
    });
}

/// As Python's str.split: an empty separator means any run of white space.
std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separator, int64_t limit) {
    std::vector<std::string_view> words;
    for (;;) {
        if (separator.empty()) {
            text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
            if (text.empty())
                return words;
        }
        const bool last = limit > 0 && std::ssize(words) == limit;
        const size_t end = last ? text.npos : separator.empty() ? text.find_first_of(kSpaces) : text.find(separator);
        words.push_back(text.substr(0, end));
        if (end == text.npos)
            return words;
        text.remove_prefix(end + separator.size());
    }
}

/// The result is a sparse matrix with a row for each string.
void splitKernel(KernelContext& c) {
    withRank(c.input(1).shape(), 0, "the separator");
    Dims coordinates;
    Dims denseShape{withRank(c.input(0).shape(), 1)[0], 0};
    std::vector<std::string_view> all;
    for (int64_t row = 0; row < denseShape[0]; ++row) {
        int64_t column = 0;
        for (const std::string_view word :
             wordsOf(stringsOf(c.input(0))[row], stringsOf(c.input(1))[0], c.attr("maxsplit").integer())) {
            coordinates.append(Dims{row, column++});
            all.push_back(word);
        }
        denseShape[1] = std::max(denseShape[1], column);
    }
    c.set(0, Tensor::ofIntegers(coordinates, DType::Int64).reshaped({std::ssize(all), 2}));
    std::ranges::copy(all, c.allocate(1, {std::ssize(all)}).data<std::string>());
    c.set(2, Tensor::ofIntegers(denseShape, DType::Int64));
}

void unicodeDecodeKernel(KernelContext& c) {
    Dims rowSplits{0};
    Dims points;
    for (std::string_view text : stringsOf(c.input(0))) {
        while (!text.empty())
            points.push_back(support::takeCharacter(text).code);
        rowSplits.push_back(std::ssize(points));
    }
    c.set(0, Tensor::ofIntegers(rowSplits, DType::Int64));
    c.set(1, Tensor::ofIntegers(points));
}

void decodeRawKernel(KernelContext& c) {
    const std::span<const std::string> texts = stringsOf(c.input(0));
    const size_t length = texts.empty() ? 0 : texts[0].size();
    const size_t width = sizeOf(c.outputType(0));
    auto* out = c.allocate(0, c.input(0).shape() + Shape{static_cast<int64_t>(length / width)}).data<char>();
    for (const std::string& text : texts) {
        if (text.size() != length || length % width != 0)
            fail("all strings must have one length, a multiple of {} bytes", width);
        out = std::ranges::copy(text, out).out;
    }
}

OpBuilder defineStringMap(std::string_view signature, Kernel kernel) {
    return defineOp(signature).shape(shapeOfFirstInput).kernel(kernel).noGradient();
}

void defineStringOps() {
    defineStringMap("StringLower(input: string) -> (output: string)", changeCaseKernel<'A', 'a'>).attr("encoding", "");
    defineStringMap("StringUpper(input: string) -> (output: string)", changeCaseKernel<'a', 'A'>).attr("encoding", "");
    defineStringMap("StringStrip(input: string) -> (output: string)",
                    [](KernelContext& c) { mapStrings<std::string>(c, stripped); });
    defineStringMap("StringLength(input: string) -> (output: int32)", [](KernelContext& c) {
        const bool utf8 = countsCharacters(c);
        mapStrings<int32_t>(
            c, [&](const std::string& text) { return utf8 ? characterBounds(text, true).size() - 1 : text.size(); });
    }).attr("unit", "BYTE");
    defineStringMap("AsString(input: T) -> (output: string)", asStringKernel)
        .types("T", kRealTypes | DTypeSet{DType::Bool, DType::String})
        .attr("precision", -1)
        .attr("scientific", false)
        .attr("shortest", false)
        .attr("width", -1)
        .attr("fill", "");
    defineStringMap("StringToNumber(string_tensor: string) -> (output: out_type)", toNumberKernel)
        .types("out_type", kIndexTypes | DTypeSet{DType::Float32, DType::Float64, DType::UInt32, DType::UInt64},
               DType::Float32);
    defineStringMap("Substr(input: string, pos: T, len: T) -> (output: string)", substringKernel)
        .types("T", kIndexTypes)
        .attr("unit", "BYTE")
        .shape([](ShapeContext& c) { c.set(0, broadcastShapes(c.shape(0), mergeShapes(c.shape(1), c.shape(2)))); });
    defineStringMap("StringJoin(inputs: N*string) -> (output: string)", joinKernel)
        .attr("separator", "")
        .shape(joinShape);
    defineStringMap("ReduceJoin(inputs: string, reduction_indices: int32) -> (output: string)", reduceJoinKernel)
        .attr("keep_dims", false)
        .attr("separator", "")
        .shape(reductionShape);
    defineStringMap("StringSplitV2(input: string, sep: string) -> (indices: int64, values: string, shape: int64)",
                    splitKernel)
        .attr("maxsplit", -1)
        .shape([](ShapeContext& c) {
            c.set(0, {kUnknownDim, 2});
            c.set(1, {kUnknownDim});
            c.set(2, {2});
        });
    defineStringMap("UnicodeDecode(input: string) -> (row_splits: int64, char_values: int32)", unicodeDecodeKernel)
        .attr("input_encoding", AttrKind::String)
        .shape([](ShapeContext& c) {
            c.set(0, {addDims(c.shape(0).elementCount(), 1)});
            c.set(1, {kUnknownDim});
        });
    defineStringMap("DecodeRaw(bytes: string) -> (output: out_type)", decodeRawKernel)
        .types("out_type", kNumericTypes)
        .shape([](ShapeContext& c) { c.set(0, c.shape(0) + Shape{kUnknownDim}); });
}

const OpGroup kStringOps(defineStringOps);

} // namespace
} // namespace tfscope::runtime::ops
