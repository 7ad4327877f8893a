#include "analysis/profile/op_sites.h"

#include "formats/op_traits.h"

#include "analysis/steps/flops.h"
#include "graph.pb.h"
#include "session/facts.h"

#include <tuple>

namespace tfscope::analysis {

OpSite OpSites::of(const session::Run& run, const session::OpName& name) const {
    OpSite best{name.nodes.empty() ? name.node : name.nodes.back(), name.site};
    const TracedNodes* nodes = nodesFor(run, name);
    if (!nodes)
        return best;
    // A line that the backend itself reported stands, and picks the node.
    std::optional<std::tuple<bool, bool, size_t>> bestRank;
    const TracedNode* product = nullptr;
    for (const std::string& address : name.nodes.empty() ? std::vector{name.node} : name.nodes) {
        const auto found = nodes->find(address);
        if (found == nodes->end())
            continue;
        const TracedNode& node = found->second;
        const std::tuple rank{name.site ? node.site == name.site : node.site != 0, node.works, node.position};
        if (!bestRank || *bestRank < rank) {
            bestRank = rank;
            best = {address, name.site ? name.site : node.site, node.tag};
        }
        product = node.isProduct && node.tag.layer ? &node : product;
    }
    if (product && product->tag.layer != best.tag.layer)
        best = {best.node, product->site, product->tag};
    return best;
}

void OpSites::readGraphs(const session::Run& run) const {
    for (const auto& [id, name] : run.opNames)
        nodesFor(run, name);
}

const OpSites::TracedNodes* OpSites::nodesFor(const session::Run& run, const session::OpName& name) const {
    if ((name.site && name.nodes.size() <= 1) || !run.trace(name.trace).finished)
        return nullptr;
    std::unique_lock lock(m_mutex);
    if (const auto known = m_traces.find(name.trace); known != m_traces.end())
        return &known->second;
    // The window asks about other traces meanwhile, and must not wait.
    lock.unlock();
    TracedNodes nodes = readNodes(run.id, name.trace);
    lock.lock();
    return &m_traces.try_emplace(name.trace, std::move(nodes)).first->second;
}

OpSites::TracedNodes OpSites::readNodes(session::Id run, session::Id trace) const {
    TracedNodes nodes;
    proto::GraphDef graph;
    if (!graph.ParseFromString(m_session.graphDef(run, trace)))
        return nodes;
    session::GraphDetails details = m_session.graphDetails(run, trace);
    std::unordered_map<session::Id, facts::Layer> layers;
    for (const facts::Layer& fact :
         details.tags.empty() ? std::vector<facts::Layer>() : session::factsOf<facts::Layer>(m_session, run))
        layers[fact.layer] = fact;
    const auto addBody = [&](const std::string& function, const auto& definitions) {
        const std::vector<session::Id>& sites = details.sites[function];
        const std::vector<session::NodeTag>& tags = details.tags[function];
        const std::string prefix = function.empty() ? "" : function + "::";
        for (int index = 0; index < definitions.size(); ++index) {
            const std::string& op = definitions[index].op();
            TracedNode node{index < std::ssize(sites) ? sites[index] : 0, nodes.size(),
                            !isPlumbing(formats::opKind(op)), isProduct(op),
                            index < std::ssize(tags) ? tags[index] : session::NodeTag()};
            const facts::Layer& layer = layers[node.tag.layer];
            if (layer.site && (layer.library || node.tag.part != session::StepPart::Forward))
                node.site = layer.site;
            nodes.emplace(prefix + definitions[index].name(), node);
        }
    };
    addBody("", graph.node());
    for (const proto::FunctionDef& function : graph.library().function())
        addBody(function.signature().name(), function.node_def());
    return nodes;
}

} // namespace tfscope::analysis
