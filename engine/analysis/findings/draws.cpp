#include "analysis/findings/draws.h"

#include "analysis/steps/model_graph.h"
#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

using GraphNode = ModelGraph::Node;
using formats::OpKind;

bool isStatelessDraw(const std::string& op) {
    return formats::drawsFromSeed(op) && op.starts_with("Stateless") && !op.starts_with("StatelessRandomGet");
}

const ModelGraph::Edge* seedOf(const GraphNode& node) {
    const size_t index = node.def->op() == "StatelessMultinomial" ? 2 : 1;
    return isStatelessDraw(node.def->op()) && index < node.inputs.size() ? &node.inputs[index] : nullptr;
}

/// Also gathers the nodes that the value is computed from.
Draw::Source originOf(const ModelGraph::Edge& value, std::set<const GraphNode*>& ancestors) {
    using enum Draw::Source;
    Draw::Source source = ConstantSeed;
    std::set<const GraphNode*> seen;
    for (std::vector<const ModelGraph::Edge*> pending{&value}; !pending.empty() && source != State;) {
        const ModelGraph::Edge& edge = *pending.back();
        pending.pop_back();
        if (edge.from && !seen.insert(edge.from).second)
            continue;
        const std::string op = edge.from ? edge.from->def->op() : "";
        const OpKind kind = formats::opKind(op);
        if (kind == OpKind::VariableRead || kind == OpKind::Random || op == "RngReadAndSkip")
            source = State;
        else if (kind == OpKind::Argument && edge.sizes == Sizes{2} && !edge.from->givesFloats)
            source = std::max(source, SeedArgument);
        else if (!edge.from || kind == OpKind::Argument || formats::runsBodies(kind) || op == "Timestamp" ||
                 (formats::opFamily(op) == formats::OpFamily::Effect && !op.starts_with("Stateless")))
            source = Data;
        for (size_t index = 0; edge.from && index < edge.from->inputs.size(); ++index)
            pending.push_back(&edge.from->inputs[index]);
    }
    ancestors.merge(seen);
    return source;
}

/// Through the few ops that scale and reshape a draw.
bool reachesAsWeights(const GraphNode& product, const GraphNode& draw) {
    constexpr int mostSteps = 8;
    std::vector<std::pair<const GraphNode*, int>> pending{{product.inputs[1].from, 0}};
    while (!pending.empty()) {
        const auto [node, steps] = pending.back();
        pending.pop_back();
        if (node == &draw)
            return true;
        if (!node || formats::opKind(node->def->op()) == OpKind::VariableRead)
            continue;
        for (size_t index = 0; steps < mostSteps && index < std::min<size_t>(node->inputs.size(), 2); ++index)
            pending.emplace_back(node->inputs[index].from, steps + 1);
    }
    return false;
}

/// A backward pass multiplies by the data too, so only the products before it count.
bool isUsedAsWeights(const ModelGraph& graph, const GraphNode& draw) {
    return std::ranges::any_of(graph.nodes(), [&](const GraphNode& node) {
        return node.function == draw.function && node.inputs.size() >= 2 &&
               formats::opFamily(node.def->op()) == formats::OpFamily::Linear &&
               node.address.find("gradient") == std::string::npos && reachesAsWeights(node, draw);
    });
}

int64_t integerAttribute(const GraphNode& node, const char* name) {
    const auto found = node.def->attr().find(name);
    return found == node.def->attr().end() ? 0 : found->second.i();
}

TraceDraws readDraws(const ModelGraph& graph, Id trace) {
    constexpr size_t mostDraws = 64;
    TraceDraws found;
    std::set<std::string> loopBodies;
    std::set<const GraphNode*> seedMakers;
    for (const GraphNode& node : graph.nodes()) {
        const std::string& op = node.def->op();
        const OpKind kind = formats::opKind(op);
        found.writesVariables |= formats::writesVariable(op) && node.tag.part != session::StepPart::Metrics;
        found.hasInputs |= kind == OpKind::Argument;
        if (kind == OpKind::Loop)
            loopBodies.merge(graph.bodiesOf(node));
        if ((kind != OpKind::Random && !formats::drawsFromSeed(op)) || op.starts_with("StatelessRandomGet") ||
            found.draws.size() == mostDraws)
            continue;
        Draw draw{Draw::Source::State, trace, node.site, node.address};
        if (kind == OpKind::Random) {
            draw.seeds = {integerAttribute(node, "seed"), integerAttribute(node, "seed2")};
            draw.source = draw.seeds.first || draw.seeds.second ? Draw::Source::Seeded : Draw::Source::Unseeded;
        } else if (const ModelGraph::Edge* seed = seedOf(node)) {
            draw.source = originOf(*seed, seedMakers);
            draw.isWeights = draw.source != Draw::Source::State && isUsedAsWeights(graph, node);
        }
        found.draws.push_back(std::move(draw));
    }
    // Splitting a seed is a draw too, and tells only through those that use its parts.
    std::erase_if(found.draws, [&](const Draw& draw) {
        return draw.source >= Draw::Source::ConstantSeed && seedMakers.contains(graph.find(draw.node));
    });
    for (Draw& draw : found.draws)
        draw.inLoop = loopBodies.contains(graph.find(draw.node)->function);
    return found;
}

} // namespace

RunDraws::RunDraws(const RuleInput& input) : m_input(input) {
    for (const facts::Differentiated& fact : input.facts<facts::Differentiated>())
        m_differentiating.insert(fact.trace);
}

const TraceDraws& RunDraws::of(Id trace) {
    if (!m_read.contains(trace))
        m_read[trace] = readDraws(ModelGraph(m_input.session, m_input.run.id, trace), trace);
    return m_read[trace];
}

bool RunDraws::trains(Id trace) {
    const std::string& step = m_input.run.functionOf(m_input.run.trace(trace)).kerasStep;
    if (!step.empty() || !trace)
        return step == "training";
    return (!takesGradients() || m_differentiating.contains(trace)) && of(trace).writesVariables;
}

} // namespace tfscope::analysis
