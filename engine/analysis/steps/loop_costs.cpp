#include "analysis/steps/loop_costs.h"

#include "analysis/profile/op_profile.h"
#include "analysis/timing/statistics.h"
#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>
#include <limits>

namespace tfscope::analysis {
namespace {

/// Whether the op's time is that of work outside the graph.
bool callsOut(const ModelGraph::Node& node) {
    const std::string& op = node.def->op();
    return formats::opKind(op) == formats::OpKind::IteratorRead || op.find("PyFunc") != std::string::npos;
}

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
        if (!flops || formats::runsBodies(kind) || callsOut(node))
            return false;
        mostNs += nsPerElement * elementsOf(node.output) + nsPerFlop * *flops;
    }
    return 10 * mostNs < ns;
}

/// Whether one pass can have far more to do than another: a size is open, or the data picks what runs.
bool passesMayDiffer(const ModelGraph& graph, const ModelGraph::Node& loop) {
    const std::set<std::string> bodies = graph.bodiesOf(loop);
    const auto isOpen = [](const Sizes& sizes) { return std::ranges::count(sizes, -1) > 0; };
    return std::ranges::any_of(graph.nodes(), [&](const ModelGraph::Node& node) {
        const formats::OpKind kind = formats::opKind(node.def->op());
        return bodies.contains(node.function) && (kind == formats::OpKind::Branch || kind == formats::OpKind::Loop ||
                                                  callsOut(node) || (node.elementBytes && isOpen(node.output)) ||
                                                  std::ranges::any_of(node.inputs, isOpen, &ModelGraph::Edge::sizes));
    });
}

/// A loop in one call whose ops were timed.
struct TimedLoop {
    double ns = 0;
    double bodyNs = 0;
    double usualBodyNs = 0; ///< Had each op taken its median time in every pass, with no stall and no cold start.
    std::optional<int64_t> untimedCallNs; ///< What a whole call took just after this one.
    double passes = 0;
    double shareOfCall = 0;
    double shareOfOps = 0; ///< Of the time inside ops, and no more than `shareOfCall`.
    bool isLibrarys = false;
    bool outlastedTiming = false;
};

/// `ops` are in the order of their starts.
TimedLoop loopInCall(const session::Run& run, const ModelGraph& graph, const ModelGraph::Node& loop,
                     const session::Call& call, const std::vector<session::Op>& ops) {
    TimedLoop timed;
    // A library that makes the loop makes its body from the same line of the user's. Counting needs only scalars.
    enum class Place { Outside, Test, Exit, Bookkeeping, Body, BodyOnLoopsLine };
    const std::set<std::string> bodies = graph.bodiesOf(loop);
    const auto placeOf = [&](const session::OpName& name) {
        const ModelGraph::Node* node = graph.find(name.nodes.empty() ? name.node : name.nodes.back());
        if (!node || (node != &loop && !bodies.contains(node->function)))
            return Place::Outside;
        if (node == &loop && (name.type == "LoopCond" || name.type == "Exit"))
            return name.type == "Exit" ? Place::Exit : Place::Test;
        if (formats::isPlumbing(formats::opKind(name.type)))
            return Place::Bookkeeping;
        if (node->site != loop.site)
            return Place::Body;
        return node != &loop && !node->output.empty() ? Place::BodyOnLoopsLine : Place::Bookkeeping;
    };
    std::map<session::Id, std::pair<Place, std::vector<double>>> names;
    std::map<Place, int64_t> mostRuns;
    const int64_t firstNs = ops.empty() ? call.endNs : ops.front().startNs;
    int64_t seenUntilNs = firstNs;
    int64_t loopsLastNs = firstNs;
    int64_t loopNs = 0;
    double inLoopsOpsNs = 0;
    double inAllOpsNs = 0;
    for (const session::Op& op : ops) {
        if (formats::runsBodies(formats::opKind(run.opName(op.name).type)))
            continue;
        if (!names.contains(op.name))
            names[op.name] = {placeOf(run.opName(op.name)), {}};
        auto& [place, times] = names[op.name];
        const auto ownNs = static_cast<double>(op.endNs - op.startNs);
        times.push_back(ownNs);
        mostRuns[place] = std::max<int64_t>(mostRuns[place], std::ssize(times));
        // A loop is entered before its inputs are ready. So it gets only its own ops and the gaps that they end.
        const int64_t newNs = std::max<int64_t>(0, op.endNs - seenUntilNs);
        seenUntilNs += newNs;
        inAllOpsNs += ownNs;
        if (place == Place::Outside)
            continue;
        loopNs += newNs;
        inLoopsOpsNs += ownNs;
        loopsLastNs = std::max(loopsLastNs, op.endNs);
    }
    for (const auto& entry : names) {
        const auto& [place, times] = entry.second;
        if (place != Place::Body && place != Place::BodyOnLoopsLine)
            continue;
        const Distribution time = summarize(times);
        timed.bodyNs += time.mean * static_cast<double>(time.count);
        timed.usualBodyNs += time.median * static_cast<double>(time.count);
    }
    const auto opsAt = [&](Place place) {
        return std::ranges::count_if(names, [&](const auto& entry) { return entry.second.first == place; });
    };
    constexpr int64_t opsToTakeItems = 3;
    timed.isLibrarys = opsAt(Place::BodyOnLoopsLine) > std::max(opsToTakeItems, opsAt(Place::Body));
    // Ops of the condition, and of a loop within, run more often than the loop goes round.
    timed.passes = static_cast<double>(
        mostRuns[Place::Test] ? std::min(mostRuns[Place::Body], mostRuns[Place::Test] - mostRuns[Place::Exit])
                              : mostRuns[Place::Body]);
    timed.ns = static_cast<double>(std::max<int64_t>(1, loopNs));
    // A call's ops are timed only while that is affordable, and a graph's first run begins with optimising it.
    const auto callNs = static_cast<double>(std::max<int64_t>(1, call.endNs - firstNs));
    timed.outlastedTiming =
        !mostRuns[Place::Exit] && 100 * (seenUntilNs - loopsLastNs) < loopNs && 5 * (call.endNs - seenUntilNs) > loopNs;
    if (timed.outlastedTiming && isRestSmall(graph, loop, callNs))
        loopNs += call.endNs - loopsLastNs;
    timed.shareOfCall = std::clamp(static_cast<double>(loopNs) / callNs, 0.0, 1.0);
    timed.shareOfOps = std::min(timed.shareOfCall, inLoopsOpsNs / std::max(1.0, inAllOpsNs));
    return timed;
}

/// The warm calls of a trace whose ops were not timed, since timing makes a loop several times slower.
struct UntimedCalls {
    int64_t count = 0;
    double executeNs = 0;
    double atQuickestNs = 0; ///< Had each been as quick as the quickest.
};

UntimedCalls untimedCallsOf(const session::Run& run, session::Id trace) {
    UntimedCalls calls;
    int64_t quickestNs = std::numeric_limits<int64_t>::max();
    for (const session::CallTotal& total : run.callTotals) {
        if (total.trace == trace && total.count > 0 && !(total.flags & unlikeTheRest)) {
            calls.count += total.count;
            calls.executeNs += static_cast<double>(total.executeNs);
            quickestNs = std::min(quickestNs, total.minNs - (total.totalNs - total.executeNs) / total.count);
        }
    }
    calls.atQuickestNs = static_cast<double>(calls.count) * static_cast<double>(std::max<int64_t>(0, quickestNs));
    return calls;
}

double lengthWhileTimed(const std::vector<TimedLoop>& timed, const UntimedCalls& calls) {
    std::optional<int64_t> thenNs;
    for (const TimedLoop& each : timed) {
        if (each.untimedCallNs && (!thenNs || each.untimedCallNs < thenNs))
            thenNs = each.untimedCallNs;
    }
    if (!thenNs)
        return 1;
    return static_cast<double>(*thenNs) * static_cast<double>(calls.count) / std::max(1.0, calls.executeNs);
}

/// Losing a core, or sharing one, only ever adds time. So a pass and its body go by the calls where they were quickest.
LoopCost scaled(const ModelGraph& graph, const ModelGraph::Node& loop, const std::vector<TimedLoop>& timed,
                const UntimedCalls& calls) {
    const auto over = [&](const auto& figure) {
        std::vector<double> values;
        std::ranges::transform(timed, std::back_inserter(values), figure);
        return summarize(values);
    };
    const auto inQuickestPass = [&](double TimedLoop::*ns) {
        std::optional<double> least;
        for (const TimedLoop& each : timed) {
            if (each.passes > 0)
                least = std::min(least.value_or(each.*ns / each.passes), each.*ns / each.passes);
        }
        return least.value_or(0);
    };
    const double shareOfCall = over(&TimedLoop::shareOfCall).median;
    LoopCost cost{&loop, calls.count};
    cost.totalNs = shareOfCall * calls.executeNs;
    cost.leastNs = over(&TimedLoop::shareOfOps).median * calls.executeNs;
    cost.passes = over(&TimedLoop::passes).mean;
    cost.isUneven = passesMayDiffer(graph, loop);
    cost.lengthWhileTimed = lengthWhileTimed(timed, calls);
    // The timed calls come early and close together, so one slow moment can hold them all. Only where every pass has
    // the same to do is a slow op, or a slow call, the machine's doing.
    const double bodyPerPassNs = cost.isUneven
                                     ? inQuickestPass(&TimedLoop::bodyNs)
                                     : inQuickestPass(&TimedLoop::usualBodyNs) / std::max(1.0, cost.lengthWhileTimed);
    cost.bodyNs = std::min(cost.totalNs, bodyPerPassNs * cost.passes * static_cast<double>(calls.count));
    cost.bookkeepingNs = std::max(0.0, (cost.isUneven ? shareOfCall * calls.atQuickestNs : cost.totalNs) - cost.bodyNs);
    cost.timedBodyShare = cost.passes > 0 ? inQuickestPass(&TimedLoop::bodyNs) / inQuickestPass(&TimedLoop::ns) : 0;
    cost.isLibrarys = std::ranges::any_of(timed, &TimedLoop::isLibrarys);
    cost.outlastedTiming = std::ranges::any_of(timed, &TimedLoop::outlastedTiming);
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
    constexpr size_t callsRead = 5;
    const std::vector<const ModelGraph::Node*> loops = loopsOf(graph);
    std::vector<session::Call> calls = typicalCalls(timed, trace);
    if (calls.empty())
        std::ranges::copy_if(timed.warmUp, std::back_inserter(calls),
                             [&](const session::Call& call) { return call.trace == trace; });
    calls.resize(std::min(calls.size(), callsRead));
    if (loops.empty() || calls.empty())
        return {};
    std::vector<std::vector<TimedLoop>> inCalls(loops.size());
    for (const session::Call& call : calls) {
        const std::vector<session::Op> ops = session.opsOfCall(run.id, call.id);
        const auto next = timed.untimedNs.find(call.id);
        for (size_t at = 0; at < loops.size(); ++at) {
            inCalls[at].push_back(loopInCall(run, graph, *loops[at], call, ops));
            if (next != timed.untimedNs.end())
                inCalls[at].back().untimedCallNs = next->second;
        }
    }

    const UntimedCalls untimed = untimedCallsOf(run, trace);
    std::vector<LoopCost> costs;
    for (size_t at = 0; at < loops.size(); ++at)
        costs.push_back(scaled(graph, *loops[at], inCalls[at], untimed));
    return costs;
}

} // namespace tfscope::analysis
