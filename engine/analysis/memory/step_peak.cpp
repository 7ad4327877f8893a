#include "analysis/memory/step_peak.h"

#include "analysis/profile/op_sites.h"
#include "session/facts.h"

#include "graph.pb.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tfscope::analysis {
namespace {

using session::Id;
using session::StepPart;

class PeakFinder {
public:
    PeakFinder(const session::Session& session, const session::Run& run, Id trace)
        : m_session(session), m_run(run), m_graph(session, run.id, trace), m_sites(session), m_peak{trace} {
        for (facts::Layer& fact : session::factsOf<facts::Layer>(session, run.id))
            m_layers[fact.layer] = std::move(fact);
    }

    std::optional<StepPeak> find(const TimedCalls& timed) {
        const Lifetimes lifetimes = lifetimesIn(m_session, m_run, timed, m_peak.trace, m_graph);
        if (lifetimes.tensors.empty())
            return std::nullopt;
        m_peak.source = lifetimes.source;
        m_peak.allocator = lifetimes.allocator;
        addVariables();
        if (lifetimes.resultBytes > 0)
            m_peak.tensors.push_back({.bytes = lifetimes.resultBytes, .name = "its results"});
        drawCurve(lifetimes.tensors);
        addTensorsAtPeak(lifetimes.tensors);
        std::ranges::stable_sort(m_peak.tensors, std::greater(), &LiveTensor::bytes);
        return std::move(m_peak);
    }

private:
    /// A variable that only an optimiser touches is its state.
    void addVariables() {
        std::map<std::string, std::vector<const ModelGraph::Node*>> users;
        for (const ModelGraph::Node& node : m_graph.nodes()) {
            for (const ModelGraph::Edge& edge : node.inputs) {
                if (edge.from && edge.from->def->op() == "Placeholder")
                    users[edge.from->address].push_back(&node);
            }
        }
        for (const session::Capture& capture : m_session.graphDetails(m_run.id, m_peak.trace).captures) {
            const std::vector<const ModelGraph::Node*>& own = users[capture.node];
            if (capture.kind != "variable" || capture.bytes <= 0)
                continue;
            const bool isState = !own.empty() && std::ranges::all_of(own, [](const auto* node) {
                return node->tag.part == StepPart::Optimizer;
            });
            const facts::Layer& layer = m_layers[own.empty() ? 0 : own.front()->tag.layer];
            m_peak.tensors.push_back({isState ? MemoryRole::OptimizerState : MemoryRole::Variable, capture.bytes,
                                      capture.name.substr(0, capture.name.rfind(':')), capture.node, capture.shape,
                                      layer.name, layer.site || own.empty() ? layer.site : own.front()->site});
        }
    }

    void drawCurve(const std::vector<Lifetime>& tensors) {
        std::vector<std::pair<double, int64_t>> changes;
        for (const Lifetime& tensor : tensors) {
            if (tensor.born < tensor.died)
                changes.insert(changes.end(), {{tensor.born, tensor.bytes}, {tensor.died, -tensor.bytes}});
        }
        std::ranges::sort(changes);
        int64_t alive = std::accumulate(m_peak.tensors.begin(), m_peak.tensors.end(), int64_t{0},
                                        [](int64_t sum, const LiveTensor& tensor) { return sum + tensor.bytes; });
        m_peak.bytes = alive;
        m_peak.curve.emplace_back(0, alive);
        for (const auto& [at, bytes] : changes) {
            alive += bytes;
            m_peak.curve.emplace_back(at, alive);
            if (alive > m_peak.bytes)
                std::tie(m_peak.at, m_peak.bytes) = std::tie(at, alive);
        }
    }

    static bool isBackward(StepPart part, const std::string& node) {
        return part == StepPart::Backward || node.find("gradient_tape/") != std::string::npos ||
               node.starts_with("gradients/");
    }

    static bool isBackward(const OpSite& origin) { return isBackward(origin.tag.part, origin.node); }

    std::set<std::string> readByGradients() const {
        std::set<std::string> read;
        for (const ModelGraph::Node& node : m_graph.nodes()) {
            for (const ModelGraph::Edge& edge : node.inputs) {
                if (edge.from && isBackward(node.tag.part, node.address) && node.def->op() != "Shape")
                    read.insert(edge.from->address);
            }
        }
        return read;
    }

    /// An activation is read by a gradient. Fusing can hide that, so it may also be made before the gradients begin,
    /// and be still alive when they have.
    void addTensorsAtPeak(const std::vector<Lifetime>& tensors) {
        std::map<Id, OpSite> origins;
        const std::set<std::string> read = readByGradients();
        double gradientsFrom = 1;
        for (const Lifetime& tensor : tensors) {
            if (!origins.contains(tensor.op))
                origins[tensor.op] = tensor.op ? m_sites.of(m_run, m_run.opName(tensor.op)) : OpSite();
            // A gradient's small helpers, such as shapes, can run at the very start.
            if (isBackward(origins[tensor.op]) && 100 * tensor.bytes >= m_peak.bytes / 10)
                gradientsFrom = std::min(gradientsFrom, tensor.born);
        }
        for (const Lifetime& tensor : tensors) {
            if (tensor.born > m_peak.at || tensor.died <= m_peak.at || tensor.born >= tensor.died)
                continue;
            const OpSite& origin = origins[tensor.op];
            const bool isKept =
                tensor.op && !isBackward(origin) && origin.tag.part != StepPart::Optimizer &&
                (read.contains(origin.node) || (tensor.born < gradientsFrom && tensor.died > gradientsFrom));
            const ModelGraph::Node* node = m_graph.find(origin.node);
            m_peak.tensors.push_back({isKept ? MemoryRole::Activation : MemoryRole::Temporary, tensor.bytes,
                                      node        ? node->def->name()
                                      : tensor.op ? origin.node
                                                  : "made by no node",
                                      node ? node->address : "",
                                      tensor.shape.empty() && node ? shapeText(node->output) : tensor.shape,
                                      m_layers[origin.tag.layer].name, origin.site});
        }
    }

    const session::Session& m_session;
    const session::Run& m_run;
    const ModelGraph m_graph;
    const OpSites m_sites;
    std::map<Id, facts::Layer> m_layers;
    StepPeak m_peak;
};

} // namespace

std::string_view nameOf(MemoryRole role) {
    return std::array{"variable", "optimizer_state", "activation", "temporary"}.at(static_cast<size_t>(role));
}

std::string_view titleOf(MemoryRole role) {
    return std::array{"Variables", "Optimiser state", "Activations kept for the gradient", "Temporaries"}.at(
        static_cast<size_t>(role));
}

std::string StepPeak::sourceText() const {
    return source == MemorySource::Allocator ? "measured by the allocator " + allocator
           : source == MemorySource::Xla     ? "as XLA assigned its buffers"
                                             : "computed from shapes and lifetimes";
}

int64_t StepPeak::bytesOf(MemoryRole role) const {
    int64_t sum = 0;
    for (const LiveTensor& tensor : tensors)
        sum += tensor.role == role ? tensor.bytes : 0;
    return sum;
}

std::optional<StepPeak> peakOfStep(const session::Session& session, const session::Run& run, Id trace) {
    return PeakFinder(session, run, trace).find(timedCallsOf(session, run));
}

std::optional<StepPeak> highestStepPeak(const session::Session& session, const session::Run& run) {
    constexpr size_t mostExamined = 4;
    std::map<Id, int64_t> spentNs;
    for (const session::CallTotal& total : run.callTotals) {
        if (total.trace && run.object(total.object).role.empty())
            spentNs[total.trace] += total.executeNs;
    }
    std::vector<std::pair<Id, int64_t>> traces(spentNs.begin(), spentNs.end());
    std::ranges::stable_sort(traces, std::greater(), &std::pair<Id, int64_t>::second);
    traces.resize(std::min(traces.size(), mostExamined));
    const TimedCalls timed = timedCallsOf(session, run);
    std::optional<StepPeak> highest;
    for (const auto& [trace, ns] : traces) {
        std::optional<StepPeak> peak = PeakFinder(session, run, trace).find(timed);
        if (peak && (!highest || peak->bytes > highest->bytes))
            highest = std::move(peak);
    }
    return highest;
}

} // namespace tfscope::analysis
