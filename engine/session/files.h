#pragma once

#include <string>
#include <string_view>

namespace tfscope::session {

/// Absolute, with symlinks followed. The file need not exist.
std::string resolvedPath(const std::string& path);

/// Replaces the file atomically, so that a failure leaves the old one whole. Follows a symlink and keeps the file's
/// permissions. Throws std::runtime_error with the path and the cause.
void writeFileAtomically(const std::string& path, std::string_view content);

/// Throws std::runtime_error with the path and the cause.
std::string readFile(const std::string& path);

/// A path below the folder that holds bin/, lib/tfscope and share/tfscope, in a build tree or an installation.
std::string installedPath(std::string_view relative);

} // namespace tfscope::session
