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

std::map<int64_t, nlohmann::json> digestsOf(const session::Session& session, session::Id run, session::Id function) {
    std::map<int64_t, nlohmann::json> digests;
    for (const session::Observation& seen : session.observations(run, "result")) {
        const auto data = nlohmann::json::parse(seen.data);
        if (data.at("function") == function)
            digests[data.at("number")] = data.at("leaves");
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

/// The first function with a random op in a graph: this one if it has any, or else another, which may feed it.
std::optional<session::Id> randomSource(const session::Session& session, const session::Run& run,
                                        session::Id function) {
    for (const bool own : {true, false}) {
        int searched = 0;
        for (const auto& [id, trace] : run.traces) {
            const session::FunctionObject& object = run.object(trace.object);
            if ((object.function == function) != own || !object.role.empty() || ++searched > tracesSearchedForRandomOps)
                continue;
            const auto ops = tracedOps(session, run.id, id);
            if (std::any_of(ops.begin(), ops.end(), [](const auto& op) { return isRandomOp(op.second.type); }))
                return object.function;
        }
    }
    return std::nullopt;
}

void compareDigests(const std::map<int64_t, nlohmann::json>& graph, const std::map<int64_t, nlohmann::json>& eager,
                    FunctionComparison& comparison) {
    int64_t compared = 0;
    for (const auto& [number, leaves] : graph) {
        const auto other = eager.find(number);
        if (other == eager.end())
            continue;
        std::string difference;
        if (leaves.size() != other->second.size())
            difference =
                fmt::format("It returned {} values as a graph and {} eagerly.", leaves.size(), other->second.size());
        for (size_t i = 0; i < leaves.size() && difference.empty(); ++i) {
            if (leaves[i].is_null() || other->second[i].is_null())
                continue;
            compared = number;
            if (const std::string how = leafDifference(leaves[i], other->second[i]); !how.empty())
                difference =
                    fmt::format("{} {}.", leaves.size() == 1 ? "The result" : fmt::format("Result {}", i + 1), how);
        }
        if (!difference.empty()) {
            comparison.results = ResultCheck::Differ;
            comparison.resultsText = fmt::format("The two modes' results differ, from call {} on.", number);
            comparison.resultsDetail = difference;
            return;
        }
    }
    if (compared > 0) {
        comparison.results = ResultCheck::Same;
        comparison.resultsText = compared == 1
                                     ? "The first call gave the same results in both modes."
                                     : fmt::format("The first {} calls gave the same results in both modes.", compared);
    }
}

} // namespace

void checkResults(const session::Session& session, const session::Run& graphRun, const session::Run& eagerRun,
                  session::Id eagerFunction, FunctionComparison& comparison) {
    comparison.resultsText = "It returned no values that could be compared.";
    try {
        compareDigests(digestsOf(session, graphRun.id, comparison.function),
                       digestsOf(session, eagerRun.id, eagerFunction), comparison);
    } catch (const nlohmann::json::exception&) {
        comparison.resultsText = "The record of its results is damaged, so they were not compared.";
    }
    if (comparison.results != ResultCheck::Differ)
        return;
    if (const auto source = randomSource(session, graphRun, comparison.function)) {
        comparison.results = ResultCheck::Random;
        comparison.resultsDetail.clear();
        comparison.resultsText = fmt::format(
            "The results cannot be compared: {} random ops, which differ between the modes even when seeded.",
            *source == comparison.function ? "it uses" : graphRun.function(*source).name + " uses");
    }
}

} // namespace tfscope::analysis
