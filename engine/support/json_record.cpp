#include "support/json_record.h"

#include <cctype>
#include <fmt/core.h>

namespace tfscope::support {

std::vector<std::string> keysOfMembers(std::string_view members) {
    std::vector<std::string> keys(members.empty() ? 0 : 1);
    for (const char letter : members) {
        if (letter == ',')
            keys.emplace_back();
        else if (std::isupper(letter))
            keys.back() += {'_', static_cast<char>(std::tolower(letter))};
        else if (letter != ' ')
            keys.back() += letter;
    }
    return keys;
}

void requireType(bool fits, std::string_view key, const Json& value) {
    if (!fits)
        throw RecordError(fmt::format("`{}` cannot be of the type {}", key, value.type_name()));
}

} // namespace tfscope::support
