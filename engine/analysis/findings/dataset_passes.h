#pragma once

// The passes over each tf.data pipeline, and what the script did with their elements.

#include "analysis/findings/draws.h"

namespace tfscope::analysis {

struct PassUse {
    facts::DatasetPass fact;
    Id consumer = 0; ///< The trace that trained on it, or else the one that was called first. 0 for eager code.
    bool trains = false;
    int64_t calls = 0;            ///< Of the consumer. 0 where that says nothing of how far the pass went.
    bool followsTraining = false; ///< Something trained since the pass before it.
};

/// The passes over one pipeline, or over those that one piece of code built from the same data, in order.
std::vector<std::vector<PassUse>> passesByPipeline(const RuleInput& input, RunDraws& draws);

/// The positions of the stages that read this one, from the nearest to the last.
std::vector<size_t> stagesAfter(const std::vector<facts::WrittenStage>& stages, size_t stage);
/// Likewise for all that it reads from.
std::vector<size_t> stagesBefore(const std::vector<facts::WrittenStage>& stages, size_t stage);

} // namespace tfscope::analysis
