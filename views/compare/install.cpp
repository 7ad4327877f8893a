#include "common/workbench.h"
#include "compare/breakdown_view.h"
#include "compare/compare_launcher.h"
#include "compare/compare_view.h"
#include "compare/export_menu.h"
#include "compare/pdf_report.h"
#include "session/output_file.h"

namespace tfscope::views {
namespace {

/// The arguments are the session, the file or "-" for stdout, and "source" or "no-source".
void writePdfTask(const QStringList& arguments) {
    const session::Session session(arguments.value(0).toStdString());
    const support::Producer produce = [&](const support::Sink& out) {
        out(pdfReport(report::gatherReport(session, 1, arguments.value(2) != "no-source")));
    };
    if (arguments.value(1) == "-")
        support::writeStream(stdout, "the output", produce);
    else
        session::writeOutputFile(arguments.value(1).toStdString(), produce);
}

} // namespace

void installCompare(Workbench& bench) {
    auto* launcher = new CompareLauncher(bench);
    bench.addView({"compare", QObject::tr("Compare"), new CompareView(bench, *launcher), Area::Centre, 40});
    bench.addView({"breakdown", QObject::tr("Breakdown"), new BreakdownView(bench), Area::Bottom, 25});
    new ExportMenu(bench);
    bench.addTask({"pdf", writePdfTask});
}

} // namespace tfscope::views
