#include "formats/profile_files.h"

#include "formats/format_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

namespace tfscope::formats {
namespace {

constexpr std::string_view profileSuffix = ".xplane.pb";
constexpr int mostProfileEntries = 50'000;

struct Captures {
    /// By the folder's own name, which is a time, and then by its path.
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> files;
    bool searchedAll = true;
};

/// Breadth first, so that a big data set beside the logs is not what uses up the search.
Captures capturesBelow(const std::filesystem::path& root) {
    Captures found;
    int entries = 0;
    for (std::deque folders{root}; !folders.empty(); folders.pop_front()) {
        std::error_code error;
        for (std::filesystem::directory_iterator at(folders.front(), error), end; at != end; at.increment(error)) {
            if (++entries > mostProfileEntries) {
                found.searchedAll = false;
                return found;
            }
            if (at->is_directory(error) && !at->is_symlink(error))
                folders.push_back(at->path());
            else if (at->path().string().ends_with(profileSuffix))
                found.files[{folders.front().filename(), folders.front()}].push_back(at->path());
        }
    }
    return found;
}

} // namespace

bool looksLikeProfile(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored) ? !capturesBelow(path).files.empty()
                                                        : path.ends_with(profileSuffix);
}

ProfileFiles findProfileFiles(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
        return {{path}, {}};
    const Captures captures = capturesBelow(path);
    if (!captures.searchedAll)
        throw FormatError(fmt::format("{} has over {} files, which is more than is searched. Name the folder "
                                      "plugins/profile in it, or one .xplane.pb.",
                                      path, mostProfileEntries));
    if (captures.files.empty())
        throw FormatError(fmt::format("{} holds no .xplane.pb file. TensorBoard's callback writes one if it is given "
                                      "profile_batch, and so does tf.profiler.experimental.start.",
                                      path));
    ProfileFiles found{captures.files.rbegin()->second, {}};
    std::ranges::sort(found.files);
    for (auto capture = std::next(captures.files.rbegin()); capture != captures.files.rend(); ++capture)
        found.others.push_back(capture->first.second);
    return found;
}

std::string hostOfProfile(const std::string& file) {
    const std::string name = std::filesystem::path(file).filename();
    return name.ends_with(profileSuffix) ? name.substr(0, name.size() - profileSuffix.size()) : name;
}

} // namespace tfscope::formats
