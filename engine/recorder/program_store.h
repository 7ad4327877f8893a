#pragma once

#include "formats/hlo.h"
#include "formats/xspace.h"
#include "session/run.h"

#include <set>

namespace tfscope::session {
class SessionWriter;
}

namespace tfscope::recorder {

/// The programs that XLA compiled, which profiles bring along. Each is read once, and stored while there is room.
class ProgramStore {
public:
    struct Found {
        session::Id program = 0; ///< 0 if no profile has described it.
        const formats::HloInstruction* instruction = nullptr;
    };

    explicit ProgramStore(session::SessionWriter& writer) : m_writer(writer) {}

    /// Throws FormatError for a damaged program.
    void learn(const formats::Profile& profile);
    /// What an event with the stat `hlo_op` ran.
    Found find(const formats::ProfileEvent& event) const;

private:
    struct Stored {
        session::Id id = 0;
        std::map<std::string, formats::HloInstruction, std::less<>> instructions;
    };

    void add(const formats::HloProgram& program);

    session::SessionWriter& m_writer;
    std::set<int64_t> m_seen;
    std::map<int64_t, Stored> m_programs;                       ///< By XLA's id.
    std::map<std::string, int64_t, std::less<>> m_latestByName; ///< For events that name no id.
};

} // namespace tfscope::recorder
