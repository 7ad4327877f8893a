#pragma once

// Where TensorBoard's profiler leaves its files: LOGS/plugins/profile/TIME/HOST.xplane.pb.

#include <string>
#include <vector>

namespace tfscope::formats {

struct ProfileFiles {
    std::vector<std::string> files;  ///< Of one capture: one for each host, by name.
    std::vector<std::string> others; ///< The folders of the earlier captures, latest first.
};

/// Whether the path is named like a profile, or is a folder with one below it. It reads no file.
bool looksLikeProfile(const std::string& path);

/// A file by itself, or the latest capture below a folder. Throws FormatError if there is none.
ProfileFiles findProfileFiles(const std::string& path);

/// "node7" for "logs/node7.xplane.pb".
std::string hostOfProfile(const std::string& file);

} // namespace tfscope::formats
