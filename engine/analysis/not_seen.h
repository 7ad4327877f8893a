#pragma once

// What a run could not see, and so cannot vouch for.

#include "analysis/finding.h"

namespace tfscope::session {
class Session;
}

namespace tfscope::analysis {

struct NotSeen {
    std::string what; ///< In the JSON report: "child_processes". docs/findings.md lists them.
    std::string message;

    /// Whether a finding of that kind can have been missed.
    bool mayHide(const FindingKind& kind) const;
};

/// Each once, in the order in which they came to light.
std::vector<NotSeen> gatherNotSeen(const session::Session& session, const session::Run& run);

} // namespace tfscope::analysis
