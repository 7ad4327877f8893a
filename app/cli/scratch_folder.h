#pragma once

#include <string>
#include <vector>

namespace tfscope::cli {

/// A private temporary folder, removed with all that is in it.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    std::string path(const std::string& name) const { return m_path + '/' + name; }

    /// Makes a likeness of `folder` in which `copied` are real copies and all else is links, so that a script in it
    /// finds its modules and data. The same goes for the parent folder, for paths like `../data`. Returns its path.
    std::string mirror(const std::string& folder, const std::vector<std::string>& copied) const;

private:
    std::string m_path;
};

} // namespace tfscope::cli
