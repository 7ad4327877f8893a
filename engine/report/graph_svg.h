#pragma once

#include "layout/painting.h"
#include "session/session.h"

namespace tfscope::report {

/// Plain SVG with no prolog, styles, ids or scripts, so that it can be inlined in HTML or drawn by Qt Svg.
struct GraphImage {
    std::string svg;
    double width = 0;
    double height = 0;
};

/// With `options.heat`, a legend with the caption goes on top.
GraphImage sceneImage(const layout::Scene& scene, const layout::PaintOptions& options, const std::string& caption = {});

struct GraphImageOptions {
    bool dark = false;
    bool timing = true;                ///< Colour the nodes by their total time, if the trace has op times.
    bool values = true;                ///< Show the values of constants.
    std::optional<layout::Point> room; ///< The size to keep to, where folding further can do that.
};

/// A trace's graph, folded until it is readable. The image is empty if the trace has no graph.
GraphImage traceImage(const session::Session& session, session::Id run, session::Id trace,
                      const GraphImageOptions& options = {});

} // namespace tfscope::report
