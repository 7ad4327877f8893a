#pragma once

// Every colour of the window, the graph pictures and the reports, for a light and for a dark ground.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tfscope::support {

/// 0xRRGGBB.
using Rgb = uint32_t;

enum class Colour {
    Window, ///< Toolbars and tab strips.
    Base,   ///< Content.
    Raised, ///< Cards and headers on the base.
    Border,
    Text,
    Muted, ///< Secondary text.
    Faint, ///< Grid lines' labels and disabled text.
    Accent,
    OnAccent,
    Selection, ///< The background of what is selected.
    Error,
    Warning,
    Success,

    // Where time goes.
    Tracing,
    Graph,
    Eager,
    Compiling,
    Dispatch,
    Input,
    Other,

    // Python source.
    Keyword,
    String,
    Number,
    Comment,
    Definition,

    // The picture of a graph.
    Edge,
    Node,
    PlainNode,
    ArithmeticNode,
    LinearNode,
    ActivationNode,
    ReductionNode,
    EffectNode,
    ControlNode,
    InputNode,
    OutputNode,
    VariableNode,
    MissingNode,
    RepeatedNodes,
    FusedNodes,
};

struct Swatch {
    Colour colour;
    std::string_view name; ///< As style sheets spell it.
    Rgb light;
    Rgb dark;
};

/// In the order of Colour.
std::span<const Swatch> palette();
std::string_view colourName(Colour colour);
Rgb rgbOf(Colour colour, bool dark);

Rgb mix(Rgb from, Rgb to, double share);
/// A fill under ordinary text, from cool at 0 to hot at 1.
Rgb heatRgb(double share, bool dark);
/// One of ten fills that are easy to tell apart, under ordinary text.
Rgb categoryRgb(size_t index, bool dark);

} // namespace tfscope::support
