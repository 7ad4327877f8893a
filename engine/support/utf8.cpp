#include "support/utf8.h"

#include <unicode/utf8.h>

#include <algorithm>

namespace tfscope::support {

Character takeCharacter(std::string_view& text) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const auto available = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
    int32_t length = 0;
    UChar32 code = 0;
    U8_NEXT_OR_FFFD(bytes, length, available, code); // NOLINT(bugprone-*): ICU's macro.
    const Character character{static_cast<char32_t>(code), text.substr(0, length)};
    text.remove_prefix(length);
    return character;
}

size_t characterCount(std::string_view text) {
    size_t count = 0;
    for (; !text.empty(); ++count)
        takeCharacter(text);
    return count;
}

std::string_view leadingCharacters(std::string_view text, size_t count) {
    std::string_view rest = text;
    for (; count > 0 && !rest.empty(); --count)
        takeCharacter(rest);
    return text.substr(0, text.size() - rest.size());
}

bool continuesCharacter(char byte) {
    return U8_IS_TRAIL(byte);
}

std::string utf8Of(char32_t code) {
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    const char32_t valid = code > 0x10FFFF || U_IS_SURROGATE(code) ? replacementCharacter : code;
    U8_APPEND_UNSAFE(bytes, length, valid); // NOLINT(bugprone-*): ICU's macro.
    return {bytes, length};
}

} // namespace tfscope::support
