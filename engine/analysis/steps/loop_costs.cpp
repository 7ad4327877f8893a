#include "analysis/steps/loop_costs.h"

#include "analysis/profile/op_profile.h"
#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// Whether all but the loop and its gradient is too small to take a tenth of that time, even on a slow machine.
bool isRestSmall(const ModelGraph& graph, const ModelGraph::Node& loop, double ns) {
    constexpr double nsPerElement = 2;
    constexpr double nsPerFlop = 0.2;
    const std::set<std::string> outside = graph.alwaysRun();
    double mostNs = 0;
    for (const ModelGraph::Node& node : graph.nodes()) {
        const std::string& op = node.def->op();
        const formats::OpKind kind = formats::opKind(op);
        if (&node == &loop || !outside.contains(node.function) || formats::isPlumbing(kind) ||
            kind == formats::OpKind::Call ||
            node.address.ends_with(loop.def->name().substr(loop.def->name().rfind('/') + 1) + "_grad"))
            continue;
        std::vector<Sizes> inputs;
        std::ranges::transform(node.inputs, std::back_inserter(inputs), &ModelGraph::Edge::sizes);
        const std::optional<double> flops = isProduct(op) ? countFlops(*node.def, inputs, node.output) : 0.0;
        if (!flops || formats::runsBodies(kind) || kind == formats::OpKind::IteratorRead ||
            op.find("PyFunc") != std::string::npos)
            return false;
        mostNs += nsPerElement * elementsOf(node.output) + nsPerFlop * *flops;
    }
    return 10 * mostNs < ns;
}

/// One call's figures, in which the total and the least are shares of the call.
LoopCost loopInCall(const session::Run& run, const ModelGraph& graph, const ModelGraph::Node& loop,
                    const session::Call& call, const std::vector<session::Op>& ops) {
    LoopCost cost{&loop};
    // A library that makes the loop makes its body from the same line of the user's. Counting needs only scalars.
    enum class Place { Outside, Bookkeeping, Body, BodyOnLoopsLine };
    const std::set<std::string> bodies = graph.bodiesOf(loop);
    const auto placeOf = [&](const session::OpName& name) {
        const ModelGraph::Node* node = graph.find(name.nodes.empty() ? name.node : name.nodes.back());
        if (!node || (node != &loop && !bodies.contains(node->function)))
            return Place::Outside;
        if (formats::isPlumbing(formats::opKind(name.type)))
            return Place::Bookkeeping;
        if (node->site != loop.site)
            return Place::Body;
        return node != &loop && !node->output.empty() ? Place::BodyOnLoopsLine : Place::Bookkeeping;
    };
    std::map<session::Id, std::pair<Place, int64_t>> names;
    int64_t firstNs = call.endNs;
    int64_t lastNs = call.executeNs;
    int64_t passes = 0;
    double inLoopsOpsNs = 0;
    double inAllOpsNs = 0;
    session::TimeRange seen{call.endNs, call.executeNs};
    for (const session::Op& op : ops) {
        seen = {std::min(seen.startNs, op.startNs), std::max(seen.endNs, op.endNs)};
        if (!names.contains(op.name))
            names[op.name] = {placeOf(run.opName(op.name)), 0};
        auto& [place, runs] = names[op.name];
        const formats::OpKind kind = formats::opKind(run.opName(op.name).type);
        const double ownNs = formats::runsBodies(kind) ? 0 : static_cast<double>(op.endNs - op.startNs);
        inAllOpsNs += ownNs;
        if (place == Place::Outside)
            continue;
        inLoopsOpsNs += ownNs;
        firstNs = std::min(firstNs, op.startNs);
        lastNs = std::max(lastNs, op.endNs);
        if (place != Place::Bookkeeping)
            cost.bodyNs += static_cast<double>(op.endNs - op.startNs);
        if (place == Place::Body)
            passes = std::max(passes, ++runs);
    }
    const auto opsAt = [&](Place place) {
        return std::ranges::count_if(names, [&](const auto& entry) { return entry.second.first == place; });
    };
    constexpr int64_t opsToTakeItems = 3;
    cost.isLibrarys = opsAt(Place::BodyOnLoopsLine) > std::max(opsToTakeItems, opsAt(Place::Body));
    // A call's ops are timed only while that is affordable, and a graph's first run begins with optimising it.
    const auto callNs = static_cast<double>(std::max<int64_t>(1, call.endNs - seen.startNs));
    const int64_t loopNs = lastNs - firstNs;
    cost.bestBodyShare = loopNs > 0 ? cost.bodyNs / static_cast<double>(loopNs) : 0;
    if (loopNs > 0 && 100 * (seen.endNs - lastNs) < loopNs && 5 * (call.endNs - seen.endNs) > loopNs) {
        cost.timedBodyShare = cost.bestBodyShare;
        lastNs = isRestSmall(graph, loop, callNs) ? call.endNs : lastNs;
    }
    cost.totalNs = std::clamp(static_cast<double>(lastNs - firstNs) / callNs, 0.0, 1.0);
    cost.leastNs = std::min(cost.totalNs, inLoopsOpsNs / std::max(1.0, inAllOpsNs));
    cost.passes = static_cast<double>(passes);
    return cost;
}

/// From the figures of a few calls, those of `count` calls that ran for `executeNs`.
LoopCost scaled(std::vector<LoopCost> timed, int64_t count, double executeNs) {
    // One op that lost its core takes longer than all the others of a small body.
    std::ranges::sort(timed, {}, &LoopCost::bodyNs);
    if (timed.size() > 2 && timed.back().bodyNs > 2 * timed[timed.size() - 2].bodyNs)
        timed.pop_back();
    const auto read = static_cast<double>(timed.size());
    LoopCost cost{timed.front().node, count};
    for (const LoopCost& each : timed) {
        cost.totalNs += each.totalNs * executeNs / read;
        cost.leastNs += each.leastNs * executeNs / read;
        cost.bodyNs += each.bodyNs * static_cast<double>(count) / read;
        cost.passes += each.passes;
        cost.bestBodyShare = std::max(cost.bestBodyShare, each.bestBodyShare);
        cost.isLibrarys |= each.isLibrarys;
        cost.timedBodyShare = std::max(cost.timedBodyShare, each.timedBodyShare);
    }
    cost.bodyNs = std::min(cost.totalNs, cost.bodyNs);
    cost.passes /= read;
    return cost;
}

} // namespace

std::vector<const ModelGraph::Node*> loopsOf(const ModelGraph& graph) {
    constexpr size_t mostLoops = 32;
    std::vector<const ModelGraph::Node*> loops;
    for (const ModelGraph::Node& node : graph.nodes()) {
        if (formats::opKind(node.def->op()) == formats::OpKind::Loop && loops.size() < mostLoops)
            loops.push_back(&node);
    }
    return loops;
}

std::vector<LoopCost> costsOfLoops(const session::Session& session, const session::Run& run, const TimedCalls& timed,
                                   session::Id trace, const ModelGraph& graph) {
    constexpr size_t callsRead = 3;
    const std::vector<const ModelGraph::Node*> loops = loopsOf(graph);
    std::vector<session::Call> calls = typicalCalls(timed, trace);
    if (calls.empty())
        std::ranges::copy_if(timed.warmUp, std::back_inserter(calls),
                             [&](const session::Call& call) { return call.trace == trace; });
    calls.resize(std::min(calls.size(), callsRead));
    if (loops.empty() || calls.empty())
        return {};
    std::vector<std::vector<LoopCost>> inCalls(loops.size());
    for (const session::Call& call : calls) {
        const std::vector<session::Op> ops = session.opsOfCall(run.id, call.id);
        for (size_t at = 0; at < loops.size(); ++at)
            inCalls[at].push_back(loopInCall(run, graph, *loops[at], call, ops));
    }

    // Timing its ops makes a loop several times slower, so those calls are left out.
    constexpr uint32_t unlike =
        protocol::CallMiss | protocol::CallCompiled | protocol::CallNested | protocol::CallOpsTimed;
    int64_t count = 0;
    double executeNs = 0;
    for (const session::CallTotal& total : run.callTotals) {
        if (total.trace == trace && !(total.flags & unlike)) {
            count += total.count;
            executeNs += static_cast<double>(total.executeNs);
        }
    }
    std::vector<LoopCost> costs;
    std::ranges::transform(inCalls, std::back_inserter(costs),
                           [&](const std::vector<LoopCost>& each) { return scaled(each, count, executeNs); });
    return costs;
}

} // namespace tfscope::analysis
