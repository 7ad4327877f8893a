#pragma once

// Something wrong with a program, with its place and its cure. docs/findings.md says when each kind is raised.

#include "session/run.h"

namespace tfscope::analysis {

using session::Id;

struct Finding;
struct RuleInput;

/// All that there is to a kind of finding. Each is defined in its own file, and listed in findings/kinds.h.
struct FindingKind {
    std::string_view name;  ///< In the JSON report: "stale_capture".
    std::string_view title; ///< For people: "Stale capture".
    /// Appends what it finds. It sees the findings of the kinds that are listed before it.
    void (*rule)(const RuleInput& input, std::vector<Finding>& findings);
    /// A finding's own sentences quote the script, so a report without source has these.
    std::string_view redactedMessage;
    std::string_view redactedFix;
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
    const FindingKind* kind = nullptr;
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
    bool editWouldLose = false; ///< The usual edit for its kind would make this run slower, so none is offered.
    std::string node;           ///< The place in the graph of `trace`, as "NAME" or "FUNCTION::NAME", if there is one.
};

/// In the JSON report: "wrong_result".
std::string_view nameOf(Severity severity);
/// For people: "wrong result".
std::string_view titleOf(Severity severity);

} // namespace tfscope::analysis
