#pragma once

#include "layout/scene.h"

namespace tfscope::layout {

/// The first step of buildScene: the boxes and links that a folding leaves visible, with no geometry yet.
struct VisibleGraph {
    Scene scene;
    std::vector<bool> carried; ///< By link: it goes from one pass of a repeat to another.
};

VisibleGraph findVisible(const Graph& graph, const Hierarchy& hierarchy, const Folding& folding,
                         const SceneOptions& options);

/// Gives both ends of each link that `drawn` leaves out a chip, and keeps each box to a few chips.
void addPorts(VisibleGraph& visible, const std::vector<bool>& drawn, const Graph& graph, const Hierarchy& hierarchy);

} // namespace tfscope::layout
