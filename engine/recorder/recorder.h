#pragma once

#include "recorder/checkpointer.h"
#include "recorder/run_options.h"
#include "recorder/signal_watch.h"
#include "session/writer.h"

namespace tfscope::recorder {

constexpr int exitTimedOut = 124;
constexpr int exitOurFailure = 125;

struct Outcome {
    session::Id run = 0;
    session::Ending ending = session::Ending::Failed;
    /// What the command should exit with: the script's status, exitTimedOut or exitOurFailure.
    int exitStatus = exitOurFailure;
    /// Why the session could not be written to the end, if so. The script ran on regardless.
    std::string failure;
};

/// Records runs of scripts into one session, which is whole once this is destroyed.
/// It forks and handles signals, so it belongs in a process with one thread: the window runs `tfscope` instead.
class Recorder {
public:
    /// Throws SessionError if the path cannot be written.
    explicit Recorder(const std::string& sessionPath);

    /// Throws std::runtime_error, with a message for the user, if the script cannot be started. If that is the first
    /// run, a session already at the path is left as it was.
    Outcome record(const RunOptions& options);
    /// Records a program that is running already, and that started this one: see attachment.h.
    Outcome attach(const RunOptions& options);
    /// Adds a fact to the latest run.
    void add(const session::Observation& observation);

private:
    Checkpointer m_checkpointer;
    SignalWatch m_signals;
    session::SessionWriter m_writer;
};

} // namespace tfscope::recorder
