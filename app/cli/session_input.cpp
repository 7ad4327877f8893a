#include "session_input.h"

#include "recorder/recorder.h"

namespace tfscope::cli {

void SessionInput::declare(Arguments& arguments) {
    arguments.positional("FILE", m_file, "A session, or a script to run first");
    m_arguments.declareOptions(arguments);
}

std::unique_ptr<session::Session> SessionInput::open(const std::string& keepAt, bool passOutput) {
    // A damaged session must be reported as one, not run as a script.
    if (!isScript() || m_file.ends_with(".tfscope"))
        return std::make_unique<session::Session>(m_file);
    m_arguments.setScript(m_file);
    recorder::RunOptions options = m_arguments.options();
    options.passOutput = passOutput;
    const std::string path = keepAt.empty() ? m_scratch.emplace().path("run.tfscope") : keepAt;
    const recorder::Outcome outcome = recorder::Recorder(path).record(options);
    if (!outcome.failure.empty())
        throw std::runtime_error(outcome.failure);
    return std::make_unique<session::Session>(path);
}

} // namespace tfscope::cli
