#pragma once

#include "analysis/timing/call_pair.h"
#include "report/charts/chart.h"

namespace tfscope::report {

/// The graph's call above the eager one, on one scale, with matching ops linked.
Chart callPairChart(const analysis::CallPair& pair, double width);
Chart callChart(const analysis::CallPicture& picture, double width);

/// The run from its first trace or call to its last, with a row for each kind of work and the busiest functions.
Chart runChart(const session::Session& session, const session::Run& run, double width);

} // namespace tfscope::report
