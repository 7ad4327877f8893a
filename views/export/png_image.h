#pragma once

#include <string>

namespace tfscope::views {

/// The bytes of a PNG of the picture, at twice its size where that is not huge. Throws std::runtime_error.
std::string pngOf(const std::string& svg);

} // namespace tfscope::views
