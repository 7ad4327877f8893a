#pragma once

#include <cstdint>
#include <string>

namespace tfscope::analysis {

/// What the rules ask of a traced graph, with its library.
struct GraphTraits {
    bool known = false;
    bool loops = false;
    bool readsVariables = false;
    bool writesVariables = false;
    bool takesGradients = false;
    /// Equal for graphs with the same ops, whatever their constants.
    uint64_t structure = 0;
    /// Likewise for the shapes of all outputs.
    uint64_t shapes = 0;

    // How much data one run handles, in elements, with an unknown dimension counted as 1.
    int64_t largestWeights = 0;   ///< Among the tensors that have the shape of a variable.
    int64_t largestTensor = 0;    ///< Among the others.
    int64_t iteratorElements = 0; ///< What it takes from iterators.
};

GraphTraits traitsOfGraph(const std::string& graphDef);

} // namespace tfscope::analysis
