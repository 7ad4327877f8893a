#pragma once

// Whether a run with a fix in it bears the fix out.

#include "analysis/fixes/fix.h"
#include "analysis/session_diff.h"

namespace tfscope::analysis {

struct TrialVerdict {
    enum class Fault { None, Fails, OtherResults, Slower };

    Fault fault = Fault::None;
    /// Sentences: why the fix is not to be used, or else what could not be compared. It may be empty.
    std::string text;
    bool wantsControl = false; ///< It saw a difference that may not be the fix's doing.
};

/// `trial` compares the recorded run with the fixed copy. `control`, if there is one, compares it with a second run of
/// the unchanged script, which shows what differs from run to run in any case.
TrialVerdict judgeTrial(const Fix& fix, const SessionDiff& trial, const SessionDiff* control);

} // namespace tfscope::analysis
