#pragma once

#include "session/database.h"
#include "session/writer.h"

#include <array>

namespace tfscope::session {

/// Writes one run's calls, ops and phases with their blocks and totals, in memory that does not grow with their number.
class SpanStore {
public:
    SpanStore(Id run, Id firstBlock, Limits limits) : m_run(run), m_nextBlock(firstBlock), m_limits(limits) {}

    void add(Database& database, const Call& call);
    void add(Database& database, const Op& op);
    void add(Database& database, const Phase& phase, Id process);

    /// Stores what has changed since the last flush, and adds to the counters of what was left out.
    void flush(Database& database, std::map<std::string, int64_t>& counters);

private:
    using CallGroup = std::array<int64_t, 6>; // object, trace, key, site, flags, track

    struct Pending {
        CallTotal total;
        Call aggregate{.count = 0};
    };

    void store(Database& database, const Call& call);
    /// Takes the span into its track's open block, and returns the slot of its row.
    int64_t place(Database& database, const SpanBlock& span);
    void store(Database& database, const SpanBlock& block) const;

    Id m_run;
    Id m_nextBlock;
    Limits m_limits;
    int64_t m_callRows = 0;
    int64_t m_opRows = 0;
    int64_t m_phaseRows = 0;

    struct OpenBlock {
        SpanBlock block;
        bool changed = false;
    };
    std::map<std::pair<SpanKind, Id>, OpenBlock> m_blocks;

    // Since the last flush.
    std::map<CallGroup, Pending> m_calls;
    std::unordered_map<Id, OpTotal> m_ops;
    std::map<std::array<int64_t, 5>, PhaseTotal> m_phases;
    int64_t m_droppedOps = 0;
    int64_t m_aggregatedPhases = 0;
};

} // namespace tfscope::session
