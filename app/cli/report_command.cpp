#include "command.h"
#include "gui_process.h"

#include "report/report_formats.h"

#include <algorithm>
#include <unistd.h>

namespace tfscope::cli {
namespace {

class ReportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("SESSION", m_session, "A recorded session");
        arguments.choice("--format", m_format, {"text", "json", "html", "pdf", "csv", "perfetto"},
                         "The kind of report (default: from the name given to -o, or else text)");
        arguments.option("-o,--output", m_output, "FILE", "Where to write it (default: stdout)");
        arguments.flag("--no-source", m_noSource, "Leave out the script's code and values");
        arguments.flag("--all-traces", m_allTraces, "In text, list every trace of a long list");
    }

    int run() override {
        using report::ReportFormat;
        if (m_format.empty())
            m_format = formatOfOutput();
        const session::Session session(m_session);
        if (m_format == "pdf")
            return writePdf();
        const std::map<std::string, ReportFormat> formats{{"text", ReportFormat::Text},
                                                          {"json", ReportFormat::Json},
                                                          {"html", ReportFormat::Html},
                                                          {"csv", ReportFormat::Csv},
                                                          {"perfetto", ReportFormat::Perfetto}};
        const report::ReportData data = report::gatherReport(session, 1, !m_noSource);
        writeOutput(m_output,
                    [&](const support::Sink& out) { writeReport(out, data, formats.at(m_format), m_allTraces); });
        return 0;
    }

private:
    std::string formatOfOutput() const {
        std::string name = m_output;
        std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
        for (const auto& [suffix, format] : {std::pair{".perfetto.json", "perfetto"},
                                             {".trace.json", "perfetto"},
                                             {".json", "json"},
                                             {".html", "html"},
                                             {".htm", "html"},
                                             {".pdf", "pdf"},
                                             {".csv", "csv"}}) {
            if (name.ends_with(suffix))
                return format;
        }
        return "text";
    }

    int writePdf() const {
        const bool toStdout = m_output.empty() || m_output == "-";
        if (toStdout && isatty(STDOUT_FILENO))
            throw UsageError("a PDF would garble the terminal. Name a file with -o.");
        return runOffscreen(
            {"--task", "pdf", m_session, toStdout ? "-" : m_output, m_noSource ? "no-source" : "source"}, "a PDF",
            "Use --format html, which has the same content and prints well.");
    }

    std::string m_session;
    std::string m_format;
    std::string m_output;
    bool m_noSource = false;
    bool m_allTraces = false;
};

const Registered<ReportCommand> reportCommand(30, "report", "Write a session's findings, traces and timings");

} // namespace
} // namespace tfscope::cli
