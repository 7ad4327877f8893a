#include "layout/trace_graph.h"

#include "formats/graph_file.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::layout {
namespace {

/// Nodes as run have no source of their own. Each takes the site, and the variable, of what it was made from.
void inheritFromTraced(Graph& asRun, const Graph& traced, const session::GraphDetails& details) {
    std::unordered_map<std::string, const Node*> byAddress;
    for (int node = 0; node < std::ssize(traced.nodes); ++node)
        byAddress.emplace(traced.address(node), &traced.nodes[node]);
    for (int index = 0; index < std::ssize(asRun.nodes); ++index) {
        const std::string address = asRun.address(index);
        const auto origins = details.origins.find(address);
        const bool known = origins != details.origins.end() && !origins->second.empty();
        const auto origin = byAddress.find(known ? origins->second.back() : address);
        if (origin == byAddress.end())
            continue;
        Node& node = asRun.nodes[index];
        node.origin = origin->first;
        if (!node.site)
            node.site = origin->second->site;
        if (node.variable.empty() && node.role != Role::Op)
            node.variable = origin->second->variable;
    }
}

std::string_view groupOfPart(session::NodeTag tag) {
    switch (tag.part) {
    case session::StepPart::Forward: return "model";
    case session::StepPart::Loss: return "loss";
    case session::StepPart::Backward: return "gradients";
    case session::StepPart::Optimizer: return "optimiser";
    case session::StepPart::Metrics: return "metrics";
    default: return "other";
    }
}

} // namespace

std::optional<Graph> loadTraceGraph(const session::Session& session, const session::Run& run, session::Id trace,
                                    session::GraphVariant variant, bool fusions) {
    const std::string bytes = session.graphDef(run.id, trace, variant);
    if (bytes.empty())
        return std::nullopt;
    session::GraphDetails details = session.graphDetails(run.id, trace, variant);
    GraphHints hints{.sites = std::move(details.sites)};
    for (const session::Capture& capture : details.captures)
        hints.captures[capture.node] = {capture.kind == "variable", capture.name};
    for (const auto& [function, tags] : details.tags) {
        if (std::ranges::count(tags, session::StepPart::Forward, &session::NodeTag::part) &&
            std::ranges::count(tags, session::StepPart::Backward, &session::NodeTag::part))
            std::ranges::transform(tags, std::back_inserter(hints.parts[function]), groupOfPart);
    }
    if (fusions && variant == session::GraphVariant::Traced)
        for (const auto& [id, name] : run.opNames)
            if (name.trace == trace && name.nodes.size() > 1)
                hints.fusions.push_back(name.nodes);

    Graph graph = buildGraph(formats::parseGraphDef(bytes), hints);
    if (variant == session::GraphVariant::AsRun)
        if (const auto traced = loadTraceGraph(session, run, trace))
            inheritFromTraced(graph, *traced, details);
    return graph;
}

} // namespace tfscope::layout
