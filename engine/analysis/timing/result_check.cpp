#include "analysis/timing/result_check.h"

#include "analysis/timing/traced_ops.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

/// Of the sum of magnitudes. A graph may reorder and fuse float32 arithmetic.
constexpr double resultTolerance = 1e-3;
constexpr int tracesSearchedForRandomOps = 64;

struct Digest {
    int64_t timeNs = 0;
    nlohmann::json leaves;
};

/// By the call's number.
using Digests = std::map<int64_t, Digest>;

Digests digestsOf(const session::Session& session, session::Id run, session::Id function) {
    Digests digests;
    for (const session::Observation& seen : session.observations(run, "result")) {
        const auto data = nlohmann::json::parse(seen.data);
        if (data.at("function") == function)
            digests[data.at("number")] = {seen.timeNs, data.at("leaves")};
    }
    return digests;
}

/// How two leaves differ, or nothing.
std::string leafDifference(const nlohmann::json& graph, const nlohmann::json& eager) {
    if (graph.at("shape") != eager.at("shape"))
        return fmt::format("has shape {} as a graph and {} eagerly", graph.at("shape").dump(),
                           eager.at("shape").dump());
    if (graph.contains("hash") || eager.contains("hash"))
        return graph.value("hash", "") == eager.value("hash", "") ? "" : "holds other text";
    if (graph.at("not_finite") != eager.at("not_finite"))
        return "has NaN or infinity in other places";
    const double allowed =
        resultTolerance * std::max(graph.at("magnitude").get<double>(), eager.at("magnitude").get<double>()) + 1e-6;
    const auto differs = [&](const char* field) {
        return std::abs(graph.at(field).get<double>() - eager.at(field).get<double>()) > allowed;
    };
    if (differs("sum"))
        return fmt::format("{} {:.6g} as a graph and {:.6g} eagerly", graph.at("shape").empty() ? "is" : "sums to",
                           graph.at("sum").get<double>(), eager.at("sum").get<double>());
    return differs("weighted_sum") || differs("magnitude") ? "has the same sum but other values" : "";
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
            if (std::any_of(ops.begin(), ops.end(), [](const auto& op) { return isRandomOp(op.second.type); }))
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
        const nlohmann::json& leaves = digest.leaves;
        const nlohmann::json& others = other->second.leaves;
        std::string difference;
        if (leaves.size() != others.size())
            difference = fmt::format("It returned {} values as a graph and {} eagerly.", leaves.size(), others.size());
        for (size_t i = 0; i < leaves.size() && difference.empty(); ++i) {
            if (leaves[i].is_null() || others[i].is_null())
                continue;
            compared = number;
            if (const std::string how = leafDifference(leaves[i], others[i]); !how.empty())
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
    std::optional<int64_t> differedNs;
    try {
        differedNs = compareDigests(digestsOf(session, graphRun.id, comparison.function),
                                    digestsOf(session, eagerRun.id, eagerFunction), comparison);
    } catch (const nlohmann::json::exception&) {
        comparison.resultsText = "The record of its results is damaged, so they were not compared.";
    }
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
