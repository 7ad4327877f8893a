#pragma once

// Timed ops, added up. This reads the session, so call it off the UI thread.

#include "session/session.h"

#include <atomic>

namespace tfscope::views {

using session::Id;

enum class OpGrouping { Node, Type, Line };

struct OpQuery {
    OpGrouping grouping = OpGrouping::Node;
    Id function = 0; ///< With `call` and `range`: only the ops of each one that is set.
    Id call = 0;
    std::optional<session::TimeRange> range;
    /// Reads every op. Without it, and with no call or range, the session's own totals answer at once.
    bool quantiles = true;
};

/// CPU ops and GPU activities are never in one row, since they overlap in time.
struct OpRow {
    std::string node; ///< Empty for an eager op, and unless grouped by node.
    std::string type; ///< Empty when grouped by line.
    Id trace = 0;     ///< With `tracedNode`: the node that took longest.
    std::string tracedNode;
    std::string file;
    int line = 0; ///< 0 when there is none, or several.
    bool gpu = false;
    bool encloses = false; ///< A loop, branch or call whose body has rows of its own. It adds to no total.
    int64_t count = 0;
    int64_t totalNs = 0;
    int64_t bytes = 0;
    std::optional<double> medianNs;
    std::optional<double> p95Ns;
};

struct OpTable {
    std::vector<OpRow> rows; ///< The longest first.
    int64_t count = 0;
    int64_t cpuNs = 0;
    int64_t gpuNs = 0;
};

/// The site of each timed op, which for a graph op takes reading its graph. Keep one for a run. Thread-safe.
class OpSites {
public:
    OpSites();
    ~OpSites();

    Id siteOf(const session::Session& session, const session::Run& run, const session::OpName& name);

private:
    struct Impl;
    std::unique_ptr<Impl> m_impl;
};

OpTable tabulateOps(const session::Session& session, const session::Run& run, OpSites& sites, const OpQuery& query,
                    const std::atomic<bool>& cancelled);

} // namespace tfscope::views
