#pragma once

// Two runs side by side: what a change to a program did to its traces, time, findings and output.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

struct FunctionFigures {
    int64_t traces = 0;
    int64_t calls = 0;
    int64_t nodes = 0; ///< Of its largest graph.
    int64_t traceNs = 0;
    int64_t callNs = 0;                 ///< Of all calls, tracing included.
    std::optional<double> cachedCallNs; ///< The mean of the cached calls whose ops were not being timed.
    int64_t compilations = 0;
    int64_t compileNs = 0;
};

/// Functions are matched by file and qualified name, or else by name alone, so moving one does not part them.
struct FunctionDiff {
    std::string name;
    std::optional<FunctionFigures> before;
    std::optional<FunctionFigures> after;
    std::string title; ///< Its name for the user, which differs for a Keras step.
};

struct OutputDifference {
    int line = 0;
    std::optional<std::string> before; ///< Nothing where the output had ended.
    std::optional<std::string> after;
};

struct SessionDiff {
    Diagnosis before;
    Diagnosis after;
    std::vector<FunctionDiff> functions;
    std::vector<Finding> resolved; ///< Of `before`. The other two are of `after`.
    std::vector<Finding> introduced;
    std::vector<Finding> remaining;
    std::string outputBefore; ///< The first megabyte of stdout.
    std::string outputAfter;
    std::optional<OutputDifference> firstOutputDifference;
    int64_t peakBytesBefore = 0; ///< 0 for a run that recorded no memory.
    int64_t peakBytesAfter = 0;

    /// Whether the times are from one backend and device, and so can be compared.
    bool timesComparable() const;
    /// Whether XLA compiled in either run.
    bool hasCompilations() const { return !before.compilations.empty() || !after.compilations.empty(); }
    /// "Traces 24 → 1, tracing 1.2 s → 80 ms. 1 finding resolved. The output is the same."
    std::string summary() const;
};

/// The first megabyte of a run's stdout. A run in a terminal has its stderr among that, and what is known to be
/// stderr's, from its look or from the `other` run, is left out again.
std::string standardOutputOf(const session::Session& session, Id run, const session::Session& other, Id otherRun);

SessionDiff diffSessions(const session::Session& before, const session::Session& after);

} // namespace tfscope::analysis
