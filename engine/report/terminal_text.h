#pragma once

// Plain text that is safe and tidy in a terminal or a CI log.

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::report {

/// With control characters spelled out, so that a name or value can neither move the cursor nor forge a line.
std::string printable(std::string_view text);
/// The printable text in lines of at most 100 columns, each ended. The first starts with `lead`, the rest with as
/// many spaces.
std::string wrapped(std::string_view lead, std::string_view text);
/// Rows with their printable cells lined up. `alignment` has an 'l' or an 'r' for each column.
std::string alignedTable(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                         std::string_view indent = "  ");

} // namespace tfscope::report
