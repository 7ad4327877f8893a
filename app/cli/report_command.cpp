#include "command.h"

#include "report/json_report.h"
#include "report/text_report.h"
#include "session/session.h"

#include <nlohmann/json.hpp>

namespace tfscope::cli {
namespace {

struct ReportRequest {
    std::string session;
    std::string format = "text";
    std::string output;
    bool allTraces = false;
};

void writeTextReport(const session::Session& session, const ReportRequest& request) {
    writeOutput(request.output, report::textReport(analysis::diagnose(session), request.allTraces));
}

void writeJsonReport(const session::Session& session, const ReportRequest& request) {
    writeOutput(request.output, report::jsonText(report::jsonReport(analysis::diagnose(session))));
}

struct ReportFormat {
    const char* name;
    void (*write)(const session::Session&, const ReportRequest&);
};

constexpr ReportFormat reportFormats[] = {
    {"text", writeTextReport},
    {"json", writeJsonReport},
};

class ReportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        std::vector<std::string> names;
        for (const ReportFormat& format : reportFormats)
            names.emplace_back(format.name);
        arguments.positional("SESSION", m_request.session, "A recorded session");
        arguments.choice("--format", m_request.format, names, "The kind of report (default: text)");
        arguments.option("-o,--output", m_request.output, "FILE", "Where to write it (default: stdout)");
        arguments.flag("--all-traces", m_request.allTraces, "In text, list every trace of a long list");
    }

    int run() override {
        const session::Session session(m_request.session);
        for (const ReportFormat& format : reportFormats) {
            if (format.name == m_request.format)
                format.write(session, m_request);
        }
        return 0;
    }

private:
    ReportRequest m_request;
};

const Registered<ReportCommand> reportCommand(30, "report", "Write a session's findings, traces and timings");

} // namespace
} // namespace tfscope::cli
