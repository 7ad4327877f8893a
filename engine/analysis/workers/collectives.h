#pragma once

// The steps that the workers of a job take together, and how long each waited in them. docs/processes.md has the
// method.

#include "session/session.h"

namespace tfscope::analysis {

/// One process's calls of graphs with a collective in them, in order.
struct WorkerSteps {
    session::Id process = 0;
    std::vector<session::Call> calls;
    std::vector<double> waitsNs; ///< In each call.
    double waitNs = 0;           ///< In the warm ones.
    double lateNs = 0;           ///< By how much it came to the warm ones after all the others.
    double stepsNs = 0;          ///< From the end of the first call to that of the last.
};

/// Empty for a run with no collective.
std::vector<WorkerSteps> stepsOfWorkers(const session::Session& session, const session::Run& run);

/// "worker 1 (node-b, pid 4242)".
std::string titleOfProcess(const session::Run& run, session::Id process);

} // namespace tfscope::analysis
