#pragma once

// Lenient readers of JSON: a field that is missing or of the wrong type has its default, so that a damaged row spoils
// only itself.

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tfscope::support {

using Json = nlohmann::json;

/// Null for text that is not JSON, or is nested beyond all reason.
Json parseJson(std::string_view text);
/// Never throws: bytes that are not UTF-8 are replaced.
std::string dumpJson(const Json& value);

const Json& member(const Json& object, const char* name);
/// Empty unless the member is an array.
const Json& arrayMember(const Json& object, const char* name);
const Json& element(const Json& array, size_t index);
int64_t toInteger(const Json& value);
std::string toText(const Json& value);
std::vector<std::string> toTexts(const Json& array);
std::map<std::string, std::string> toTextMap(const Json& object);

inline int64_t integerMember(const Json& object, const char* name) {
    return toInteger(member(object, name));
}
inline std::string textMember(const Json& object, const char* name) {
    return toText(member(object, name));
}

} // namespace tfscope::support
