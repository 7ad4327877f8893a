#pragma once

// Cures that are mechanical enough to be written into the source.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// A fix never adds or removes a line, so every line number stays valid.
struct LineEdit {
    std::string file;
    int line = 0;
    std::string before;
    std::string after;
};

struct Fix {
    std::string title;
    Id function = 0;
    std::optional<size_t> finding; ///< Its index in the diagnosis.
    std::string remedy;            ///< The name of the Remedy that it carries out, if any.
    std::optional<int64_t> predictedTraces;
    std::vector<LineEdit> edits; ///< By file and line.
};

/// In the order of the findings, and for each the most promising first. Then those for functions that retraced
/// without raising a finding. The numbers that `tfscope fix` shows count from 1 in this list.
std::vector<Fix> mechanicalFixes(const Diagnosis& diagnosis);

/// With two lines of context from the recorded source.
std::string unifiedDiff(const session::Run& run, const Fix& fix);

/// The content of one of the fix's files after it, with its line ends and byte order mark kept. Throws
/// std::runtime_error if a line is no longer what was recorded.
std::string applyFix(const Fix& fix, const std::string& file, std::string content);

/// Edits the files themselves: all of them, or none if one has changed. Throws std::runtime_error.
void writeFix(const Fix& fix);

} // namespace tfscope::analysis
