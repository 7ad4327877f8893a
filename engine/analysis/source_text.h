#pragma once

// Lines of the user's recorded source.

#include "session/run.h"

namespace tfscope::analysis {

/// Without its line end. Empty when the session lacks the file or the line.
std::string_view sourceLine(const session::Run& run, const std::string& file, int line);
/// The offset of a line's first character, or the text's size past the last line.
size_t offsetOfLine(std::string_view text, int line);
std::string_view trimmed(std::string_view text);
/// Whether `text` holds `word` with no letter, digit or underscore on either side.
bool containsWord(std::string_view text, std::string_view word);

} // namespace tfscope::analysis
