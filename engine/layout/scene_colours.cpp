#include "layout/painting.h"

namespace tfscope::layout {
namespace {

using support::Colour;

Colour colourOfLook(Look look) {
    switch (look) {
    case Look::Arithmetic: return Colour::ArithmeticNode;
    case Look::Linear: return Colour::LinearNode;
    case Look::Activation: return Colour::ActivationNode;
    case Look::Reduction: return Colour::ReductionNode;
    case Look::Effect: return Colour::EffectNode;
    case Look::Control: return Colour::ControlNode;
    case Look::Input:
    case Look::Capture: return Colour::InputNode;
    case Look::Output: return Colour::OutputNode;
    case Look::Variable: return Colour::VariableNode;
    case Look::Missing: return Colour::MissingNode;
    case Look::Repeat: return Colour::RepeatedNodes;
    case Look::Fused: return Colour::FusedNodes;
    case Look::Shaping:
    case Look::Constant:
    case Look::Group: break;
    }
    return Colour::PlainNode;
}

} // namespace

SceneColours SceneColours::of(bool dark) {
    return {.canvas = rgbOf(Colour::Base, dark),
            .card = rgbOf(Colour::Node, dark),
            .text = rgbOf(Colour::Text, dark),
            .faint = rgbOf(Colour::Muted, dark),
            .edge = rgbOf(Colour::Edge, dark),
            .selection = rgbOf(Colour::Accent, dark),
            .dark = dark};
}

Rgb SceneColours::accent(Look look) const {
    return rgbOf(colourOfLook(look), dark);
}

Rgb SceneColours::accent(Change change) const {
    return accent(change == Change::Added     ? Look::Input
                  : change == Change::Removed ? Look::Missing
                  : change == Change::Changed ? Look::Variable
                                              : Look::Group);
}

Rgb SceneColours::heat(double share) const {
    return support::heatRgb(share, dark);
}

} // namespace tfscope::layout
