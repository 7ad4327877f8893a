#pragma once

// Memory, worded once for the terminal, the window and the reports.

#include "analysis/memory/study.h"
#include "report/step_tables.h"

namespace tfscope::report {

/// The peak and the growth, as sentences.
std::string memorySummary(const session::Run& run, const analysis::MemoryStudy& study);
PlacedTable holderTable(const session::Run& run, const analysis::MemoryUse& use);

std::string stepPeakCaption(const session::Run& run, const analysis::StepPeak& peak);
/// Each role with up to `most` of its largest tensors under it.
PlacedTable stepPeakTable(const session::Run& run, const analysis::StepPeak& peak, size_t most);

/// Empty for a run that recorded no memory.
std::string memoryText(const session::Run& run, const analysis::MemoryStudy& study);

} // namespace tfscope::report
