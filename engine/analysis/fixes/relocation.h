#pragma once

// A session holds the paths of its run. When it has been copied along with its project, the copy is the one to edit.

#include "analysis/fixes/fix.h"

#include <filesystem>

namespace tfscope::analysis {

class Relocation {
public:
    /// Leaves every path as it was recorded.
    Relocation() = default;
    /// Looks for the run's script beside the session, and in the two folders above it.
    Relocation(const session::Run& run, const std::string& sessionPath);

    /// Where a recorded file or folder is now. It need not exist.
    std::string operator()(const std::string& recorded) const;
    Fix operator()(Fix fix) const;

private:
    std::filesystem::path m_from;
    std::filesystem::path m_to;
};

} // namespace tfscope::analysis
