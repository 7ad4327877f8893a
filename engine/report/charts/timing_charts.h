#pragma once

#include "analysis/timing/breakdown.h"
#include "analysis/timing/comparison.h"
#include "report/charts/chart.h"

namespace tfscope::report {

Colour inkOf(analysis::Activity activity);
Colour inkOf(analysis::Verdict verdict);

/// A bar for each activity that took any time. Items are activities.
Chart breakdownChart(const analysis::Breakdown& breakdown, double width);
/// Both modes' call times on one logarithmic axis, with the warm-up calls apart.
Chart distributionChart(const analysis::FunctionComparison& function, double width);
/// Total time against the number of calls, with the break-even marked.
Chart cumulativeChart(const analysis::FunctionComparison& function, double width);

} // namespace tfscope::report
