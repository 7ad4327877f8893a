#pragma once

// What the graph loops of a trace cost over the run.

#include "analysis/profile/timed_calls.h"
#include "analysis/steps/model_graph.h"

namespace tfscope::analysis {

// What TensorFlow takes for these on a CPU, near enough to tell a clear gain from a clear loss. They are never shown.
inline constexpr double tracingNsPerNode = 300e3;
inline constexpr double bookkeepingNsPerPass = 4e3;

struct LoopCost {
    const ModelGraph::Node* node = nullptr;
    int64_t calls = 0;
    /// In all warm calls: the loop's share of the timed ones, of the time of them all.
    double totalNs = 0;
    double bodyNs = 0; ///< The part of that in the ops of its body, and not in counting and passing values on.
    /// Timing widens the gaps between small ops, so beside a few big ones `totalNs` is too much. This goes by the
    /// loop's share of the time inside ops, and errs the other way.
    double leastNs = 0;
    /// The total less the body. If the loop is uneven, only as much of that as the quickest call bears out.
    double bookkeepingNs = 0;
    /// What a call took around the timed ones, over the run's mean call. 1 if no untimed call followed them.
    double lengthWhileTimed = 1;
    double passes = 0;         ///< In one timed call, on average.
    double timedBodyShare = 0; ///< Of a pass whose ops were timed.
    bool isUneven = false;     ///< Its body can have more to do than the timed calls showed.
    bool isLibrarys = false;   ///< Most of its body comes from the loop's own line, as that of a recurrent layer does.
    /// Op timing stopped while the loop ran, so `bodyNs` and `passes` fall short. The rest of the call counts as the
    /// loop's only if nothing else in the graph could take that long.
    bool outlastedTiming = false;
};

/// Bounded in number.
std::vector<const ModelGraph::Node*> loopsOf(const ModelGraph& graph);

/// Empty unless a call of the trace had its ops timed.
std::vector<LoopCost> costsOfLoops(const session::Session& session, const session::Run& run, const TimedCalls& timed,
                                   session::Id trace, const ModelGraph& graph);

} // namespace tfscope::analysis
