#pragma once

#include "analysis/timing/call_pair.h"
#include "report/charts/chart.h"

namespace tfscope::report {

/// The stretch of a call that is drawn, in nanoseconds from its start.
struct CallWindow {
    double startNs = 0;
    double endNs = 0;
};

/// Where the time axis of a call's chart starts. It ends at the chart's right edge.
inline constexpr double callChartMargin = 52;

/// All of the longer call.
CallWindow wholeWindow(const analysis::CallPair& pair);

/// The graph's call above the eager one, on one scale. Items count the graph's ops and then the eager ones; the links
/// of the item `marked` stand out.
Chart callPairChart(const analysis::CallPair& pair, double width, CallWindow window, int marked = -1);
Chart callChart(const analysis::CallPicture& picture, double width);

/// The run from its first trace or call to its last, with a row for each kind of work and the busiest functions.
Chart runChart(const session::Session& session, const session::Run& run, double width);

} // namespace tfscope::report
