#pragma once

#include <string>
#include <vector>

namespace tfscope::recorder {

struct Interpreter {
    std::string python;
    std::string name;       ///< Of its environment.
    std::string kind;       ///< "virtualenv", "conda", "pyenv" or "system".
    std::string tensorflow; ///< The version among its packages, or empty.
};

/// The interpreters that a script in `folder` is likely to want, nearest first: the active environment, those in and
/// above `folder`, those that the usual tools keep, and the PATH's. It only reads folders, and starts nothing.
std::vector<Interpreter> findInterpreters(const std::string& folder);

} // namespace tfscope::recorder
