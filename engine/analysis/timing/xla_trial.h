#pragma once

// What became of each function in the run for which XLA was turned on.

#include "analysis/timing/mode_run.h"
#include "session/facts.h"

namespace tfscope::analysis {

class XlaTrial {
public:
    /// `other` is the first run without XLA.
    XlaTrial(const session::Session& session, const ModeRun& xla, const ModeRun& other);

    /// A contest that is yet to be decided. None unless turning XLA on compiled a part of the function, or failed to.
    std::optional<XlaContest> contestOf(const session::Function& function) const;
    /// What the figures of a function that was compiled leave out.
    std::vector<std::string> notesOn(const session::Function& function) const;
    /// Of the models for which Keras would not turn XLA on.
    std::vector<std::string> notesOnModels() const;

private:
    /// Takes in that `function` was compiled. False if it would have been without our switch.
    bool addSwitch(session::Id function, session::Id caller, XlaContest& contest) const;

    const session::Session& m_session;
    const ModeRun& m_xla;
    const ModeRun& m_other;
    std::vector<facts::XlaFunction> m_functions;
    std::vector<facts::XlaModel> m_models;
};

} // namespace tfscope::analysis
