#pragma once

// What a box says, and how much room that takes.

#include "layout/scene.h"

#include <string_view>

namespace tfscope::layout {

constexpr double titleSize = 12;
constexpr double smallSize = 10;
constexpr double cardPadding = 11;
constexpr double foldMarkWidth = 16;
constexpr double labelHeight = 14;

/// An estimate that is generous for common sans-serif fonts, so that layout needs no font engine.
double textWidth(std::string_view text, double size, bool bold = false);
/// The box of an edge's label.
Rect labelAround(Point centre, std::string_view text);

Look lookOfOp(std::string_view op);
/// Sets the look and texts of a box for a node.
void describeNode(Box& box, Role role, bool isOutput, std::string_view op, std::string_view name, std::string dtype);
/// Sets the look and texts of a box from its item and its `open`.
void describeItem(Box& box, const Graph& graph, const Hierarchy& hierarchy, Fold fold);
/// What a chip elsewhere, or a breadcrumb, calls an item.
std::string itemTitle(const Graph& graph, const Hierarchy& hierarchy, int item);
/// Places the chips, and sets the box's header and size.
void measure(Box& box);

} // namespace tfscope::layout
