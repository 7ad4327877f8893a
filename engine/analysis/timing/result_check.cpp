#include "analysis/timing/result_check.h"

#include "analysis/timing/traced_ops.h"
#include "formats/op_traits.h"
#include "session/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

/// Of the sum of magnitudes. A graph may reorder and fuse float32 arithmetic.
constexpr double resultTolerance = 1e-3;
constexpr int tracesSearchedForRandomOps = 64;

/// By the call's number.
using Digests = std::map<int64_t, facts::Result>;

Digests digestsOf(const session::Session& session, session::Id run, session::Id function) {
    Digests digests;
    for (facts::Result& result : session::factsOf<facts::Result>(session, run)) {
        if (result.function == function)
            digests[result.number] = std::move(result);
    }
    return digests;
}

/// How two leaves differ, or nothing.
std::string leafDifference(const facts::ResultLeaf& graph, const facts::ResultLeaf& eager) {
    if (graph.shape != eager.shape)
        return fmt::format("has shape [{}] as a graph and [{}] eagerly", fmt::join(graph.shape, ","),
                           fmt::join(eager.shape, ","));
    if (graph.hash || eager.hash)
        return graph.hash == eager.hash ? "" : "holds other text";
    if (graph.notFinite != eager.notFinite)
        return "has NaN or infinity in other places";
    const double allowed = resultTolerance * std::max(graph.magnitude, eager.magnitude) + 1e-6;
    const auto differs = [&](double facts::ResultLeaf::*field) {
        return std::abs(graph.*field - eager.*field) > allowed;
    };
    if (differs(&facts::ResultLeaf::sum))
        return fmt::format("{} {:.6g} as a graph and {:.6g} eagerly", graph.shape.empty() ? "is" : "sums to", graph.sum,
                           eager.sum);
    return differs(&facts::ResultLeaf::weightedSum) || differs(&facts::ResultLeaf::magnitude)
               ? "has the same sum but other values"
               : "";
}

/// The first function with a random op in a graph: this one if it has any, or else one that was traced before
/// `untilNs`, and so may have fed it.
std::optional<session::Id> randomSource(const session::Session& session, const session::Run& run, session::Id function,
                                        int64_t untilNs) {
    for (const bool own : {true, false}) {
        int searched = 0;
        for (const auto& [id, trace] : run.traces) {
            const session::FunctionObject& object = run.object(trace.object);
            if ((object.function == function) != own || !object.role.empty() || trace.startNs > untilNs ||
                ++searched > tracesSearchedForRandomOps)
                continue;
            const auto ops = tracedOps(session, run.id, id);
            if (std::any_of(ops.begin(), ops.end(),
                            [](const auto& op) { return formats::opKind(op.second.type) == formats::OpKind::Random; }))
                return object.function;
        }
    }
    return std::nullopt;
}

/// Returns when the first call that differs ended in the graph run, if there is one.
std::optional<int64_t> compareDigests(const Digests& graph, const Digests& eager, FunctionComparison& comparison) {
    int64_t compared = 0;
    for (const auto& [number, digest] : graph) {
        const auto other = eager.find(number);
        if (other == eager.end())
            continue;
        const auto& leaves = digest.leaves;
        const auto& others = other->second.leaves;
        std::string difference;
        if (leaves.size() != others.size())
            difference = fmt::format("It returned {} values as a graph and {} eagerly.", leaves.size(), others.size());
        for (size_t i = 0; i < leaves.size() && difference.empty(); ++i) {
            const auto& [leaf, twin] = std::tie(leaves[i], others[i]);
            if (!leaf || !twin)
                continue;
            compared = number;
            if (const std::string how = leafDifference(*leaf, *twin); !how.empty())
                difference =
                    fmt::format("{} {}.", leaves.size() == 1 ? "The result" : fmt::format("Result {}", i + 1), how);
        }
        if (!difference.empty()) {
            comparison.results = ResultCheck::Differ;
            comparison.resultsText = fmt::format("The two modes' results differ, from call {} on.", number);
            comparison.resultsDetail = difference;
            return digest.timeNs;
        }
    }
    if (compared > 0) {
        comparison.results = ResultCheck::Same;
        comparison.resultsText = compared == 1
                                     ? "The first call gave the same results in both modes."
                                     : fmt::format("The first {} calls gave the same results in both modes.", compared);
    }
    return std::nullopt;
}

} // namespace

void checkResults(const session::Session& session, const session::Run& graphRun, const session::Run& eagerRun,
                  session::Id eagerFunction, FunctionComparison& comparison) {
    comparison.resultsText = "It returned no values that could be compared.";
    const std::optional<int64_t> differedNs =
        compareDigests(digestsOf(session, graphRun.id, comparison.function),
                       digestsOf(session, eagerRun.id, eagerFunction), comparison);
    if (!differedNs)
        return;
    if (const auto source = randomSource(session, graphRun, comparison.function, *differedNs)) {
        comparison.results = ResultCheck::Random;
        comparison.resultsDetail.clear();
        comparison.resultsText = fmt::format(
            "The results cannot be compared: {} random ops, which differ between the modes even when seeded.",
            *source == comparison.function ? "it uses" : graphRun.function(*source).name + " ran before it and uses");
    }
}

} // namespace tfscope::analysis
