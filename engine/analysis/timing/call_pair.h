#pragma once

// One call of a function in each mode, with the ops that match.

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

struct PlacedOp {
    session::Op op;
    std::string type;
    std::string node; ///< Empty for an eager op.
    std::string place;
    bool gpu = false;
    int lane = 0; ///< Ops that overlap are in different lanes. The GPU's come last.
};

struct CallPicture {
    session::Call call;
    std::vector<PlacedOp> ops; ///< By start.
    int lanes = 1;
};

struct CallPair {
    CallPicture graph;
    CallPicture eager;
    /// Indices of a graph op and an eager op. A fused op is linked to each op that it stands for.
    std::vector<std::pair<size_t, size_t>> links;
};

CallPicture pictureOf(const session::Session& session, const session::Run& run, const session::Call& call);

/// None unless both modes have a call whose ops were timed.
std::optional<CallPair> pairCalls(const session::Session& session, const Comparison& comparison,
                                  const FunctionComparison& function);

} // namespace tfscope::analysis
