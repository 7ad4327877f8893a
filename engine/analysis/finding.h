#pragma once

// Something wrong with a program, with its place and its cure. docs/findings.md says when each kind is raised.

#include "session/run.h"

namespace tfscope::analysis {

using session::Id;

enum class FindingKind {
    Error,
    StaleCapture,
    TraceTimeEffect,
    Retracing,
    UnrolledLoop,
    LargeConstant,
    CallOverhead,
    InputBound,
    EagerHotLoop,
};

/// The gravest first.
enum class Severity { Error, WrongResult, Slow, Note };

/// Another line that has a part in a finding.
struct RelatedPlace {
    std::string file;
    int line = 0;
    std::string text;
};

struct Finding {
    FindingKind kind = FindingKind::Error;
    Severity severity = Severity::Slow;
    Id function = 0;          ///< 0 when it concerns no tf.function.
    std::string functionName; ///< Filled in from `function` when left empty.
    Id trace = 0;             ///< The trace that shows it best, if any.
    std::string file;
    int line = 0;
    std::string message; ///< Plain text, with code between backticks. So is `fix`.
    std::string fix;
    std::optional<int64_t> costNs; ///< Measured time lost to it.
    std::string subject;           ///< The user's name for what is at fault: an argument, a global, a callee.
    std::vector<RelatedPlace> related;
};

/// The names of the JSON report: "stale_capture", "wrong_result".
std::string_view nameOf(FindingKind kind);
std::string_view nameOf(Severity severity);
std::optional<FindingKind> findingKindNamed(std::string_view name);
/// Every kind's name, joined by ", ".
std::string findingKindNames();

/// For people: "Stale capture", "wrong result".
std::string_view titleOf(FindingKind kind);
std::string_view titleOf(Severity severity);

} // namespace tfscope::analysis
