#pragma once

// The arrangement of the children of one open group.

#include "layout/scene.h"

#include <optional>

namespace tfscope::layout {

struct Level {
    struct Child {
        Point size;
        int rank = 0;
    };
    /// A link's course within this level, which is always downwards. `none` is the level's top or bottom edge.
    struct Wire {
        int net = 0; ///< Wires of one net share their course for as long as they can.
        int from = none;
        int to = none;
        /// From the child's left side. Unless given, wires leave from the middle and arrive spread over the top.
        std::optional<double> fromX;
        std::optional<double> toX;
    };
    std::vector<Child> children;
    std::vector<Wire> wires;
    bool oneRow = false; ///< Unconnected children go side by side, instead of filling a block.
};

struct ArrangedLevel {
    Point size;
    std::vector<Point> corners;             ///< By child.
    std::vector<std::vector<Point>> routes; ///< By wire, from the row of one end to the row of the other.
};

ArrangedLevel arrange(const Level& level, Placer& placer, const std::atomic<bool>& stop);

} // namespace tfscope::layout
