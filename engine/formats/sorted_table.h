#pragma once

#include <map>
#include <string>
#include <string_view>

/// An uncompressed LevelDB table, which is what a checkpoint's index is.
namespace tfscope::formats {

using SortedTable = std::map<std::string, std::string, std::less<>>;

std::string encodeSortedTable(const SortedTable& table);
/// Throws FormatError.
SortedTable decodeSortedTable(std::string_view file);

} // namespace tfscope::formats
