#include "support/json_fields.h"

namespace tfscope::support {
namespace {

// Python's own recursion limit keeps real keys far shallower; deeper text would overflow the stack when walked.
constexpr int maxJsonDepth = 2000;

bool nestedTooDeeply(std::string_view text) {
    int depth = 0;
    bool inString = false;
    for (size_t index = 0; index < text.size(); ++index) {
        const char letter = text[index];
        if (letter == '"')
            inString = !inString;
        else if (inString)
            index += letter == '\\' ? 1 : 0;
        else if (letter == ']' || letter == '}')
            --depth;
        else if ((letter == '[' || letter == '{') && ++depth > maxJsonDepth)
            return true;
    }
    return false;
}

const Json& absentJson() {
    static const Json absent;
    return absent;
}

} // namespace

Json parseJson(std::string_view text) {
    if (text.size() > maxJsonDepth && nestedTooDeeply(text))
        return {};
    Json value = Json::parse(text, nullptr, false);
    return value.is_discarded() ? Json() : std::move(value);
}

std::string dumpJson(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, const char* name) {
    const auto found = object.find(name);
    return found == object.end() ? absentJson() : *found;
}

const Json& arrayMember(const Json& object, const char* name) {
    const Json& value = member(object, name);
    return value.is_array() ? value : absentJson();
}

const Json& element(const Json& array, size_t index) {
    return array.is_array() && index < array.size() ? array[index] : absentJson();
}

int64_t toInteger(const Json& value) {
    if (value.is_boolean())
        return value.get<bool>() ? 1 : 0;
    return value.is_number_integer() ? value.get<int64_t>() : 0;
}

std::string toText(const Json& value) {
    if (value.is_string())
        return value.get<std::string>();
    return value.is_null() ? std::string() : dumpJson(value);
}

std::vector<std::string> toTexts(const Json& array) {
    std::vector<std::string> texts;
    for (const Json& item : array)
        texts.push_back(toText(item));
    return texts;
}

std::map<std::string, std::string> toTextMap(const Json& object) {
    std::map<std::string, std::string> texts;
    for (const auto& [name, value] : object.items())
        texts[name] = toText(value);
    return texts;
}

} // namespace tfscope::support
