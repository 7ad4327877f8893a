#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::analysis {

/// The code of an .ipynb file, to be edited with every other byte left as it is.
class NotebookFile {
public:
    /// Throws std::runtime_error unless it is JSON. `name` is for messages.
    NotebookFile(std::string content, const std::string& name);

    /// The code cells end to end, as the worker records them.
    std::string code() const;
    /// `line` counts from 1 in `code()`.
    void replaceLine(int line, const std::string& text);
    std::string content() const;

private:
    /// One string of a cell's `source`.
    struct Piece {
        size_t start = 0; ///< With `size`: in the file, with its quotes.
        size_t size = 0;
        std::string text;
        bool changed = false;
    };

    std::string m_content;
    std::vector<std::vector<Piece>> m_cells;
};

} // namespace tfscope::analysis
