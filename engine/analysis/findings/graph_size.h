#pragma once

#include <cstdint>
#include <string>

namespace tfscope::analysis {

/// How much data one run of a graph handles, in elements, with an unknown dimension counted as 1.
struct GraphSize {
    bool known = false;
    bool loops = false;
    int64_t largestWeights = 0;   ///< Among the tensors that have the shape of a variable.
    int64_t largestTensor = 0;    ///< Among the others.
    int64_t iteratorElements = 0; ///< What it takes from iterators.
};

GraphSize measureGraph(const std::string& graphDef);

} // namespace tfscope::analysis
