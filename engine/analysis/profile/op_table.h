#pragma once

// An op profile, in the rows that people read.

#include "analysis/profile/op_profile.h"
#include "analysis/profile/op_sites.h"

namespace tfscope::analysis {

enum class OpGrouping { Node, Type, Line };

/// CPU ops and GPU activities are never in one row, since they overlap in time.
struct OpRow {
    std::string node;      ///< As it ran. Empty for an eager op, and unless grouped by node.
    std::string type;      ///< Empty when grouped by line.
    session::Id trace = 0; ///< With `tracedNode`: the node that took longest.
    std::string tracedNode;
    std::string file;
    int line = 0; ///< 0 when there is none, or several.
    bool gpu = false;
    OpTime time;
    double share = 0;               ///< Of the profile's time on the same device.
    std::optional<double> medianNs; ///< With `p95Ns`: known if the profile has durations.
    std::optional<double> p95Ns;
    std::optional<double> perStepNs; ///< In one call of its function, where the profile counts calls.
};

struct OpTable {
    std::vector<OpRow> rows; ///< The longest first.
    OpTime cpu;
    OpTime gpu;
};

OpTable tabulateOps(const OpProfile& profile, OpGrouping grouping, const session::Run& run, const OpSites& sites);

} // namespace tfscope::analysis
