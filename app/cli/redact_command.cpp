#include "command.h"

#include "formats/without_values.h"
#include "report/terminal_text.h"
#include "session/redaction.h"
#include "session/session.h"

#include <fmt/core.h>

#include <filesystem>

namespace tfscope::cli {
namespace {

class RedactCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("SESSION", m_session, "A recorded session");
        arguments.option("-o,--output", m_output, "COPY", "Where to write it (default: NAME.redacted.tfscope)");
    }

    int run() override {
        if (m_output.empty())
            m_output = std::filesystem::path(m_session).stem().string() + ".redacted.tfscope";
        session::Session(m_session).saveRedacted(m_output,
                                                 {formats::graphWithoutValues, formats::programWithoutValues});
        fmt::print(stderr, "{}",
                   report::wrapped("tfscope: ", fmt::format("{} has no source, values or output. It still has paths, "
                                                            "names, line numbers, shapes, times and the graphs' form.",
                                                            m_output)));
        return 0;
    }

private:
    std::string m_session;
    std::string m_output;
};

const Registered<RedactCommand> redactCommand(76, "redact",
                                              "Copy a session without source, values or output, to share");

} // namespace
} // namespace tfscope::cli
