#include "layout/painting.h"

#include <algorithm>
#include <cmath>

namespace tfscope::layout {

Colour mix(Colour from, Colour to, double share) {
    Colour result = 0;
    for (const int shift : {16, 8, 0})
        result |= static_cast<Colour>(std::lround(std::lerp(from >> shift & 255, to >> shift & 255, share))) << shift;
    return result;
}

Palette Palette::of(bool dark) {
    if (dark)
        return {0x191b21, 0x242730, 0xe2e5ec, 0xa0a8b8, 0x77808f, 0x6ca2ff, true};
    return {0xffffff, 0xffffff, 0x1d2330, 0x5b6474, 0x8791a0, 0x2461d9, false};
}

Colour Palette::accent(Look look) const {
    const auto pick = [this](Colour onLight, Colour onDark) { return dark ? onDark : onLight; };
    switch (look) {
    case Look::Arithmetic: return pick(0x4f74b8, 0x82a4e0);
    case Look::Linear: return pick(0x4a4fd6, 0x9094ff);
    case Look::Activation: return pick(0xc2448c, 0xf08cc2);
    case Look::Reduction: return pick(0x0e8a9a, 0x4fc6d6);
    case Look::Effect: return pick(0xcc5a1e, 0xf59a62);
    case Look::Control: return pick(0x8250d0, 0xbb98f5);
    case Look::Input:
    case Look::Capture: return pick(0x1e8a4e, 0x5cc98a);
    case Look::Output: return pick(0x1672c8, 0x64b0f5);
    case Look::Variable: return pick(0xa8740a, 0xe8b64c);
    case Look::Missing: return pick(0xd02f3a, 0xff7a80);
    case Look::Repeat: return pick(0x0c8a78, 0x48cdb6);
    case Look::Fused: return pick(0xb5651d, 0xe8a060);
    case Look::Shaping:
    case Look::Constant:
    case Look::Group: break;
    }
    return pick(0x667385, 0x98a3b5);
}

Colour Palette::accent(Change change) const {
    return accent(change == Change::Added     ? Look::Input
                  : change == Change::Removed ? Look::Missing
                  : change == Change::Changed ? Look::Variable
                                              : Look::Group);
}

Colour Palette::heat(double share) const {
    // The root spreads out the cool end, where most nodes are. Text stays readable over the whole range.
    const double t = std::sqrt(std::clamp(share, 0.0, 1.0));
    const Colour middle = dark ? 0x70501c : 0xffd98a;
    return t < 0.5 ? mix(card, middle, 2 * t) : mix(middle, dark ? 0xb03424 : 0xff7f5c, 2 * t - 1);
}

} // namespace tfscope::layout
