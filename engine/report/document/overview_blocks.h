#pragma once

#include "report/document/document.h"
#include "report/report_data.h"

namespace tfscope::report {

/// What a report opens with: the window's Overview.
std::vector<Block> overviewBlocks(const ReportData& data);

} // namespace tfscope::report
