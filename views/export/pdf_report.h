#pragma once

#include "report/report_data.h"

namespace tfscope::views {

/// The bytes of the report on A4 pages, and larger ones for large graphs. It needs a QGuiApplication, and may run on
/// any thread.
std::string pdfReport(const report::ReportData& data);

} // namespace tfscope::views
