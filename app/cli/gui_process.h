#pragma once

#include <string>
#include <vector>

namespace tfscope::cli {

/// Becomes tfscope-gui. Throws, saying what to do instead, if there is no display or the window cannot start.
[[noreturn]] void openWindow(const std::string& file, bool run);

/// Runs tfscope-gui with no display, for what needs Qt to draw, and returns its exit status. If it is not installed
/// or cannot start, throws "<what> needs ...", ending with `instead`.
int runOffscreen(const std::vector<std::string>& arguments, const std::string& what, const std::string& instead);

} // namespace tfscope::cli
