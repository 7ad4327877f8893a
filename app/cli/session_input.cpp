#include "session_input.h"

#include "recorder/recorder.h"

#include <fcntl.h>
#include <unistd.h>

namespace tfscope::cli {
namespace {

class StdoutToStderr {
public:
    explicit StdoutToStderr(bool wanted) : m_saved(wanted ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1) {
        if (m_saved >= 0)
            dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    StdoutToStderr(const StdoutToStderr&) = delete;
    StdoutToStderr& operator=(const StdoutToStderr&) = delete;
    ~StdoutToStderr() {
        if (m_saved >= 0) {
            dup2(m_saved, STDOUT_FILENO);
            close(m_saved);
        }
    }

private:
    int m_saved;
};

} // namespace

void SessionInput::declare(Arguments& arguments) {
    arguments.positional("FILE", m_file, "A session, or a script to run first", false);
    m_arguments.declareOptions(arguments);
}

std::unique_ptr<session::Session> SessionInput::open(const std::string& keepAt, Output output) {
    if (m_file.empty() != m_arguments.runsModule())
        throw UsageError("name one session or script, or one module with -m. The script's own arguments go after --.");
    // A damaged session must be reported as one, not run as a script.
    if (!isScript() || m_file.ends_with(".tfscope"))
        return std::make_unique<session::Session>(m_file);
    m_arguments.setScript(m_file);
    recorder::RunOptions options = m_arguments.options();
    options.passOutput = output != Output::Hidden;
    const StdoutToStderr diversion(output == Output::ToStderr);
    const std::string path = keepAt.empty() ? m_scratch.emplace().path("run.tfscope") : keepAt;
    const recorder::Outcome outcome = recorder::Recorder(path).record(options);
    if (!outcome.failure.empty())
        throw std::runtime_error(outcome.failure);
    return std::make_unique<session::Session>(path);
}

} // namespace tfscope::cli
