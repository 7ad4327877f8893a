#include "report/report_formats.h"

#include "report/csv_report.h"
#include "report/document/compose.h"
#include "report/document/html.h"
#include "report/json_report.h"
#include "report/perfetto_trace.h"
#include "report/timing_json.h"
#include "report/timing_text.h"

#include <nlohmann/json.hpp>

namespace tfscope::report {

void writeReport(const support::Sink& out, const ReportData& data, ReportFormat format, bool allTraces) {
    switch (format) {
    case ReportFormat::Text: out(fullTextReport(data, allTraces)); break;
    case ReportFormat::Json: out(jsonText(fullJsonReport(data))); break;
    case ReportFormat::Html: out(htmlPage(composeDocument(data))); break;
    case ReportFormat::Csv: writeCsv(out, data.session); break;
    case ReportFormat::Perfetto: writePerfettoTrace(out, data); break;
    }
}

} // namespace tfscope::report
