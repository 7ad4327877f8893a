#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

namespace tfscope::support {

using Sink = std::function<void(std::string_view)>;
/// Gives a file's content to the sink piece by piece, so that it never has to be in memory whole.
using Producer = std::function<void(const Sink&)>;

/// Absolute, with symlinks followed. The file need not exist.
std::string resolvedPath(const std::string& path);

/// Replaces the file atomically, so that a failure leaves the old one whole. Follows a symlink and keeps the file's
/// permissions. Throws std::runtime_error with the path and the cause.
void writeFileAtomically(const std::string& path, std::string_view content);
void writeFileAtomically(const std::string& path, const Producer& produce);
/// Throws std::runtime_error with `name` and the cause.
void writeStream(std::FILE* stream, const std::string& name, const Producer& produce);

/// Throws std::runtime_error with the path and the cause.
std::string readFile(const std::string& path);

/// A path below the folder that holds bin/, lib/tfscope and share/tfscope, in a build tree or an installation.
std::string installedPath(std::string_view relative);

} // namespace tfscope::support
