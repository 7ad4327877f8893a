#pragma once

// The rules that raise findings. Each reads a diagnosis whose traces are explained, and appends what it finds.

#include "analysis/diagnosis.h"
#include "analysis/observations.h"

namespace tfscope::analysis {

void findError(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findStaleCaptures(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findTraceTimeEffects(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findRetracing(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findUnrolledLoops(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findLargeConstants(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
void findCallOverhead(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);
/// `input_bound` and `eager_hot_loop`, from where the time went.
void findTimeSinks(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings);

/// A finding at a site, about the function of a trace.
Finding findingAt(const Diagnosis& diagnosis, FindingKind kind, Severity severity, Id trace, Id site);
/// The name that the user knows a trace by: its function's, or for a library's function that of their code in it.
std::string tracedName(const Diagnosis& diagnosis, Id trace, Id site);
/// Whether the time is too little of the run to be worth a change.
bool costsLittle(const Diagnosis& diagnosis, int64_t costNs);

} // namespace tfscope::analysis
