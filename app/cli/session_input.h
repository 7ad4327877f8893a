#pragma once

#include "run_arguments.h"
#include "scratch_folder.h"

#include "session/session.h"

namespace tfscope::cli {

/// The FILE of a command that takes a session, or a script or module to record first.
class SessionInput {
public:
    /// What becomes of the script's own output.
    enum class Output { Hidden, Passed, ToStderr };

    void declare(Arguments& arguments);

    /// Records a script into `keepAt`, or into a temporary file if that is empty.
    std::unique_ptr<session::Session> open(const std::string& keepAt, Output output);

    bool isScript() const { return !session::isSessionFile(m_file); }
    /// Whether the window is at the other end of stdin.
    bool controlled() const { return m_arguments.controlled(); }

private:
    std::string m_file;
    RunArguments m_arguments;
    std::optional<ScratchFolder> m_scratch;
};

} // namespace tfscope::cli
