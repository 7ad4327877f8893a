#pragma once

// Strict reading of JSON into structs that list their fields once. A key or a type that the struct does not declare is
// an error, so a misspelt field cannot read as empty. A key that is absent leaves its field's default, so a field can
// be added later.

#include "support/json_fields.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <tuple>

/// Declares which members are read. The member `inGraphLoop` has the key "in_graph_loop".
#define TFSCOPE_FIELDS(...)                                                                                            \
    static const std::vector<std::string>& keys() {                                                                    \
        static const std::vector<std::string> spelled = ::tfscope::support::keysOfMembers(#__VA_ARGS__);               \
        return spelled;                                                                                                \
    }                                                                                                                  \
    auto fields() {                                                                                                    \
        return std::tie(__VA_ARGS__);                                                                                  \
    }

namespace tfscope::support {

struct RecordError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// "name, endLine" gives "name" and "end_line".
std::vector<std::string> keysOfMembers(std::string_view members);

/// Throws RecordError, naming `key`, unless the value `fits`.
void requireType(bool fits, std::string_view key, const Json& value);

/// `key` names the value in an error. Throws RecordError.
template <class Value>
void readRecord(const Json& json, Value& value, std::string_view key = "data") {
    if constexpr (std::is_same_v<Value, bool>) {
        requireType(json.is_boolean(), key, json);
        value = json.get<bool>();
    } else if constexpr (std::is_arithmetic_v<Value>) {
        requireType(std::is_integral_v<Value> ? json.is_number_integer() : json.is_number(), key, json);
        value = json.get<Value>();
    } else if constexpr (std::is_same_v<Value, std::string>) {
        requireType(json.is_string(), key, json);
        value = json.get<std::string>();
    } else if constexpr (requires { value.has_value(); }) {
        if (!json.is_null())
            readRecord(json, value.emplace(), key);
    } else if constexpr (requires { value.emplace_back(); }) {
        requireType(json.is_array(), key, json);
        for (const Json& item : json)
            readRecord(item, value.emplace_back(), key);
    } else {
        requireType(json.is_object(), key, json);
        const std::vector<std::string>& keys = Value::keys();
        for (auto item = json.begin(); item != json.end(); ++item) {
            auto position = std::ranges::find(keys, item.key()) - keys.begin();
            if (position == std::ssize(keys))
                throw RecordError("`" + item.key() + "` is not one of its fields");
            std::apply(
                [&](auto&... field) { ((position-- == 0 ? readRecord(*item, field, item.key()) : void()), ...); },
                value.fields());
        }
    }
}

/// The inverse of `readRecord`.
template <class Value>
Json writeRecord(Value value) {
    if constexpr (requires { value.has_value(); }) {
        return value ? writeRecord(*value) : Json();
    } else if constexpr (requires { value.fields(); }) {
        Json json = Json::object();
        auto key = Value::keys().begin();
        std::apply([&](auto&... field) { ((json[*key++] = writeRecord(field)), ...); }, value.fields());
        return json;
    } else {
        return Json(value);
    }
}

} // namespace tfscope::support
