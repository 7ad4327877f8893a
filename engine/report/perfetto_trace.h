#pragma once

#include "report/report_data.h"

#include "support/files.h"

namespace tfscope::report {

/// Every run of the session as a process in the JSON trace event format, which Perfetto opens. Written as it is read.
void writePerfettoTrace(const support::Sink& out, const ReportData& data);

} // namespace tfscope::report
