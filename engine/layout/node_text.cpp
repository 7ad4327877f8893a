#include "layout/node_text.h"

#include "graph.pb.h"
#include "layout/sketch.h"
#include "support/utf8.h"

#include <fmt/format.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <set>

namespace tfscope::layout {
namespace {

std::string typeName(int type) {
    switch (type) {
    case proto::DT_INVALID: return {};
    case proto::DT_FLOAT: return "float32";
    case proto::DT_DOUBLE: return "float64";
    case proto::DT_HALF: return "float16";
    default: break;
    }
    if (!proto::DataType_IsValid(type))
        return fmt::format("dtype {}", type);
    if (type > 100)
        return typeName(type - 100) + " ref";
    std::string name = proto::DataType_Name(type).substr(3);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name;
}

std::string dimensions(const proto::TensorShapeProto& shape) {
    if (shape.unknown_rank())
        return "unknown rank";
    std::string text;
    for (const auto& dim : shape.dim())
        text += (text.empty() ? "" : "×") + (dim.size() < 0 ? "?" : std::to_string(dim.size()));
    return text.empty() ? "scalar" : shape.dim_size() == 1 ? '[' + text + ']' : text;
}

int64_t elementCount(const proto::TensorProto& tensor) {
    int64_t count = 1;
    for (const auto& dim : tensor.tensor_shape().dim())
        if (dim.size() < 0 || __builtin_mul_overflow(count, dim.size(), &count))
            return INT64_MAX;
    return count;
}

/// The last listed value stands for the rest of the tensor.
template <typename Raw, typename List>
std::optional<Raw> elementAt(const proto::TensorProto& tensor, const List& listed, size_t index) {
    const std::string& content = tensor.tensor_content();
    if (content.empty()) {
        if (listed.empty())
            return std::nullopt;
        return static_cast<Raw>(listed[static_cast<int>(std::min<size_t>(index, listed.size() - 1))]);
    }
    if ((index + 1) * sizeof(Raw) > content.size())
        return std::nullopt;
    Raw value;
    std::memcpy(&value, content.data() + index * sizeof(Raw), sizeof(Raw));
    return value;
}

float fromHalf(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                       : exponent     ? std::ldexp(fraction + 1024, exponent - 25)
                                      : std::ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

std::string quotedText(std::string_view text) {
    return '"' + shortened(text, 200) + '"';
}

/// Empty where the value is left out or of a type that we do not decode.
std::string elementText(const proto::TensorProto& tensor, size_t index) {
    const auto show = [](auto value) { return value ? fmt::format("{}", *value) : std::string(); };
    const auto half = elementAt<uint16_t>(tensor, tensor.half_val(), index);
    switch (tensor.dtype()) {
    case proto::DT_FLOAT: return show(elementAt<float>(tensor, tensor.float_val(), index));
    case proto::DT_DOUBLE: return show(elementAt<double>(tensor, tensor.double_val(), index));
    case proto::DT_INT8: return show(elementAt<int8_t>(tensor, tensor.int_val(), index));
    case proto::DT_INT16: return show(elementAt<int16_t>(tensor, tensor.int_val(), index));
    case proto::DT_INT32: return show(elementAt<int32_t>(tensor, tensor.int_val(), index));
    case proto::DT_INT64: return show(elementAt<int64_t>(tensor, tensor.int64_val(), index));
    case proto::DT_UINT8: return show(elementAt<uint8_t>(tensor, tensor.int_val(), index));
    case proto::DT_UINT16: return show(elementAt<uint16_t>(tensor, tensor.int_val(), index));
    case proto::DT_UINT32: return show(elementAt<uint32_t>(tensor, tensor.uint32_val(), index));
    case proto::DT_UINT64: return show(elementAt<uint64_t>(tensor, tensor.uint64_val(), index));
    case proto::DT_HALF: return half ? fmt::format("{:.4g}", fromHalf(*half)) : "";
    case proto::DT_BFLOAT16: return half ? fmt::format("{:.3g}", std::bit_cast<float>(uint32_t{*half} << 16)) : "";
    case proto::DT_BOOL: {
        const auto value = elementAt<uint8_t>(tensor, tensor.bool_val(), index);
        return !value ? "" : *value ? "True" : "False";
    }
    case proto::DT_STRING:
        if (tensor.string_val().empty())
            return {};
        return quotedText(tensor.string_val(static_cast<int>(std::min<size_t>(index, tensor.string_val_size() - 1))));
    default: return {};
    }
}

std::string tensorType(const proto::TensorProto& tensor) {
    return typeName(tensor.dtype()) + " " + dimensions(tensor.tensor_shape());
}

std::string tensorText(const proto::TensorProto& tensor, int maxElements) {
    const int64_t count = elementCount(tensor);
    const auto& dims = tensor.tensor_shape().dim();
    if (count == 0)
        return "[]";
    if (elementText(tensor, 0).empty() || count == INT64_MAX || dims.size() > 32)
        return tensorType(tensor);
    // How many of the innermost axes start anew at an element.
    const auto boundaries = [&](int64_t index) {
        int axis = dims.size();
        for (; axis > 0 && index % dims[axis - 1].size() == 0; --axis)
            index /= dims[axis - 1].size();
        return dims.size() - axis;
    };
    std::string text;
    for (int64_t i = 0; i < std::min<int64_t>(count, maxElements); ++i)
        text += (i ? ", " : "") + std::string(boundaries(i), '[') + elementText(tensor, i) +
                std::string(boundaries(i + 1), ']');
    return count > maxElements ? text + ", …" : text;
}

std::string valueText(const proto::AttrValue& value) {
    switch (value.value_case()) {
    case proto::AttrValue::kS: return quotedText(value.s());
    case proto::AttrValue::kI: return std::to_string(value.i());
    case proto::AttrValue::kF: return fmt::format("{}", value.f());
    case proto::AttrValue::kB: return value.b() ? "True" : "False";
    case proto::AttrValue::kType: return typeName(value.type());
    case proto::AttrValue::kShape: return dimensions(value.shape());
    case proto::AttrValue::kTensor: return tensorText(value.tensor(), 16);
    case proto::AttrValue::kPlaceholder: return "$" + value.placeholder();
    case proto::AttrValue::kFunc: return value.func().name();
    default: break;
    }
    std::vector<std::string> items;
    const auto add = [&](const auto& list, const auto& spell) {
        for (const auto& item : list)
            items.push_back(spell(item));
    };
    const auto plain = [](const auto& item) { return fmt::format("{}", item); };
    const auto& list = value.list();
    add(list.s(), quotedText);
    add(list.i(), plain);
    add(list.f(), plain);
    add(list.b(), [](bool item) { return item ? "True" : "False"; });
    add(list.type(), typeName);
    add(list.shape(), dimensions);
    add(list.tensor(), tensorType);
    add(list.func(), [](const auto& item) { return item.name(); });
    return fmt::format("[{}]", fmt::join(items, ", "));
}

/// Neither a control, nor one of the two that XML forbids.
bool isDrawable(char32_t code) {
    return code >= U' ' && (code <= U'~' || code >= U'\u00A0') && code != U'\uFFFE' && code != U'\uFFFF';
}

} // namespace

const proto::AttrValue& attributeOf(const Node& node, const std::string& name) {
    const auto found = node.def->attr().find(name);
    return found == node.def->attr().end() ? proto::AttrValue::default_instance() : found->second;
}

bool givesTuple(const Node& node) {
    return attributeOf(node, "hlo_shape").s().starts_with('(');
}

int outputCount(const Node& node) {
    return attributeOf(node, "_output_shapes").list().shape_size();
}

std::string dtypeText(const Node& node, int output) {
    static const std::set<std::string_view> predicates = {
        "Equal", "NotEqual", "Less",       "LessEqual", "Greater",  "GreaterEqual", "IsNan",   "IsInf",
        "All",   "Any",      "LogicalAnd", "LogicalOr", "IsFinite", "LogicalNot",   "LoopCond"};
    static const std::string listNames[] = {"_output_dtypes", "Tout", "output_types", "T"};
    static const std::string typeNames[] = {"DstT", "out_type", "output_type", "Tout", "dtype", "T", "Tidx", "Tparams"};
    if (output == none)
        return {};
    if (node.sketch)
        return node.sketch->dtype;
    for (const std::string& name : listNames) {
        const auto& types = attributeOf(node, name).list().type();
        if (output < types.size() && !node.op().starts_with("StringFormat") && !node.op().ends_with("Dataset"))
            return typeName(types[output]);
    }
    if (predicates.contains(node.op()))
        return "bool";
    if (node.op() == "VarHandleOp")
        return "resource";
    // Without the op's definition, only the first output is known to have the type that the attributes name.
    if (output > 0 || (node.op().starts_with("Assign") && node.op().ends_with("VariableOp")) || node.op() == "Where")
        return {};
    for (const std::string& name : typeNames)
        if (const int type = attributeOf(node, name).type())
            return typeName(type);
    return {};
}

std::string shapeText(const Node& node, int output) {
    static const std::string shapesName = "_output_shapes";
    if (node.sketch)
        return node.sketch->shape;
    const auto& shapes = attributeOf(node, shapesName).list().shape();
    if (output >= 0 && output < shapes.size())
        return dimensions(shapes[output]);
    if (node.role == Role::Constant)
        return dimensions(attributeOf(node, "value").tensor().tensor_shape());
    if (node.role == Role::Input && attributeOf(node, "shape").has_shape())
        return dimensions(attributeOf(node, "shape").shape());
    return {};
}

const std::string& deviceText(const Node& node) {
    return node.def->device();
}

std::string constantText(const Node& node, int maxElements) {
    return tensorText(attributeOf(node, "value").tensor(), maxElements);
}

std::string constantSummary(const Node& node, bool values) {
    constexpr int tiny = 4;
    if (node.sketch)
        return node.sketch->value.empty() ? node.sketch->dtype + " " + node.sketch->shape : node.sketch->value;
    const auto& tensor = attributeOf(node, "value").tensor();
    return values && elementCount(tensor) <= tiny ? tensorText(tensor, tiny) : tensorType(tensor);
}

std::vector<std::pair<std::string, std::string>> attributeTexts(const Node& node) {
    std::vector<std::pair<std::string, std::string>> texts;
    for (const auto& [name, value] : node.def->attr())
        if (name != "_output_shapes" && name != "_output_dtypes")
            texts.emplace_back(name, valueText(value));
    std::ranges::sort(texts);
    return texts;
}

std::string definitionText(const Node& node) {
    google::protobuf::TextFormat::Printer printer;
    printer.SetTruncateStringFieldLongerThan(400);
    printer.SetUseShortRepeatedPrimitives(true);
    printer.SetHideUnknownFields(true);
    std::string text;
    printer.PrintToString(*node.def, &text);
    constexpr size_t maxBytes = 20000;
    return text.size() > maxBytes ? text.substr(0, maxBytes) + "…" : text;
}

std::string shortened(std::string_view text, size_t limit, bool keepEnd) {
    if (text.size() <= limit && std::ranges::all_of(text, [](char c) { return c >= 0x20 && c < 0x7f; }))
        return std::string(text);
    const size_t enough = 4 * (limit + 1);
    if (text.size() > enough)
        text = keepEnd ? text.substr(text.size() - enough) : text.substr(0, enough);
    std::vector<std::string_view> characters;
    while (!text.empty()) {
        const auto [code, bytes] = support::takeCharacter(text);
        characters.push_back(isDrawable(code) && code != support::replacementCharacter ? bytes
                             : code == '\n'                                            ? "↵"
                                                                                       : "�");
    }
    if (characters.size() > limit && keepEnd) {
        characters.erase(characters.begin(), characters.end() - static_cast<ptrdiff_t>(limit));
        characters.front() = "…";
    } else if (characters.size() > limit) {
        characters.resize(limit);
        characters.back() = "…";
    }
    return fmt::format("{}", fmt::join(characters, ""));
}

std::string_view functionTitle(std::string_view name) {
    constexpr std::string_view prefix = "__inference_";
    if (name.starts_with(prefix))
        name.remove_prefix(prefix.size());
    const size_t end = name.find_last_not_of("0123456789");
    return end != std::string_view::npos && end > 0 && end + 1 < name.size() && name[end] == '_' ? name.substr(0, end)
                                                                                                 : name;
}

} // namespace tfscope::layout
