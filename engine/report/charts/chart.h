#pragma once

// A drawing as plain shapes, so that the window, the HTML report and the PDF all show the very same chart.

#include "support/palette.h"

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::report {

using support::Colour;

struct Point {
    double x = 0;
    double y = 0;
};

enum class Anchor { Start, Middle, End };

struct Shape {
    enum class Kind { Box, Line, Ring, Label };

    Kind kind = Kind::Box;
    std::vector<Point> points; ///< A box's two corners, a line's path, a ring's centre, or a label's vertical middle.
    Colour ink = Colour::Text;
    double opacity = 1;
    double weight = 1; ///< A line's width, or a ring's radius.
    bool dashed = false;
    bool bold = false;
    Anchor anchor = Anchor::Start;
    std::string text; ///< A label's text, or the tooltip of a box or ring. Plain text.
    int item = -1;    ///< What a click on it chooses, in a numbering that is the chart's own.
};

struct Chart {
    static constexpr double fontSize = 11.5;
    /// Wide enough for the sans-serif fonts in use, since no font can be measured here.
    static constexpr double characterWidth = 7;

    double width = 0;
    double height = 0;
    std::string description; ///< For screen readers.
    std::vector<Shape> shapes;

    // Each returns the new shape, valid until the next one is added.
    Shape& box(double x, double y, double boxWidth, double boxHeight, Colour ink, std::string tooltip = {});
    Shape& line(std::vector<Point> points, Colour ink, double weight = 1);
    Shape& ring(Point centre, Colour ink, std::string tooltip = {});
    Shape& label(Point at, std::string text, Colour ink = Colour::Muted, Anchor anchor = Anchor::Start);
};

/// Maps values to positions, in proportion or by their logarithm.
struct Scale {
    double low = 0;
    double high = 1;
    double from = 0;
    double to = 1;
    bool logarithmic = false;

    double operator()(double value) const;
    /// Round values from `low` to `high`, at least `spacing` apart on the chart.
    std::vector<double> ticks(double spacing) const;
};

/// Grid lines from `top` to `bottom`, with durations under them.
void addTimeAxis(Chart& chart, const Scale& scale, double top, double bottom);
/// A duration without the trailing zeros that a measurement would keep: "2 ms", "1.25 s".
std::string tickText(double nanoseconds);
/// Cut with an ellipsis to about `width`; empty when hardly anything would be left.
std::string elided(std::string_view text, double width);

} // namespace tfscope::report
