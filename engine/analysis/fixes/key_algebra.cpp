#include "analysis/fixes/key_algebra.h"

#include <charconv>

namespace tfscope::analysis {
namespace {

using session::KeyNode;

std::string dtypeOfLiteral(const KeyNode& literal) {
    if (literal.type == "int") {
        int32_t value = 0;
        const char* text = literal.text.data();
        return std::from_chars(text, text + literal.text.size(), value).ec == std::errc() ? "int32" : "int64";
    }
    if (literal.type == "str" || literal.type == "bytes")
        return "string";
    return literal.type == "float" ? "float32" : literal.type == "bool" ? "bool" : "";
}

void appendFingerprint(const KeyNode& node, bool withShapes, std::string& text) {
    text += node.step + ' ' + std::to_string(static_cast<int>(node.kind)) + node.dtype + ' ' + std::to_string(node.eq);
    if (node.kind == KeyNode::Kind::Record)
        text += node.type;
    if (withShapes && node.shape) {
        text += '#';
        for (const int64_t size : *node.shape)
            text += std::to_string(size) + ',';
    }
    text += '(';
    for (const KeyNode& item : node.items)
        appendFingerprint(item, withShapes, text);
    text += ')';
}

} // namespace

std::optional<KeyNode> asTensor(const KeyNode& node) {
    if (node.kind == KeyNode::Kind::Tensor)
        return node;
    KeyNode tensor{.kind = KeyNode::Kind::Tensor, .step = node.step, .shape = std::vector<int64_t>()};
    if (node.kind == KeyNode::Kind::Literal) {
        tensor.dtype = dtypeOfLiteral(node);
        return tensor.dtype.empty() ? std::nullopt : std::optional(tensor);
    }
    if (node.kind != KeyNode::Kind::List && node.kind != KeyNode::Kind::Tuple)
        return std::nullopt;

    // Python numbers take the dtype of a tensor beside them, and integers that of a float.
    std::string ofTensors;
    std::string ofNumbers;
    for (const KeyNode& item : node.items) {
        const std::optional<KeyNode> row = asTensor(item);
        if (!row || !row->shape || (&item != &node.items.front() && row->shape != tensor.shape))
            return std::nullopt;
        tensor.shape = row->shape;
        std::string& dtype = item.kind == KeyNode::Kind::Tensor ? ofTensors : ofNumbers;
        const bool mixes = !dtype.empty() && dtype != row->dtype;
        if (mixes && (item.kind == KeyNode::Kind::Tensor || dtype == "string" || row->dtype == "string"))
            return std::nullopt;
        dtype = dtype == "float32" ? dtype : row->dtype;
    }
    tensor.dtype = !ofTensors.empty() ? ofTensors : !ofNumbers.empty() ? ofNumbers : "float32";
    tensor.shape->insert(tensor.shape->begin(), node.size());
    return tensor;
}

void widenShapes(KeyNode& node, const KeyNode& other) {
    if (node.shape && (!other.shape || other.shape->size() != node.shape->size()))
        node.shape.reset();
    for (size_t axis = 0; node.shape && axis < node.shape->size(); ++axis) {
        if ((*node.shape)[axis] != (*other.shape)[axis])
            (*node.shape)[axis] = -1;
    }
    for (size_t index = 0; !node.length && index < node.items.size(); ++index)
        widenShapes(node.items[index], other.items.at(index));
}

std::string fingerprint(const session::Key& key, bool withShapes) {
    std::string text;
    for (const session::KeyParameter& parameter : key.parameters) {
        text += parameter.name + '=';
        appendFingerprint(parameter.type, withShapes, text);
    }
    for (const auto& [name, value] : key.context)
        text += name + '=' + value + '\n';
    return text;
}

} // namespace tfscope::analysis
