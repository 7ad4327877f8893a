#pragma once

// Graphs for sharing, with only the fields that are listed as holding no value. Both functions throw FormatError.

#include <string>
#include <string_view>

namespace tfscope::formats {

/// Keeps names, edges, types, shapes and the attributes that give an op its form. A constant keeps type and shape.
std::string graphWithoutValues(std::string_view graphDef);
/// The same for an HloProto.
std::string programWithoutValues(std::string_view hlo);

} // namespace tfscope::formats
