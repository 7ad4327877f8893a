#pragma once

// A picture of a graph, as geometry and text. Lengths are pixels at 100% zoom.

#include "layout/hierarchy.h"

#include <atomic>

namespace tfscope::layout {

class Placer;

struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    Point centre() const { return {x + width / 2, y + height / 2}; }
    Rect moved(Point by) const { return {x + by.x, y + by.y, width, height}; }
    Rect grown(double by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
    bool contains(Point p) const { return p.x >= x && p.x <= right() && p.y >= y && p.y <= bottom(); }
    bool meets(const Rect& r) const { return x <= r.right() && r.x <= right() && y <= r.bottom() && r.y <= bottom(); }
};

/// Chooses a box's colour and outline.
enum class Look : uint8_t {
    Arithmetic,
    Linear,
    Activation,
    Reduction,
    Shaping,
    Effect,
    Control,
    Input,
    Capture,
    Output,
    Variable,
    Constant,
    Missing,
    Group,
    Repeat,
    Fused,
};

/// A badge inside a box, for a constant or variable that it uses, or for edges that are not drawn as lines.
struct Chip {
    enum class Kind : uint8_t { Constant, Variable, After, From, Carried, To };

    Kind kind = Kind::Constant;
    std::string text;
    std::vector<int> nodes; ///< What it stands for, or leads to.
    Change change = Change::Same;
    Rect rect; ///< From the box's corner.
};

struct Box {
    int item = none;
    int parent = none;
    bool group = false;
    bool open = false; ///< A frame around other boxes, with its text in a header.
    Look look = Look::Arithmetic;
    Change change = Change::Same;
    std::string title;
    std::string tag;
    std::string subtitle;
    std::vector<Chip> chips;
    Rect rect;
    Point header; ///< The size that the text and chips take.
};

/// All the edges of one sort from one box to another.
struct Link {
    int from = none;
    int to = none;
    bool control = false;
    Change change = Change::Same;
    int fromNode = none; ///< With `toNode`: the ends of its first edge.
    int toNode = none;
    std::string label;
    /// Curves that leave and arrive upright join these points. With none, the link is a chip at each end.
    std::vector<Point> route;
    Rect bounds;
    Rect labelRect; ///< Empty where another link's label speaks for this one too, or there is no room.
};

struct Scene {
    std::vector<Box> boxes; ///< Parents first. The first holds all the others and is not drawn.
    std::vector<Link> links;
    std::vector<int> boxOfItem; ///< The box that shows or hides each item, or `none` outside the scene's root.
    std::string warning;

    Rect bounds() const { return boxes.empty() ? Rect() : boxes[0].rect; }
    /// The innermost one, or `none`.
    int boxAt(Point point) const;
};

struct SceneOptions {
    int root = none;    ///< The item whose content is shown. The default is the whole graph.
    bool values = true; ///< Whether constants show their values.
};

/// Lays out what the folding leaves visible. Throws Interrupted.
Scene buildScene(const Graph& graph, const Hierarchy& hierarchy, const Folding& folding, Placer& placer,
                 const SceneOptions& options = {}, const std::atomic<bool>& stop = false);

/// The smallest rectangle around the points.
Rect boundsOf(const std::vector<Point>& points);

} // namespace tfscope::layout
