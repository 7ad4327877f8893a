#include "common/workbench.h"
#include "export/export_menu.h"
#include "export/pdf_report.h"
#include "export/png_image.h"
#include "session/output_file.h"
#include "support/files.h"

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

/// The arguments are an SVG file and the PNG to make of it.
void writePngTask(const QStringList& paths) {
    session::writeOutputFile(paths.value(1).toStdString(), pngOf(support::readFile(paths.value(0).toStdString())));
}

} // namespace

void installExport(Workbench& bench) {
    new ExportMenu(bench);
    bench.addTask({"pdf", writePdfTask});
    bench.addTask({"png", writePngTask});
}

} // namespace tfscope::views
