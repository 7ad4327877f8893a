#include "layout/timing.h"

#include "analysis/memory/step_peak.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace tfscope::layout {
namespace {

/// Finds the node of a graph that an op's time goes to.
class NodeFinder {
public:
    NodeFinder(const Graph& graph, session::GraphVariant variant) : m_asRun(variant != session::GraphVariant::Traced) {
        for (int node = 0; node < std::ssize(graph.nodes); ++node)
            m_byAddress.emplace(graph.address(node), node);
    }

    int nodeOf(const session::OpName& name) const {
        int node = none;
        for (const std::string& address : m_asRun || name.nodes.empty() ? std::vector{name.node} : name.nodes)
            if (const auto found = m_byAddress.find(address); found != m_byAddress.end())
                node = std::max(node, found->second);
        return node;
    }

private:
    bool m_asRun;
    std::unordered_map<std::string, int> m_byAddress;
};

/// Each node's time with that of its bodies.
std::vector<double> inclusiveTimes(const Graph& graph, std::vector<double> times) {
    for (int node = static_cast<int>(times.size()) - 1; node >= 0; --node)
        if (const int caller = graph.bodies[graph.nodes[node].body].caller; caller != none)
            times[caller] += times[node];
    return times;
}

double sumOf(const std::vector<double>& times) {
    return std::accumulate(times.begin(), times.end(), 0.0);
}

void addMemoryAtPeak(const Graph& graph, const std::optional<analysis::StepPeak>& peak, NodeTimes& times) {
    if (!peak)
        return;
    // A node as run or as compiled goes by the traced one that it was made from.
    std::unordered_map<std::string, int> nodes;
    for (int node = 0; node < std::ssize(graph.nodes); ++node)
        nodes[graph.nodes[node].origin.empty() ? graph.address(node) : graph.nodes[node].origin] = node;
    for (const analysis::LiveTensor& tensor : peak->tensors) {
        const auto node = nodes.find(tensor.node);
        (node == nodes.end() ? times.unplacedNs : times.totalNs[node->second]) += static_cast<double>(tensor.bytes);
        if (node != nodes.end())
            times.counts[node->second] = 1;
    }
    times.sample = fmt::format("{}, {}", support::formatBytes(peak->bytes), peak->sourceText());
}

} // namespace

bool NodeTimes::empty() const {
    return std::ranges::all_of(counts, [](int64_t count) { return count == 0; });
}

NodeTimes timeNodes(const Graph& graph, const session::Session& session, const session::Run& run, session::Id trace,
                    session::GraphVariant variant, const TimingQuery& query) {
    const size_t size = graph.nodes.size();
    NodeTimes times{std::vector<double>(size), std::vector<double>(size), std::vector<int64_t>(size)};
    if (query.measure == TimingQuery::Measure::Memory) {
        addMemoryAtPeak(graph, analysis::peakOfStep(session, run, trace), times);
        return times;
    }
    // A program's ops belong to the trace that Python called, which may be one around this.
    analysis::OpScope scope{
        .trace = graph.program ? 0 : trace, .call = query.call, .range = query.range, .withWarmUp = query.withWarmUp};
    if (graph.program)
        scope.named = [&](const session::OpName& name) { return name.program == graph.program; };
    const analysis::OpProfile profile = analysis::profileOps(session, run, scope);
    times.sample = describeSample(profile, scope);
    if (profile.device(query.gpu).count == 0)
        return times;

    const NodeFinder finder(graph, variant);
    std::vector<double> uncutNs(size);
    for (const auto& [id, entry] : profile.byName) {
        const session::OpName& name = run.opName(id);
        if (analysis::ranOnGpu(name) != query.gpu)
            continue;
        const int node = finder.nodeOf(name);
        if (node == none) {
            times.unplacedNs += static_cast<double>(entry.time.totalNs);
            continue;
        }
        // One run of a node can be several ops, as when it launches two kernels.
        times.counts[node] = std::max(times.counts[node], entry.time.count);
        times.totalNs[node] += static_cast<double>(entry.time.totalNs);
        uncutNs[node] += static_cast<double>(entry.time.uncutNs);
        times.meanNs[node] = uncutNs[node] / static_cast<double>(times.counts[node]);
    }
    return times;
}

bool hasGpuTimes(const Graph& graph, const session::Run& run, session::Id trace) {
    if (!graph.program)
        return analysis::hasGpuTimes(run, trace);
    return std::ranges::any_of(run.opNames, [&](const auto& entry) {
        return entry.second.program == graph.program && analysis::ranOnGpu(entry.second);
    });
}

Heat heatOf(const Scene& scene, const Hierarchy& hierarchy, const NodeTimes& times, TimingQuery::Measure measure) {
    const auto& values = measure == TimingQuery::Measure::Mean ? times.meanNs : times.totalNs;
    std::vector<double> sums(scene.boxes.size(), -1);
    const auto add = [&](int box, double value) { sums[box] = std::max(sums[box], 0.0) + value; };
    for (size_t node = 0; node < values.size(); ++node)
        if (const int box = scene.boxOfItem[hierarchy.itemOf[node]]; box != none && times.counts[node])
            add(box, values[node]);
    double hottest = 0;
    for (int box = static_cast<int>(sums.size()) - 1; box > 0; --box) {
        if (sums[box] >= 0)
            add(scene.boxes[box].parent, sums[box]);
        if (!scene.boxes[box].open)
            hottest = std::max(hottest, sums[box]);
    }

    const double whole = std::max(1.0, sumOf(times.totalNs) + times.unplacedNs);
    const auto label = [&](double value) {
        if (measure == TimingQuery::Measure::Memory)
            return support::formatBytes(static_cast<int64_t>(value));
        return measure == TimingQuery::Measure::Share ? fmt::format("{:.1f}%", 100 * value / whole)
                                                      : support::formatDuration(value);
    };
    Heat heat{.hottest = label(hottest)};
    for (const double sum : sums) {
        heat.shares.push_back(sum < 0 ? -1 : sum / std::max(hottest, 1.0));
        heat.labels.push_back(sum < 0 ? "" : label(sum));
    }
    // Nodes that ran as one op have its colour, and no time of their own.
    for (size_t box = 1; box < sums.size(); ++box) {
        if (const int parent = scene.boxes[box].parent; parent > 0 && scene.boxes[parent].look == Look::Fused) {
            heat.shares[box] = heat.shares[parent];
            heat.labels[box].clear();
        }
    }
    return heat;
}

std::string timingCaption(const session::Run& run, const TimingQuery& query, const NodeTimes& times) {
    if (query.measure == TimingQuery::Measure::Memory)
        return fmt::format("Alive at the peak of {} · {}", times.sample, run.label());
    const char* measures[] = {"Total", "Mean", "Share of"};
    const std::string scope = query.call             ? fmt::format("call {}", query.call)
                              : query.range          ? "selected range"
                              : times.sample.empty() ? "all timed calls"
                                                     : times.sample;
    std::string caption = fmt::format("{} {} time, {} · {}", measures[static_cast<int>(query.measure)],
                                      query.gpu ? "GPU" : "CPU", scope, run.label());
    const double unplaced = 100 * times.unplacedNs / std::max(1.0, sumOf(times.totalNs) + times.unplacedNs);
    if (unplaced >= 1)
        caption += fmt::format(" · {:.0f}% on no node here", unplaced);
    return caption;
}

std::vector<bool> criticalPath(const Graph& graph, const NodeTimes& times) {
    const std::vector<double> own = inclusiveTimes(graph, times.totalNs);
    std::vector<double> finish(own.size(), -1);
    std::vector<int> previous(own.size(), none);
    std::vector<bool> onPath(own.size());
    for (int body = 0; body < std::ssize(graph.bodies); ++body) {
        if (const int caller = graph.bodies[body].caller; caller != none && !onPath[caller])
            continue;
        int last = none;
        for (const int node : graph.sorted(body)) {
            double start = -1;
            for (const Input& input : graph.nodes[node].inputs) {
                if (finish[input.node] > start) {
                    start = finish[input.node];
                    previous[node] = input.node;
                }
            }
            finish[node] = std::max(start, 0.0) + own[node];
            if (finish[node] > 0 && (last == none || finish[node] >= finish[last]))
                last = node;
        }
        for (; last != none; last = previous[last])
            onPath[last] = true;
    }
    return onPath;
}

} // namespace tfscope::layout
