#pragma once

#include "session/session.h"

#include <mutex>
#include <unordered_map>

namespace tfscope::analysis {

/// Where in the traced graph, and in the source, an op that ran belongs.
struct OpSite {
    std::string node; ///< Empty for an eager op.
    /// Its node's line. For a node of a library's layer, or a gradient or update of any layer, the one that made the
    /// layer.
    session::Id site = 0;
    session::NodeTag tag; ///< Of its product or convolution if it holds one, else of `node`.
};

/// Ties the timed ops of one run to their traced nodes and lines. An op that stands for several nodes belongs to the
/// one that was traced last, which gives its result. Each graph is read once, when it is first needed. Thread-safe.
class OpSites {
public:
    explicit OpSites(const session::Session& session) : m_session(session) {}

    OpSite of(const session::Run& run, const session::OpName& name) const;
    /// Afterwards `of` answers for this state of the run without reading the session.
    void readGraphs(const session::Run& run) const;

private:
    struct TracedNode {
        session::Id site = 0;
        size_t position = 0;
        bool works = false;
        bool isProduct = false;
        session::NodeTag tag;
    };
    using TracedNodes = std::unordered_map<std::string, TracedNode>;

    /// Null if the name says all by itself, or its trace has no graph yet.
    const TracedNodes* nodesFor(const session::Run& run, const session::OpName& name) const;
    TracedNodes readNodes(session::Id run, session::Id trace) const;

    const session::Session& m_session;
    mutable std::mutex m_mutex;
    mutable std::map<session::Id, TracedNodes> m_traces;
};

} // namespace tfscope::analysis
