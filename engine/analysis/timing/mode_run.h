#pragma once

#include "analysis/timing/call_times.h"

namespace tfscope::analysis {

/// One of a comparison's runs, with the times of its functions. False for a mode that was not run.
class ModeRun {
public:
    ModeRun(const session::Session& session, Mode mode);

    explicit operator bool() const { return m_run != nullptr; }
    const session::Run& operator*() const { return *m_run; }
    const session::Run* operator->() const { return m_run.get(); }
    session::Id id() const { return m_run ? m_run->id : 0; }
    Mode mode() const { return m_mode; }

    /// This run's id for a function of any of the runs, or 0.
    session::Id twinOf(const session::Function& function) const;
    /// Null unless Python called the function, and a call returned.
    const FunctionTimes* timesOf(session::Id function) const;
    bool hasFailedCall(session::Id function) const;
    /// The compilations that the function's calls waited for, in order.
    std::vector<const session::Compilation*> compilationsIn(session::Id function) const;

private:
    Mode m_mode;
    std::shared_ptr<const session::Run> m_run;
    std::map<session::Id, FunctionTimes> m_times;
};

} // namespace tfscope::analysis
