#pragma once

#include "analysis/memory/study.h"
#include "report/charts/chart.h"

namespace tfscope::report {

/// Resident memory and each allocator over the run, above marks for traces, compilations and epochs.
Chart memoryChart(const session::Run& run, const analysis::MemoryStudy& study, double width);
/// What is alive through one call.
Chart liveMemoryChart(const analysis::StepPeak& peak, double width);

} // namespace tfscope::report
