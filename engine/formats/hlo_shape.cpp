#include "formats/hlo_shape.h"

#include <fmt/format.h>

#include <map>

namespace tfscope::formats {
namespace {

constexpr int tupleElementType = 13;

std::pair<std::string, proto::DataType> elementTypeOf(const proto::HloShape& shape) {
    static const std::map<int, std::pair<const char*, proto::DataType>> types = {
        {1, {"pred", proto::DT_BOOL}},
        {2, {"s8", proto::DT_INT8}},
        {3, {"s16", proto::DT_INT16}},
        {4, {"s32", proto::DT_INT32}},
        {5, {"s64", proto::DT_INT64}},
        {6, {"u8", proto::DT_UINT8}},
        {7, {"u16", proto::DT_UINT16}},
        {8, {"u32", proto::DT_UINT32}},
        {9, {"u64", proto::DT_UINT64}},
        {10, {"f16", proto::DT_HALF}},
        {11, {"f32", proto::DT_FLOAT}},
        {12, {"f64", proto::DT_DOUBLE}},
        {15, {"c64", proto::DT_COMPLEX64}},
        {16, {"bf16", proto::DT_BFLOAT16}},
        {17, {"token", proto::DT_INVALID}},
        {18, {"c128", proto::DT_COMPLEX128}},
        {19, {"f8e5m2", proto::DT_FLOAT8_E5M2}},
        {20, {"f8e4m3fn", proto::DT_FLOAT8_E4M3FN}},
        {21, {"s4", proto::DT_INT4}},
        {22, {"u4", proto::DT_UINT4}},
    };
    if (const auto found = types.find(shape.element_type()); found != types.end())
        return found->second;
    return {fmt::format("type{}", shape.element_type()), proto::DT_INVALID};
}

} // namespace

bool isTuple(const proto::HloShape& shape) {
    return shape.element_type() == tupleElementType;
}

proto::DataType dataTypeOf(const proto::HloShape& shape) {
    return elementTypeOf(shape).second;
}

std::string hloShapeText(const proto::HloShape& shape) {
    std::vector<std::string> parts;
    if (isTuple(shape)) {
        for (const proto::HloShape& element : shape.tuple_shapes())
            parts.push_back(hloShapeText(element));
        return fmt::format("({})", fmt::join(parts, ", "));
    }
    for (int axis = 0; axis < shape.dimensions_size(); ++axis) {
        const bool bound = axis < shape.is_dynamic_dimension_size() && shape.is_dynamic_dimension(axis);
        parts.push_back(fmt::format("{}{}", bound ? "<=" : "", shape.dimensions(axis)));
    }
    return fmt::format("{}[{}]", elementTypeOf(shape).first, fmt::join(parts, ","));
}

} // namespace tfscope::formats
