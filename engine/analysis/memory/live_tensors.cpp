#include "analysis/memory/live_tensors.h"

#include "analysis/profile/op_profile.h"
#include "formats/format_error.h"
#include "formats/hlo.h"
#include "formats/op_traits.h"
#include "session/facts.h"

#include "graph.pb.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

using session::Id;
using Node = ModelGraph::Node;

double shareOfCall(const session::Call& call, int64_t sinceStartNs) {
    return std::clamp(static_cast<double>(sinceStartNs) /
                          static_cast<double>(std::max<int64_t>(1, call.endNs - call.executeNs)),
                      0.0, 1.0);
}

std::optional<Lifetimes> assignedByXla(const session::Session& session, const session::Run& run, Id trace) {
    std::map<Id, int64_t> runs{{0, 0}};
    for (const auto& [id, total] : run.opTotals) {
        if (const session::OpName& name = run.opName(id); name.trace == trace && name.program)
            runs[name.program] += total.count;
    }
    const Id program = std::ranges::max_element(runs, {}, [](const auto& entry) { return entry.second; })->first;
    if (!program)
        return std::nullopt;
    std::map<std::string, Id> names;
    for (const auto& [id, name] : run.opNames) {
        if (name.program == program && name.trace == trace)
            names[name.node] = id;
    }
    try {
        const formats::HloProgram hlo(session.programHlo(run.id, program));
        Lifetimes found{.source = MemorySource::Xla, .resultBytes = hlo.memory().results};
        for (const formats::HloBuffer& buffer : hlo.temporaries())
            found.tensors.push_back({buffer.bytes, buffer.born, buffer.died, names[buffer.instruction], buffer.shape});
        return found;
    } catch (const formats::FormatError&) {
        return std::nullopt;
    }
}

std::optional<Lifetimes> seenByAllocator(const session::Session& session, const session::Run& run, Id trace) {
    std::vector<facts::StepBlocks> seen = session::factsOf<facts::StepBlocks>(session, run.id);
    std::erase_if(seen, [&](const facts::StepBlocks& fact) { return fact.trace != trace; });
    const std::optional<session::Call> call = seen.empty() ? std::nullopt : session.call(run.id, seen.back().call);
    if (!call)
        return std::nullopt;
    const std::vector<session::Op> ops = session.opsOfCall(run.id, call->id);
    std::map<std::string, Id> names;
    for (const session::Op& op : ops)
        names[run.opName(op.name).node] = op.name;
    Lifetimes found{MemorySource::Allocator, seen.back().allocator};
    for (const facts::MemoryBlock& block : seen.back().blocks) {
        // The embedded engine runs one op at a time, and names none.
        const auto later = std::ranges::upper_bound(ops, call->executeNs + block.bornNs, {}, &session::Op::startNs);
        const Id op = !block.node.empty() ? names[block.node] : later == ops.begin() ? 0 : std::prev(later)->name;
        const std::vector<Sizes> shapes = parseProfiledShapes(block.shape);
        found.tensors.push_back({block.bytes, shareOfCall(*call, block.bornNs),
                                 block.diedNs ? shareOfCall(*call, *block.diedNs) : 1, op,
                                 shapes.empty() ? "" : shapeText(shapes.front())});
    }
    return found;
}

/// Whether its output is its input's memory, or no step's own.
bool ownsNothing(const std::string& op) {
    const formats::OpKind kind = formats::opKind(op);
    return formats::isPlumbing(kind) || kind == formats::OpKind::Variable || kind == formats::OpKind::VariableRead ||
           kind == formats::OpKind::Routing || op == "Reshape" || op == "Squeeze" || op == "ExpandDims" ||
           op == "StopGradient";
}

/// The size that the products ran with, where the trace leaves their first axis open.
int64_t batchOf(const session::Session& session, const session::Run& run, Id trace, const ModelGraph& graph) {
    for (const facts::OpShapes& fact : session::factsOf<facts::OpShapes>(session, run.id)) {
        const session::OpName& name = run.opName(fact.op);
        const Node* node = name.trace == trace && !name.nodes.empty() ? graph.find(name.nodes.front()) : nullptr;
        const std::vector<Sizes> ran = node ? parseProfiledShapes(fact.shapes) : std::vector<Sizes>();
        if (!ran.empty() && !ran[0].empty() && !node->inputs.empty() && node->inputs[0].sizes.size() == ran[0].size() &&
            node->inputs[0].sizes[0] < 0)
            return ran[0][0];
    }
    return -1;
}

/// A tensor lives from the start of its op to the end of the last op that takes it, or a view of it.
Lifetimes computedFromShapes(const session::Session& session, const session::Run& run, const session::Call& call,
                             const ModelGraph& graph) {
    std::map<const Node*, session::Op> firstRuns;
    for (const session::Op& op : session.opsOfCall(run.id, call.id)) {
        for (const std::string& address : run.opName(op.name).nodes) {
            if (!ranOnGpu(run.opName(op.name)))
                firstRuns.try_emplace(graph.find(address), op);
        }
    }
    std::map<const Node*, int64_t> neededUntil;
    for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
        const auto ran = firstRuns.find(&*node);
        const bool isResult = node->function.empty() && node->def->op() == "Identity" && !neededUntil.contains(&*node);
        const int64_t passedOnNs = ran == firstRuns.end() || ownsNothing(node->def->op()) ? neededUntil[&*node] : 0;
        const int64_t untilNs =
            std::max({isResult ? call.endNs : 0, passedOnNs, ran == firstRuns.end() ? 0 : ran->second.endNs});
        for (const ModelGraph::Edge& edge : node->inputs)
            neededUntil[edge.from] = std::max(neededUntil[edge.from], untilNs);
    }

    const int64_t batch = batchOf(session, run, call.trace, graph);
    Lifetimes found;
    for (const auto& [node, op] : firstRuns) {
        if (!node || node->address != run.opName(op.name).nodes.back() || ownsNothing(node->def->op()))
            continue;
        Sizes sizes = node->output;
        if (sizes.size() > 1 && sizes[0] < 0)
            sizes[0] = batch;
        const int64_t bytes = op.bytes ? op.bytes : static_cast<int64_t>(elementsOf(sizes)) * node->elementBytes;
        if (bytes > 0)
            found.tensors.push_back({bytes, shareOfCall(call, op.startNs - call.executeNs),
                                     shareOfCall(call, std::max(op.endNs, neededUntil[node]) - call.executeNs), op.name,
                                     shapeText(sizes)});
    }
    return found;
}

} // namespace

Lifetimes lifetimesIn(const session::Session& session, const session::Run& run, const TimedCalls& timed, Id trace,
                      const ModelGraph& graph) {
    if (std::optional<Lifetimes> found = assignedByXla(session, run, trace))
        return std::move(*found);
    if (std::optional<Lifetimes> found = seenByAllocator(session, run, trace))
        return std::move(*found);
    for (const std::vector<session::Call>* calls : {&timed.warm, &timed.warmUp}) {
        if (const auto call = std::ranges::find(*calls, trace, &session::Call::trace); call != calls->end())
            return computedFromShapes(session, run, *call, graph);
    }
    return {};
}

} // namespace tfscope::analysis
