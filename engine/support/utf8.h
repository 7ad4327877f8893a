#pragma once

// Characters in text that should be UTF-8, and may not be.

#include <string>
#include <string_view>

namespace tfscope::support {

inline constexpr char32_t replacementCharacter = U'\uFFFD';

struct Character {
    char32_t code;          ///< replacementCharacter, where the bytes are no character.
    std::string_view bytes; ///< At least one.
};

/// Removes the first character of a text that is not empty.
Character takeCharacter(std::string_view& text);
size_t characterCount(std::string_view text);
/// The first `count` characters, or all if there are fewer.
std::string_view leadingCharacters(std::string_view text, size_t count);
/// For text that arrives byte by byte: whether this one belongs to a character that has begun.
bool continuesCharacter(char byte);
/// A surrogate, or a number beyond Unicode, gives replacementCharacter.
std::string utf8Of(char32_t code);

} // namespace tfscope::support
