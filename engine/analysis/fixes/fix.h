#pragma once

// Cures that are mechanical enough to be written into the source, and that leave the script's results as they are.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// A fix never adds or removes a line, so every line number stays valid.
struct LineEdit {
    std::string file;
    int line = 0;
    std::string before;
    std::string after;
    std::string encoding;    ///< Of the file, by Python's name for it. The texts here are UTF-8.
    bool inNotebook = false; ///< The line then counts through its code cells.
};

struct Fix {
    std::string title;
    std::string advice; ///< The edit as a sentence.
    Id function = 0;
    std::optional<size_t> finding; ///< Its index in the diagnosis.
    std::string remedy;            ///< The name of the Remedy that it carries out, if any.
    std::optional<int64_t> predictedTraces;
    std::string predictedCounts;    ///< "1 trace and 24 compilations".
    bool movesOutput = false;       ///< It is meant to change what is printed, from stdout to stderr.
    std::vector<LineEdit> edits;    ///< By file and line.
    std::vector<LineEdit> premises; ///< Lines that it leaves alone, but is right only with.
};

/// A cure that would help, but that is not written.
struct Refusal {
    std::string title;
    Id function = 0;
    std::optional<size_t> finding;
    std::string remedy;
    std::string reason; ///< A clause.
    std::string cure;   ///< What would make way for it, as a sentence, if that is known.
    std::string advice; ///< The edit as a sentence, if it is sound and only cannot be written.
};

struct FixOffer {
    /// In the order of the findings, and for each the most promising first. Then those for functions that retraced
    /// without raising a finding. The numbers that `tfscope fix` shows count from 1 in this list.
    std::vector<Fix> fixes;
    std::vector<Refusal> refusals;
};

FixOffer mechanicalFixes(const session::Session& session, const Diagnosis& diagnosis);
/// The part of that for one function's retraces, and for one other finding. A rule words its advice by these.
FixOffer retracingFixes(const session::Session& session, const Diagnosis& diagnosis, const FunctionDiagnosis& function);
FixOffer fixesOfFinding(const session::Session& session, const Diagnosis& diagnosis, const Finding& finding);

/// With two lines of context from the recorded source.
std::string unifiedDiff(const session::Run& run, const Fix& fix);

/// The UTF-8 text of one of the fix's files after it, with its line ends and byte order mark kept. Throws
/// std::runtime_error if a line is no longer what was recorded.
std::string applyFix(const Fix& fix, const std::string& file, std::string content);
/// The same for the file on disk, in its own encoding, or as JSON if it is a notebook.
std::string fixedFile(const Fix& fix, const std::string& file);

/// Edits the files themselves: all of them, or none if one has changed. Returns their paths. Throws
/// std::runtime_error.
std::vector<std::string> writeFix(const Fix& fix);

} // namespace tfscope::analysis
