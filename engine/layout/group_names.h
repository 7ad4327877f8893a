#pragma once

// From afar, the names of groups are what there is to steer by. They keep their size on the screen.

#include "layout/painting.h"

namespace tfscope::layout {

struct GroupName {
    int box = none;
    Rect rect;
    double size = 0; ///< Of its text.
};

/// The boxes that nothing may be drawn over: the selected, the found and the hottest. Open frames do not count.
std::vector<int> boxesOfInterest(const Scene& scene, const PaintOptions& options);

/// Names for as many of the groups among `shown` as there is room for, outermost first. None covers another, or a box
/// of interest other than its own.
std::vector<GroupName> placeGroupNames(const Scene& scene, const PaintOptions& options, const std::vector<int>& shown);

} // namespace tfscope::layout
