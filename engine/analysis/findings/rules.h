#pragma once

// What the rules that raise findings have in common.

#include "analysis/diagnosis.h"
#include "analysis/findings/kinds.h"
#include "analysis/timing/breakdown.h"
#include "session/facts.h"

namespace tfscope::analysis {

/// What a rule judges: a diagnosis whose traces are explained, and where the time went.
struct RuleInput {
    const session::Session& session;
    const Diagnosis& diagnosis;
    const session::Run& run;
    Breakdown breakdown;

    template <class Kind>
    std::vector<Kind> facts() const {
        return session::factsOf<Kind>(session, run.id);
    }
    /// The run without its import, tracing, compiling and exit.
    double steadyWorkNs() const;
};

/// A finding at a site, about the function of a trace.
Finding findingAt(const Diagnosis& diagnosis, const FindingKind& kind, Severity severity, Id trace, Id site);
/// The name that the user knows a trace by: its function's, or for a library's function that of their code in it.
std::string tracedName(const Diagnosis& diagnosis, Id trace, Id site);
/// Whether the time is too little of the run to be worth a change.
bool costsLittle(const Diagnosis& diagnosis, int64_t costNs);
/// Whether it is a fiftieth or less of a run of many seconds, where not even a plain fault is worth failing for.
bool isLostInLongRun(const Diagnosis& diagnosis, int64_t costNs);

} // namespace tfscope::analysis
