#include "session/key.h"

#include "session/session_error.h"
#include "support/json_fields.h"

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

KeyNode toKeyNode(const support::Json& json) {
    KeyNode node{.kind = keyKindNamed(support::textMember(json, "kind")),
                 .step = support::textMember(json, "step"),
                 .type = support::textMember(json, "type"),
                 .text = support::textMember(json, "text"),
                 .eq = support::integerMember(json, "eq"),
                 .dtype = support::textMember(json, "dtype"),
                 .length = support::integerMember(json, "length")};
    if (const support::Json& shape = support::member(json, "shape"); shape.is_array()) {
        auto& dimensions = node.shape.emplace();
        for (const support::Json& dimension : shape)
            dimensions.push_back(dimension.is_null() ? -1 : support::toInteger(dimension));
    }
    for (const support::Json& item : support::arrayMember(json, "items"))
        node.items.push_back(toKeyNode(item));
    return node;
}

} // namespace

Key parseKey(std::string_view json) {
    const support::Json tree = support::parseJson(json);
    if (!tree.is_object())
        throw SessionError("the session is damaged: a cache key is not a JSON object. Record the script again.");
    Key key{.context = support::toTextMap(support::member(tree, "context"))};
    for (const support::Json& parameter : support::arrayMember(tree, "parameters"))
        key.parameters.push_back({support::textMember(parameter, "name"), support::textMember(parameter, "passing"),
                                  toKeyNode(support::member(parameter, "type"))});
    return key;
}

} // namespace tfscope::session
