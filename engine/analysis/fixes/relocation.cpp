#include "analysis/fixes/relocation.h"

#include "analysis/source_text.h"
#include "support/files.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// Whether the file has most of the recorded lines.
bool isVersionOf(const session::Source& source, const std::filesystem::path& file) {
    const std::string content = support::readFile(file);
    int balance = 0;
    for (size_t start = 0; start < source.text.size();) {
        const size_t end = std::min(source.text.find('\n', start), source.text.size());
        if (const std::string_view line = trimmed(std::string_view(source.text).substr(start, end - start));
            !line.empty())
            balance += content.find(line) == std::string::npos ? -1 : 1;
        start = end + 1;
    }
    return balance > 0;
}

} // namespace

Relocation::Relocation(const session::Run& run, const std::string& sessionPath) {
    const auto main = std::ranges::find_if(run.sources, &session::Source::main);
    if (main == run.sources.end())
        return;
    // "a/b/train.py", "b/train.py", "train.py": the longest says most.
    const std::filesystem::path script(main->file);
    std::vector<std::filesystem::path> tails;
    for (std::filesystem::path root = script; root.has_relative_path();) {
        root = root.parent_path();
        tails.insert(tails.begin(), script.lexically_relative(root));
    }
    constexpr int levels = 3;
    std::filesystem::path folder = support::resolvedPath(sessionPath);
    for (int level = 0; level < levels; ++level) {
        folder = folder.parent_path();
        for (const std::filesystem::path& tail : tails) {
            std::error_code absent;
            if (!std::filesystem::is_regular_file(folder / tail, absent) ||
                (level > 0 && !isVersionOf(*main, folder / tail)))
                continue;
            if (folder / tail != script) {
                m_from = script.parent_path();
                m_to = (folder / tail).parent_path();
            }
            return;
        }
    }
}

std::string Relocation::operator()(const std::string& recorded) const {
    if (m_from.empty())
        return recorded;
    const std::filesystem::path moved =
        (m_to / std::filesystem::path(recorded).lexically_relative(m_from)).lexically_normal();
    return (moved.has_filename() ? moved : moved.parent_path()).string();
}

Fix Relocation::operator()(Fix fix) const {
    for (auto* lines : {&fix.edits, &fix.premises}) {
        for (LineEdit& line : *lines)
            line.file = (*this)(line.file);
    }
    return fix;
}

} // namespace tfscope::analysis
