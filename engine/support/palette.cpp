#include "support/palette.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tfscope::support {
namespace {

constexpr Swatch swatches[] = {
    {Colour::Window, "window", 0xf3f4f7, 0x22252d},
    {Colour::Base, "base", 0xffffff, 0x191b21},
    {Colour::Raised, "raised", 0xf6f7f9, 0x242730},
    {Colour::Border, "border", 0xdadde4, 0x363b47},
    {Colour::Text, "text", 0x1d2330, 0xe2e5ec},
    {Colour::Muted, "muted", 0x5b6474, 0xa0a8b8},
    {Colour::Faint, "faint", 0x939bab, 0x6b7384},
    {Colour::Accent, "accent", 0x2461d9, 0x6ca2ff},
    {Colour::OnAccent, "onAccent", 0xffffff, 0x10141c},
    {Colour::Selection, "selection", 0xd8e5fd, 0x29416b},
    {Colour::Error, "error", 0xcc2f35, 0xff7b7f},
    {Colour::Warning, "warning", 0xa86200, 0xf0b24a},
    {Colour::Success, "success", 0x1a7f45, 0x55c987},
    {Colour::Tracing, "tracing", 0x8246d4, 0xb990fa},
    {Colour::Graph, "graph", 0x2b72e0, 0x5f9cff},
    {Colour::Eager, "eager", 0x0b8a7d, 0x3fc9b9},
    {Colour::Compiling, "compiling", 0xc4459b, 0xec8acb},
    {Colour::Dispatch, "dispatch", 0x7d9ccb, 0x5977a6},
    {Colour::Input, "input", 0xd9820b, 0xf0b24a},
    {Colour::Other, "other", 0xa3aab7, 0x6b7384},
    {Colour::Keyword, "keyword", 0xa32fa0, 0xd996e8},
    {Colour::String, "string", 0x2a7a3b, 0x93d197},
    {Colour::Number, "number", 0xb0530a, 0xf2ac74},
    {Colour::Comment, "comment", 0x727b8a, 0x858ea0},
    {Colour::Definition, "definition", 0x1f5bc7, 0x82b4ff},
    {Colour::Edge, "edge", 0x8791a0, 0x77808f},
    {Colour::Node, "node", 0xffffff, 0x242730},
    {Colour::PlainNode, "plainNode", 0x667385, 0x98a3b5},
    {Colour::ArithmeticNode, "arithmeticNode", 0x4f74b8, 0x82a4e0},
    {Colour::LinearNode, "linearNode", 0x4a4fd6, 0x9094ff},
    {Colour::ActivationNode, "activationNode", 0xc2448c, 0xf08cc2},
    {Colour::ReductionNode, "reductionNode", 0x0e8a9a, 0x4fc6d6},
    {Colour::EffectNode, "effectNode", 0xcc5a1e, 0xf59a62},
    {Colour::ControlNode, "controlNode", 0x8250d0, 0xbb98f5},
    {Colour::InputNode, "inputNode", 0x1e8a4e, 0x5cc98a},
    {Colour::OutputNode, "outputNode", 0x1672c8, 0x64b0f5},
    {Colour::VariableNode, "variableNode", 0xa8740a, 0xe8b64c},
    {Colour::MissingNode, "missingNode", 0xd02f3a, 0xff7a80},
    {Colour::RepeatedNodes, "repeatedNodes", 0x0c8a78, 0x48cdb6},
    {Colour::FusedNodes, "fusedNodes", 0xb5651d, 0xe8a060},
};

constexpr bool swatchesFollowTheEnum() {
    for (size_t index = 0; index < std::size(swatches); ++index)
        if (static_cast<size_t>(swatches[index].colour) != index)
            return false;
    return std::size(swatches) == static_cast<size_t>(Colour::FusedNodes) + 1;
}
static_assert(swatchesFollowTheEnum());

} // namespace

std::span<const Swatch> palette() {
    return swatches;
}

std::string_view colourName(Colour colour) {
    return swatches[static_cast<size_t>(colour)].name;
}

Rgb rgbOf(Colour colour, bool dark) {
    const Swatch& swatch = swatches[static_cast<size_t>(colour)];
    return dark ? swatch.dark : swatch.light;
}

Rgb mix(Rgb from, Rgb to, double share) {
    Rgb result = 0;
    for (const int shift : {16, 8, 0})
        result |= static_cast<Rgb>(std::lround(std::lerp(from >> shift & 255, to >> shift & 255, share))) << shift;
    return result;
}

Rgb heatRgb(double share, bool dark) {
    // The root spreads out the cool end, where most nodes and lines are.
    const double warmth = std::sqrt(std::clamp(share, 0.0, 1.0));
    const Rgb warm = dark ? 0x70501c : 0xffd98a;
    const Rgb hot = dark ? 0xb03424 : 0xff7f5c;
    return warmth < 0.5 ? mix(rgbOf(Colour::Node, dark), warm, 2 * warmth) : mix(warm, hot, 2 * warmth - 1);
}

Rgb categoryRgb(size_t index, bool dark) {
    constexpr std::array<Rgb, 10> hues{0x3b82f6, 0x14b8a6, 0xec4899, 0x84cc16, 0x6366f1,
                                       0xeab308, 0x06b6d4, 0xf97316, 0x22c55e, 0x94a3b8};
    return mix(rgbOf(Colour::Base, dark), hues[index % hues.size()], 0.5);
}

} // namespace tfscope::support
