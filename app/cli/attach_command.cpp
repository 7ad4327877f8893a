#include "command.h"

#include "recorder/recorder.h"

namespace tfscope::cli {
namespace {

class AttachCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("SESSION", m_session, "Where to record");
        arguments.positional("PROGRAM", m_options.script, "What to call the program");
    }

    int run() override {
        m_options.backend = "tensorflow";
        m_options.module = !m_options.script.starts_with('/');
        return recorder::Recorder(m_session).attach(m_options).exitStatus;
    }

private:
    std::string m_session;
    recorder::RunOptions m_options;
};

// With no description, it stays out of the help: only `tfscope.record()` runs it.
const Registered<AttachCommand> attachCommand(999, "attach", "");

} // namespace
} // namespace tfscope::cli
