#pragma once

// The loops that waited for input, and the tf.data pipelines behind them.

#include "analysis/timing/breakdown.h"
#include "session/facts.h"

namespace tfscope::analysis {

struct InputLoop {
    std::string file;
    int line = 0;
    std::string function;  ///< As in the breakdown.
    session::Id owner = 0; ///< The tf.function, if the waiting is inside one.
    double waitNs = 0;
    int64_t waits = 0; ///< 0 for a loop over a Python generator.
    bool sampled = false;
    std::optional<facts::Pipeline> pipeline;

    /// The stage that took longest for each of its threads. Null if none was measured.
    const facts::PipelineStage* bottleneck() const;
};

/// "map(decode)", "batch", "Scans.__getitem__".
std::string titleOf(const facts::PipelineStage& stage);

/// The longest wait first. A line that reads two pipelines, as a `fit` with validation does, is two loops.
std::vector<InputLoop> findInputLoops(const session::Session& session, const session::Run& run,
                                      const Breakdown& breakdown);

} // namespace tfscope::analysis
