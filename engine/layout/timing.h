#pragma once

// The op profile, put on the nodes of a graph.

#include "analysis/profile/op_profile.h"
#include "layout/painting.h"

namespace tfscope::layout {

struct TimingQuery {
    /// `Memory` is what each node has alive at the step's peak. Its figures are bytes.
    enum class Measure { Total, Mean, Share, Memory };

    Measure measure = Measure::Total;
    bool gpu = false;     ///< Kernels and copies on the device, instead of ops on the CPU.
    session::Id call = 0; ///< One call, or else all within `range`.
    std::optional<session::TimeRange> range;
    bool withWarmUp = false;
};

struct NodeTimes {
    /// By node. A call's own time leaves out that of its bodies, so that times can be added up.
    std::vector<double> totalNs;
    std::vector<double> meanNs; ///< Of one execution.
    std::vector<int64_t> counts;
    double unplacedNs = 0; ///< Of ops that stand for no node of this graph.
    std::string sample;    ///< Which calls they are of, unless the query chose them.

    bool empty() const;
};

/// A fused op's time goes to the last node that it stands for.
NodeTimes timeNodes(const Graph& graph, const session::Session& session, const session::Run& run, session::Id trace,
                    session::GraphVariant variant, const TimingQuery& query);

/// Whether any op of the trace, or of the program if the graph is one, ran on a GPU.
bool hasGpuTimes(const Graph& graph, const session::Run& run, session::Id trace);

/// Adds the times up for each box.
Heat heatOf(const Scene& scene, const Hierarchy& hierarchy, const NodeTimes& times, TimingQuery::Measure measure);

/// "Total CPU time, whole run · embedded 0.1.0 · cpu".
std::string timingCaption(const session::Run& run, const TimingQuery& query, const NodeTimes& times);

/// The chain of dependent nodes that took longest, with that of each body of the calls on it. By node.
std::vector<bool> criticalPath(const Graph& graph, const NodeTimes& times);

} // namespace tfscope::layout
