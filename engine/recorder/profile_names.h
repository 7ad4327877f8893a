#pragma once

#include "session/run.h"

#include <nlohmann/json_fwd.hpp>

#include <string_view>
#include <tuple>

namespace tfscope::session {
class SessionWriter;
}

namespace tfscope::recorder {

/// The session's ids for what a profile names by text, and the traced nodes behind those names.
class ProfileNames {
public:
    explicit ProfileNames(session::SessionWriter& writer) : m_writer(writer) {}

    /// Takes in the `traces` and `dataset_ops` of a `profile` event.
    void learn(const nlohmann::json& event);

    /// Whether the graph that ran for the trace has this node, or may have, since that graph is not known.
    bool runs(session::Id trace, std::string_view node) const;
    /// Adds the traced nodes that a node as run, or an XLA `op_name`, stands for.
    void addTracedNodes(session::Id trace, std::string_view name, std::vector<std::string>& nodes) const;
    /// What a node as run gives, or 0 if its static shapes do not say.
    int64_t outputBytes(session::Id trace, std::string_view node) const;
    /// The trace of the one tf.data function with this "NODE:TYPE", or 0.
    session::Id datasetTrace(std::string_view event) const;

    /// Stores the name the first time that it is seen, and only then asks `nodesOf` for its nodes.
    template <typename NodesOf>
    session::Id op(session::Id trace, std::string_view node, std::string_view type, std::string_view kind,
                   session::Id site, const NodesOf& nodesOf, session::Id program = 0) {
        const auto found = m_ops.find(OpKeyView(trace, node, type, kind, site, program));
        if (found != m_ops.end())
            return found->second;
        return store({0, std::string(type), std::string(kind), trace, std::string(node), nodesOf(), site, program});
    }

    /// The track of a line. Executor threads are numbered, since the profile's names for them are hashes.
    session::Id track(std::string_view plane, int64_t line, std::string_view name);

private:
    session::Id store(session::OpName name);

    using OpKeyView =
        std::tuple<session::Id, std::string_view, std::string_view, std::string_view, session::Id, session::Id>;
    struct ByView {
        using is_transparent = void;
        bool operator()(const OpKeyView& a, const OpKeyView& b) const { return a < b; }
    };

    struct Nodes {
        std::map<std::string, std::vector<std::string>, std::less<>> origins;
        std::map<std::string, std::string, std::less<>> paths;
        std::map<std::string, int64_t, std::less<>> bytes;
    };

    session::SessionWriter& m_writer;
    std::map<session::Id, Nodes> m_traces;
    std::map<std::string, session::Id, std::less<>> m_datasetOps;
    std::map<std::tuple<session::Id, std::string, std::string, std::string, session::Id, session::Id>, session::Id,
             ByView>
        m_ops;
    std::map<std::pair<std::string, int64_t>, session::Id> m_tracks;
    std::map<std::string, std::vector<session::Id>> m_pools;
    size_t m_recycled = 0;
};

} // namespace tfscope::recorder
