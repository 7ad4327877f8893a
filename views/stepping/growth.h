#pragma once

#include "layout/placer.h"
#include "layout/scene.h"
#include "layout/sketch.h"
#include "stepping/steps.h"

namespace tfscope::views {

/// The outermost trace that a step is in, as far as it has grown once that step is done. Tags are indices of steps.
layout::Sketch sketchUpTo(const std::vector<Step>& steps, int position);

struct GrownGraph {
    std::shared_ptr<const layout::Scene> scene;
    std::vector<int> stepOfBox; ///< The latest step that added to each box.
};

/// Lays it out as the Graph page would, with its newest node in sight.
GrownGraph layOutGrowth(layout::Sketch sketch, layout::Placer& placer, const std::atomic<bool>& cancelled);

} // namespace tfscope::views
