#pragma once

#include "report/document/document.h"
#include "report/report_data.h"

namespace tfscope::report {

// One with nothing to show has no blocks.
Section stepsSection(const ReportData& data);
Section layersSection(const ReportData& data);
Section inputSection(const ReportData& data);
Section memorySection(const ReportData& data);

} // namespace tfscope::report
