#include "analysis/steps/layers.h"

#include "analysis/profile/op_sites.h"
#include "analysis/profile/wall_shares.h"
#include "analysis/steps/model_graph.h"
#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

using session::Id;
using session::StepPart;
using LayerFacts = std::map<Id, facts::Layer>;

/// By op name, the shapes of the inputs with which it ran most often.
std::map<Id, std::vector<Sizes>> commonestShapes(const session::Session& session, Id run) {
    std::vector<facts::OpShapes> seen = session::factsOf<facts::OpShapes>(session, run);
    std::ranges::stable_sort(seen, std::greater(), &facts::OpShapes::count);
    std::map<Id, std::vector<Sizes>> shapes;
    for (const facts::OpShapes& fact : seen) {
        if (!shapes.contains(fact.op))
            shapes[fact.op] = parseProfiledShapes(fact.shapes);
    }
    return shapes;
}

/// An op may have run with its axes in another order, or with padding fused into it, and then tells only the batch.
void settleOpenSizes(Sizes& traced, const Sizes& ran) {
    if (std::ranges::equal(traced, ran, [](int64_t known, int64_t size) { return known < 0 || known == size; }) ||
        traced == Sizes{-1})
        traced = ran;
    else if (!traced.empty() && !ran.empty() && traced[0] < 0)
        traced[0] = ran[0];
}

class LayerProfiler {
public:
    LayerProfiler(const session::Session& session, const session::Run& run, const LayerFacts& layers, Id trace)
        : m_session(session), m_run(run), m_layers(layers), m_graph(session, run.id, trace), m_step{.trace = trace} {}

    std::optional<ModelStep> profile(const TimedCalls& timed, const std::map<Id, std::vector<Sizes>>& shapes) {
        arrangeRows();
        if (m_step.layers.empty())
            return std::nullopt;
        const WallShares shares = shareWallTime(m_session, m_run, typicalCalls(timed, m_step.trace));
        if (!shares.calls)
            return std::nullopt;
        addTimes(shares);
        addFlops(shares, shapes);
        addOutputShapes();
        for (auto row = m_step.layers.rbegin(); row != m_step.layers.rend(); ++row) {
            row->total += row->own;
            if (row->parent >= 0)
                m_step.layers[row->parent].total += row->total;
        }
        return std::move(m_step);
    }

private:
    /// A layer's id is above its parent's, and they count in the order of the first use.
    Id parentOf(Id layer) const {
        const Id parent = m_layers.at(layer).parent;
        return parent < layer && m_layers.contains(parent) ? parent : 0;
    }

    void arrangeRows() {
        std::map<Id, std::set<Id>> children;
        for (const ModelGraph::Node& node : m_graph.nodes()) {
            Id layer = m_layers.contains(node.tag.layer) ? node.tag.layer : 0;
            while (layer && children[parentOf(layer)].insert(layer).second)
                layer = parentOf(layer);
        }
        for (std::vector<Id> pending(children[0].rbegin(), children[0].rend()); !pending.empty();) {
            const Id layer = pending.back();
            pending.pop_back();
            LayerRow row{m_layers.at(layer), parentOf(layer) ? m_rows.at(parentOf(layer)) : -1};
            row.depth = row.parent < 0 ? 0 : m_step.layers[row.parent].depth + 1;
            row.own.parameters = row.layer.parameters;
            m_rows[layer] = static_cast<int>(m_step.layers.size());
            m_step.layers.push_back(std::move(row));
            pending.insert(pending.end(), children[layer].rbegin(), children[layer].rend());
        }
    }

    int rowOf(Id layer) const {
        const auto found = m_rows.find(layer);
        return found == m_rows.end() ? -1 : found->second;
    }

    static std::string_view titleOfRest(const session::OpName& name, StepPart part) {
        if (formats::opKind(name.type) == formats::OpKind::IteratorRead)
            return "Waiting for input";
        switch (part) {
        case StepPart::Loss: return "Loss";
        case StepPart::Metrics: return "Metrics";
        case StepPart::Backward: return "Gradients, of no layer";
        case StepPart::Optimizer: return "Optimiser, for no layer";
        default: return "Unattributed ops";
        }
    }

    void addTimes(const WallShares& shares) {
        m_step.steps = shares.calls;
        m_step.stepNs = shares.callNs;
        m_step.onGpu = shares.onGpu;
        const OpSites sites(m_session);
        std::map<std::string_view, double> rest;
        double idleNs = shares.callNs;
        for (const auto& [id, share] : shares.byName) {
            const session::NodeTag tag = sites.of(m_run, m_run.opName(id)).tag;
            idleNs -= share.ns;
            if (const int row = rowOf(tag.layer); row >= 0) {
                LayerFigures& own = m_step.layers[row].own;
                (tag.part == StepPart::Backward    ? own.backwardNs
                 : tag.part == StepPart::Optimizer ? own.optimizerNs
                                                   : own.forwardNs) += share.ns;
            } else {
                rest[titleOfRest(m_run.opName(id), tag.part)] += share.ns;
            }
        }
        m_step.rest.assign(rest.begin(), rest.end());
        std::ranges::stable_sort(m_step.rest, std::greater(), &std::pair<std::string, double>::second);
        m_step.rest.emplace_back("Unattributed, between ops", std::max(0.0, idleNs));
    }

    void addFlops(const WallShares& shares, const std::map<Id, std::vector<Sizes>>& shapes) {
        struct Ran {
            double runs = 0;
            const std::vector<Sizes>* inputs = nullptr;
        };
        std::map<const ModelGraph::Node*, Ran> ran;
        for (const auto& [id, share] : shares.byName) {
            for (const std::string& address : m_run.opName(id).nodes) {
                Ran& entry = ran[m_graph.find(address)];
                entry.runs = std::max(entry.runs, share.runs);
                if (const auto found = shapes.find(id); found != shapes.end())
                    entry.inputs = &found->second;
            }
        }
        const std::set<std::string> always = m_graph.alwaysRun();
        std::set<Id> inLoops;
        for (const auto& [node, entry] : ran) {
            if (node && !always.contains(node->function))
                inLoops.insert(node->tag.layer);
        }
        for (const ModelGraph::Node& node : m_graph.nodes()) {
            const int row = rowOf(node.tag.layer);
            if (row < 0 || node.tag.part != StepPart::Forward || !isProduct(node.def->op()))
                continue;
            // Only the timed ops tell how often a loop's body or a branch ran. Keras also calls a recurrent cell once
            // outside its loop, for its shapes alone, and that is pruned.
            const bool isSure = always.contains(node.function) && !inLoops.contains(node.tag.layer);
            const double runs = isSure && node.function.empty() ? 1 : std::max<double>(ran[&node].runs, isSure);
            if (runs > 0)
                addProduct(node, runs, ran[&node].inputs, m_step.layers[row].own);
        }
    }

    static void addProduct(const ModelGraph::Node& node, double runs, const std::vector<Sizes>* ran,
                           LayerFigures& figures) {
        std::vector<Sizes> inputs;
        double elements = 0;
        for (const ModelGraph::Edge& edge : node.inputs) {
            Sizes& sizes = inputs.emplace_back(edge.sizes);
            if (ran && inputs.size() <= ran->size() && std::ranges::count(sizes, -1) > 0)
                settleOpenSizes(sizes, (*ran)[inputs.size() - 1]);
            elements += elementsOf(sizes);
        }
        Sizes output = node.output;
        if (!output.empty() && output[0] < 0 && !inputs.empty() && !inputs[0].empty())
            output[0] = inputs[0][0];
        const std::optional<double> flops = countFlops(*node.def, inputs, output);
        figures.flopsKnown &= flops.has_value();
        figures.flops += runs * flops.value_or(0);
        figures.productBytes += runs * node.elementBytes * (elements + elementsOf(output));
    }

    bool isWithin(int row, int ancestor) const {
        while (row > ancestor)
            row = m_step.layers[row].parent;
        return row == ancestor;
    }

    /// A layer's output is the last tensor that leaves it for the rest of the forward pass, and no mask if it can help.
    void addOutputShapes() {
        std::map<int, std::pair<bool, const ModelGraph::Node*>> best;
        for (const ModelGraph::Node& user : m_graph.nodes()) {
            if (user.tag.part == StepPart::Backward || user.tag.part == StepPart::Optimizer ||
                user.tag.part == StepPart::Metrics)
                continue;
            for (const ModelGraph::Edge& edge : user.inputs) {
                if (!edge.from || edge.from->tag.part != StepPart::Forward || edge.sizes.empty() ||
                    edge.sizes == Sizes{-1})
                    continue;
                const std::pair rank{edge.from->givesFloats, edge.from};
                for (int row = rowOf(edge.from->tag.layer); row >= 0 && !isWithin(rowOf(user.tag.layer), row);
                     row = m_step.layers[row].parent) {
                    if (best[row] < rank) {
                        best[row] = rank;
                        m_step.layers[row].outputShape = shapeText(edge.sizes);
                    }
                }
            }
        }
    }

    const session::Session& m_session;
    const session::Run& m_run;
    const LayerFacts& m_layers;
    const ModelGraph m_graph;
    ModelStep m_step;
    std::map<Id, int> m_rows; ///< By layer.
};

/// For each tf.function object, its trace with most time among those with a warm timed call. The dearest first.
std::vector<Id> dearestTimedTraces(const session::Run& run, const TimedCalls& timed) {
    std::map<Id, int64_t> spentNs;
    for (const session::Call& call : timed.warm)
        spentNs[call.trace] = 0;
    for (const session::CallTotal& total : run.callTotals) {
        if (spentNs.contains(total.trace) && !(total.flags & (protocol::CallMiss | protocol::CallCompiled)))
            spentNs[total.trace] += total.executeNs;
    }
    std::vector<Id> traces;
    traces.reserve(spentNs.size());
    for (const auto& [trace, ns] : spentNs)
        traces.push_back(trace);
    std::ranges::stable_sort(traces, std::greater(), [&](Id trace) { return spentNs[trace]; });
    std::set<Id> objects;
    std::vector<Id> chosen;
    for (const Id trace : traces) {
        const session::FunctionObject& object = run.object(run.trace(trace).object);
        if (trace && object.role.empty() && objects.insert(object.id).second)
            chosen.push_back(trace);
    }
    return chosen;
}

} // namespace

std::optional<double> LayerFigures::flopsPerSecond() const {
    return flopsKnown && flops > 0 && forwardNs > 0 ? std::optional(flops / forwardNs * 1e9) : std::nullopt;
}

LayerFigures& LayerFigures::operator+=(const LayerFigures& other) {
    forwardNs += other.forwardNs;
    backwardNs += other.backwardNs;
    optimizerNs += other.optimizerNs;
    parameters += other.parameters;
    flops += other.flops;
    flopsKnown &= other.flopsKnown;
    productBytes += other.productBytes;
    return *this;
}

std::vector<const LayerRow*> ModelStep::dearest(size_t count) const {
    std::vector<const LayerRow*> rows;
    for (const LayerRow& row : layers) {
        if (row.own.ns() > 0)
            rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, std::greater(), [](const LayerRow* row) { return row->own.ns(); });
    rows.resize(std::min(rows.size(), count));
    return rows;
}

std::vector<ModelStep> profileLayers(const session::Session& session, const session::Run& run) {
    constexpr size_t mostExamined = 24;
    LayerFacts layers;
    for (const facts::Layer& fact : session::factsOf<facts::Layer>(session, run.id))
        layers[fact.layer] = fact;
    layers.erase(0);
    if (layers.empty())
        return {};
    const TimedCalls timed = timedCallsOf(session, run);
    const auto shapes = commonestShapes(session, run.id);
    std::vector<Id> traces = dearestTimedTraces(run, timed);
    traces.resize(std::min(traces.size(), mostExamined));
    std::vector<ModelStep> steps;
    for (const Id trace : traces) {
        if (std::optional<ModelStep> step = LayerProfiler(session, run, layers, trace).profile(timed, shapes))
            steps.push_back(std::move(*step));
    }
    return steps;
}

const ModelStep* timedStepOf(const std::vector<ModelStep>& steps, const session::Run& run, Id function) {
    const auto found = std::ranges::find_if(steps, [&](const ModelStep& step) {
        return run.functionOf(run.trace(step.trace)).id == function && !step.dearest(1).empty();
    });
    return found == steps.end() ? nullptr : &*found;
}

} // namespace tfscope::analysis
