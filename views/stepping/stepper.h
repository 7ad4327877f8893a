#pragma once

#include "common/workbench.h"
#include "stepping/steps.h"

namespace tfscope::views {

/// A position among the steps of a run. A move that the recorded steps can answer is only a read; one that goes
/// past the last of them lets the paused script run on.
class Stepper : public QObject {
    Q_OBJECT

public:
    enum class Mode { Off, Live, Replay };
    enum class Move { Op, Into, Over, Out, NextTrace, Continue, BackOp, BackLine };

    explicit Stepper(Workbench& bench);

    Mode mode() const { return m_mode; }
    /// Whether the script is on its way to the next stop.
    bool running() const { return m_mode == Mode::Live && m_running; }
    const StepLog& log() const { return m_log; }
    /// -1 before the first step.
    int position() const { return m_position; }
    const Step* current() const { return m_position < 0 ? nullptr : &m_log.steps[m_position]; }
    /// The last Line at or before the position that is still in force there, or null.
    const Step* currentLine() const;

    /// While it is off, a forward move starts the script, or replays the session if its script is not here.
    void move(Move move);
    void goTo(int position);
    void replay(Id trace);
    /// Stops a live script.
    void leave();

    /// For a function's name, or "*" for all.
    bool breaksOnRetrace(const std::string& function) const { return m_retraces.contains(function); }
    void setBreakOnRetrace(const std::string& function, bool on);

signals:
    void modeChanged();
    /// The steps were replaced by others. `moved` follows.
    void logReplaced();
    void moved();

private:
    Until untilOf(Move move) const;
    void send(bool resume);
    void readSteps();
    void enter(Mode mode, StepLog log, int position);
    void announce();

    Workbench& m_bench;
    Mode m_mode = Mode::Off;
    bool m_running = false;
    StepLog m_log;
    int m_position = -1;
    Until m_until;
    std::set<std::string> m_retraces;
    Job m_job;
};

} // namespace tfscope::views
