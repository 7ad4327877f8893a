#include "analysis/node_paths.h"

#include "formats/op_traits.h"
#include "graph.pb.h"

#include <algorithm>
#include <deque>

namespace tfscope::analysis {
namespace {

/// Of all paths together. Calls can multiply exponentially, or never end.
constexpr size_t maxPathBytes = size_t{64} << 20;

struct PathBody {
    const google::protobuf::RepeatedPtrField<proto::NodeDef>* definitions = nullptr;
    size_t firstNode = 0;
};

} // namespace

NodePaths::NodePaths(const session::Session& session, session::Id run, session::Id trace) {
    proto::GraphDef graph;
    if (!graph.ParseFromString(session.graphDef(run, trace)))
        return;
    session::GraphDetails details = session.graphDetails(run, trace);

    struct Visit {
        std::string root, function, prefix;
    };
    std::deque<Visit> pending;
    std::unordered_map<std::string, PathBody> bodies;
    const auto addBody = [&](const std::string& function, const auto& definitions) {
        const std::vector<session::Id>& sites = details.sites[function];
        bodies.emplace(function, PathBody{&definitions, m_nodes.size()});
        pending.push_back({function, function, ""});
        for (int index = 0; index < definitions.size(); ++index)
            m_nodes.push_back({(function.empty() ? "" : function + "::") + definitions[index].name(),
                               definitions[index].op(), index < std::ssize(sites) ? sites[index] : 0});
    };
    addBody("", graph.node());
    for (const proto::FunctionDef& function : graph.library().function())
        addBody(m_functions.emplace_back(function.signature().name()), function.node_def());

    // The shortest paths first, so that the bound drops only those through the deepest calls.
    for (size_t bytes = 0; !pending.empty() && bytes < maxPathBytes; pending.pop_front()) {
        const Visit& visit = pending.front();
        const auto body = bodies.find(visit.function);
        if (body == bodies.end())
            continue;
        size_t node = body->second.firstNode;
        for (const proto::NodeDef& definition : *body->second.definitions) {
            const std::string path = visit.prefix + definition.name();
            bytes += sizeof(Reached) + path.size() + visit.root.size();
            m_byPath[path].push_back({visit.root, node++});
            const auto callee = definition.attr().find("f");
            if (formats::opKind(definition.op()) == formats::OpKind::Call && callee != definition.attr().end())
                pending.push_back({visit.root, callee->second.func().name(), path + "/"});
        }
    }
}

const NodePaths::Node* NodePaths::find(const std::string& path, std::string_view type,
                                       std::span<const std::string> roots) const {
    const auto found = m_byPath.find(path);
    if (found == m_byPath.end())
        return nullptr;
    std::vector<Reached> candidates = found->second;
    const auto otherType = [&](const Reached& each) { return m_nodes[each.node].type != type; };
    if (!std::ranges::all_of(candidates, otherType))
        std::erase_if(candidates, otherType);
    for (const std::string& root : roots)
        if (const auto reached = std::ranges::find(candidates, root, &Reached::root); reached != candidates.end())
            return &m_nodes[reached->node];
    const size_t first = candidates.front().node;
    return std::ranges::count(candidates, first, &Reached::node) == std::ssize(candidates) ? &m_nodes[first] : nullptr;
}

} // namespace tfscope::analysis
