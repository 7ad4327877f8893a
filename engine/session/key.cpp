#include "session/key.h"

#include "session/json_fields.h"
#include "session/session_error.h"

namespace tfscope::session {
namespace {

KeyNode::Kind keyKindNamed(const std::string& name) {
    using enum KeyNode::Kind;
    static const std::map<std::string, KeyNode::Kind> kinds{
        {"tensor", Tensor}, {"variable", Variable}, {"literal", Literal}, {"list", List},
        {"tuple", Tuple},   {"dict", Dict},         {"record", Record}};
    const auto found = kinds.find(name);
    return found == kinds.end() ? Object : found->second;
}

KeyNode toKeyNode(const Json& json) {
    KeyNode node{.kind = keyKindNamed(textMember(json, "kind")),
                 .step = textMember(json, "step"),
                 .type = textMember(json, "type"),
                 .text = textMember(json, "text"),
                 .eq = integerMember(json, "eq"),
                 .dtype = textMember(json, "dtype")};
    if (const Json& shape = member(json, "shape"); shape.is_array()) {
        auto& dimensions = node.shape.emplace();
        for (const Json& dimension : shape)
            dimensions.push_back(dimension.is_null() ? -1 : toInteger(dimension));
    }
    for (const Json& item : arrayMember(json, "items"))
        node.items.push_back(toKeyNode(item));
    return node;
}

} // namespace

Key parseKey(std::string_view json) {
    const Json tree = parseJson(json);
    if (!tree.is_object())
        throw SessionError("the session is damaged: a cache key is not a JSON object. Record the script again.");
    Key key{.context = toTextMap(member(tree, "context"))};
    for (const Json& parameter : arrayMember(tree, "parameters"))
        key.parameters.push_back(
            {textMember(parameter, "name"), textMember(parameter, "passing"), toKeyNode(member(parameter, "type"))});
    return key;
}

} // namespace tfscope::session
