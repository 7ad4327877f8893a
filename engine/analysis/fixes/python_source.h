#pragma once

// Just enough of Python's syntax to find the arguments of a call: brackets, strings and comments.

#include <optional>
#include <string>
#include <vector>

namespace tfscope::analysis {

/// One argument of a call, or one parameter of a `def`, as offsets into the text.
struct SourceArgument {
    size_t start = 0;
    size_t valueStart = 0; ///< After `name=`, or `start` if there is none.
    size_t end = 0;
    std::string keyword; ///< The name before `=`, less any annotation.
};

struct SourceCall {
    size_t nameStart = 0;
    size_t open = 0;
    size_t close = 0;
    std::vector<SourceArgument> arguments;
};

/// The offset of a line's first character, or the text's size past the last line.
size_t offsetOfLine(std::string_view text, int line);

/// The offsets at which `name` stands as a whole word of code, on the logical line that begins at `from`.
std::vector<size_t> findNames(std::string_view text, size_t from, std::string_view name);

/// The brackets after the name at `nameStart`, or nothing if none follow or they do not close.
std::optional<SourceCall> parseCall(std::string_view text, size_t nameStart);

/// The one call of `name` on the logical line that begins at `from`. Nothing if there are none or several.
std::optional<SourceCall> findCall(std::string_view text, size_t from, std::string_view name);

/// The name under which the text imports TensorFlow, or nothing.
std::optional<std::string> tensorflowAlias(std::string_view text);

} // namespace tfscope::analysis
