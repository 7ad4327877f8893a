#pragma once

#include "analysis/steps/study.h"
#include "report/charts/chart.h"

namespace tfscope::report {

/// The time of a call over the run, with the slow ones and warm-up apart. Items are indices of stretches.
Chart stepsChart(const analysis::FunctionSteps& steps, double width);
/// A bar for each share. Items are their indices.
Chart sharesChart(const std::vector<analysis::StepShare>& shares, double width);
/// Each layer's forward FLOP/s against its FLOPs for a byte, under the machine's peak. Items are indices of layers.
Chart rooflineChart(const analysis::ModelStep& step, const facts::Peak& peak, double width);

} // namespace tfscope::report
