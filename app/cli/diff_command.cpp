#include "command.h"

#include "report/diff_report.h"
#include "session/session.h"

namespace tfscope::cli {
namespace {

class DiffCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("BEFORE", m_before, "A session");
        arguments.positional("AFTER", m_after, "The session to compare it with");
        arguments.choice("--format", m_format, {"text", "json"}, "The kind of report (default: text)");
        arguments.option("-o,--output", m_output, "FILE", "Where to write it (default: stdout)");
    }

    int run() override {
        const session::Session before(m_before);
        const analysis::SessionDiff diff = analysis::diffSessions(before, session::Session(m_after));
        writeOutput(m_output, m_format == "json" ? report::diffJsonText(diff) : report::diffText(diff));
        return 0;
    }

private:
    std::string m_before;
    std::string m_after;
    std::string m_format = "text";
    std::string m_output;
};

const Registered<DiffCommand> diffCommand(60, "diff", "Compare two sessions, function by function");

} // namespace
} // namespace tfscope::cli
