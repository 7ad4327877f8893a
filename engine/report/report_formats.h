#pragma once

#include "report/report_data.h"

#include "session/files.h"

namespace tfscope::report {

/// Every format but PDF, which needs Qt.
enum class ReportFormat { Text, Json, Html, Csv, Perfetto };

void writeReport(const session::Sink& out, const ReportData& data, ReportFormat format, bool allTraces = false);

} // namespace tfscope::report
