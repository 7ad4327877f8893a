#pragma once

// The sections that follow the verdicts and findings. One with nothing to show has no blocks.

#include "report/document/document.h"
#include "report/report_data.h"

namespace tfscope::report {

Section breakdownSection(const ReportData& data);
Section comparisonSection(const ReportData& data);
Section cacheSection(const ReportData& data);
Section graphSection(const ReportData& data);
Section timelineSection(const ReportData& data);
Section topOpsSection(const ReportData& data);
Section environmentSection(const ReportData& data);

} // namespace tfscope::report
