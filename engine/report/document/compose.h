#pragma once

#include "report/document/document.h"
#include "report/report_data.h"

namespace tfscope::report {

/// The overview, verdicts and findings first, then the evidence. Long lists are cut, and say so. It lays out graphs,
/// which takes time.
Document composeDocument(const ReportData& data);

} // namespace tfscope::report
