#pragma once

#include "session/session.h"

namespace tfscope::analysis {

/// Works out the own time of loops, branches and calls: their span, less the ops that ran inside it on its thread.
/// A backend may report such an op around its body or beside it, and only the spans tell which.
class EnclosingOps {
public:
    struct OwnTime {
        session::Op op;
        int64_t inRangeNs = 0;
        int64_t wholeNs = 0;
    };

    explicit EnclosingOps(session::TimeRange range) : m_range(range) {}

    /// Add them all before taking any op out.
    void add(const session::Op& op);
    /// From the first start to the last end, if any was added.
    std::optional<session::TimeRange> extent() const { return m_extent; }
    /// Takes any op, in any order, and also those that were added.
    void takeOut(const session::Op& op);
    std::vector<OwnTime> ownTimes();

private:
    struct Outer {
        session::Op op;
        int parent = -1;
        std::vector<session::TimeRange> inner;
    };

    void nest();

    session::TimeRange m_range;
    std::optional<session::TimeRange> m_extent;
    std::vector<Outer> m_outers; ///< Once nested: by track and start, each before those inside it.
    bool m_nested = false;
};

} // namespace tfscope::analysis
