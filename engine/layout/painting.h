#pragma once

// How a scene looks. The window and the SVG writer each supply a Canvas, so both draw the same picture.

#include "layout/scene.h"
#include "support/palette.h"

#include <optional>
#include <span>
#include <string_view>

namespace tfscope::layout {

using support::mix;
using support::Rgb;

/// The palette's colours for a light or a dark picture.
struct SceneColours {
    Rgb canvas;
    Rgb card;
    Rgb text;
    Rgb faint;
    Rgb edge;
    Rgb selection;
    bool dark;

    static SceneColours of(bool dark);
    Rgb accent(Look look) const;
    Rgb accent(Change change) const;
    /// For a share of the hottest box's time, from 0 to 1.
    Rgb heat(double share) const;
};

struct Stroke {
    Rgb colour = 0;
    double width = 0; ///< 0 for none.
    bool dashed = false;
};

struct TextStyle {
    enum class Align { Left, Centre, Right };
    double size = 0;
    Rgb colour = 0;
    bool bold = false;
    Align align = Align::Left;
};

class Canvas {
public:
    virtual ~Canvas() = default;
    virtual void box(const Rect& rect, double radius, std::optional<Rgb> fill, const Stroke& stroke) = 0;
    /// Joins the points with cubic curves whose control points are at `controlHeight`.
    virtual void curve(std::span<const Point> points, const Stroke& stroke) = 0;
    virtual void triangle(Point a, Point b, Point c, Rgb fill) = 0;
    /// `at` is halfway up the line of text.
    virtual void text(Point at, const std::string& text, const TextStyle& style) = 0;
};

/// How far below `from`, and above `to`, a curve's control points lie.
double controlHeight(Point from, Point to);

/// Times to show on a scene, by box.
struct Heat {
    std::vector<double> shares; ///< Of the hottest closed box; negative for a box that was not timed.
    std::vector<std::string> labels;
    std::string hottest; ///< The label that a share of 1 stands for.
};

struct PaintOptions {
    SceneColours colours = SceneColours::of(false);
    std::optional<Rect> visible;
    double scale = 1; ///< Detail that would be too small to read is left out.
    const Heat* heat = nullptr;
    std::vector<bool> lit;   ///< By box. Unless it is empty, the others fade.
    std::vector<bool> found; ///< By box, or empty.
    std::vector<int> selected;
    int hovered = none;
};

void paintScene(const Scene& scene, const PaintOptions& options, Canvas& canvas);

constexpr double heatLegendHeight = 46;
double heatLegendWidth(const std::string& caption);
void paintHeatLegend(const Heat& heat, const std::string& caption, Point corner, const SceneColours& colours,
                     Canvas& canvas);

} // namespace tfscope::layout
