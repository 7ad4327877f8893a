#pragma once

#include "report/report_data.h"

#include "support/files.h"

namespace tfscope::report {

/// Every format but PDF, which needs Qt.
enum class ReportFormat { Text, Json, Html, Csv, Perfetto };

void writeReport(const support::Sink& out, const ReportData& data, ReportFormat format, bool allTraces = false);

} // namespace tfscope::report
