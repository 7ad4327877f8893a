#include "scratch_folder.h"

#include "session/output_file.h"
#include "support/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace tfscope::cli {
namespace {

namespace fs = std::filesystem;

void mirrorInto(const fs::path& original, const fs::path& likeness, const std::vector<std::string>& copied) {
    fs::create_directory(likeness);
    // Bytecode compiled from a copy must not land beside the original.
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(original, unreadable)) {
        const std::string path = entry.path().string();
        const fs::path target = likeness / entry.path().filename();
        if (std::ranges::count(copied, path) > 0)
            session::writeOutputFile(target, support::readFile(path));
        else if (std::ranges::any_of(copied, [&](const std::string& file) { return file.starts_with(path + '/'); }))
            mirrorInto(entry.path(), target, copied);
        else if (entry.path().filename() != "__pycache__")
            fs::create_symlink(entry.path(), target);
    }
}

} // namespace

ScratchFolder::ScratchFolder() : m_path((fs::temp_directory_path() / "tfscope-XXXXXX").string()) {
    if (!mkdtemp(m_path.data()))
        throw std::runtime_error(fmt::format("cannot make {}: {}. Set TMPDIR.", m_path, std::strerror(errno)));
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored); // It removes links, never what they lead to.
}

std::string ScratchFolder::mirror(const std::string& folder, const std::vector<std::string>& copied) const {
    const fs::path original(folder);
    const fs::path parent = path("copy");
    mirrorInto(original.parent_path(), parent, copied);
    const fs::path likeness = parent / original.filename();
    if (!fs::exists(likeness)) // The parent could not be listed.
        mirrorInto(original, likeness, copied);
    return likeness.string();
}

} // namespace tfscope::cli
