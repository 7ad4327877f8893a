#include "analysis/timing/result_check.h"

#include "analysis/printed_output.h"
#include "analysis/session_diff.h"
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
/// Rounding grows from step to step in training, so a last result within this is no proof of a fault.
constexpr double driftTolerance = 0.05;
constexpr int tracesSearchedForRandomOps = 64;

/// By the call's number.
using Digests = std::map<int64_t, facts::Result>;

/// How the two runs ran: "as a graph" and "eagerly".
using Manners = std::pair<std::string_view, std::string_view>;

Digests digestsOf(const session::Session& session, session::Id run, session::Id function) {
    Digests digests;
    for (facts::Result& result : session::factsOf<facts::Result>(session, run)) {
        if (result.function == function)
            digests[result.number] = std::move(result);
    }
    return digests;
}

/// How two leaves differ, or nothing.
std::string leafDifference(const facts::ResultLeaf& first, const facts::ResultLeaf& second, const Manners& how,
                           double tolerance) {
    if (first.shape != second.shape)
        return fmt::format("has shape [{}] {} and [{}] {}", fmt::join(first.shape, ","), how.first,
                           fmt::join(second.shape, ","), how.second);
    if (first.hash || second.hash)
        return first.hash == second.hash ? "" : "holds other text";
    if (first.notFinite != second.notFinite)
        return "has NaN or infinity in other places";
    const double allowed = tolerance * std::max(first.magnitude, second.magnitude) + 1e-6;
    const auto differs = [&](double facts::ResultLeaf::*field) {
        return std::abs(first.*field - second.*field) > allowed;
    };
    if (differs(&facts::ResultLeaf::sum))
        return fmt::format("{} {:.6g} {} and {:.6g} {}", first.shape.empty() ? "is" : "sums to", first.sum, how.first,
                           second.sum, how.second);
    return differs(&facts::ResultLeaf::weightedSum) || differs(&facts::ResultLeaf::magnitude)
               ? "has the same sum but other values"
               : "";
}

/// XLA has generators of its own, so there even an op that is given its seed draws other numbers.
bool drawsDifferently(std::string_view type, Mode mode) {
    return formats::opKind(type) == formats::OpKind::Random || (mode == Mode::Xla && formats::drawsFromSeed(type));
}

/// The first function with a random op in a graph: this one if it has any, or else one that was traced before
/// `untilNs`, and so may have fed it.
std::optional<session::Id> randomSource(const session::Session& session, const FunctionInRun& traced, int64_t untilNs) {
    const session::Run& run = traced.run;
    for (const bool own : {true, false}) {
        int searched = 0;
        for (const auto& [id, trace] : run.traces) {
            const session::FunctionObject& object = run.object(trace.object);
            if ((object.function == traced.function) != own || !object.role.empty() || trace.startNs > untilNs ||
                ++searched > tracesSearchedForRandomOps)
                continue;
            const auto ops = tracedOps(session, run.id, id);
            if (std::any_of(ops.begin(), ops.end(),
                            [&](const auto& op) { return drawsDifferently(op.second.type, traced.mode); }))
                return object.function;
        }
    }
    return std::nullopt;
}

/// Returns when the first call that differs ended in the first of the runs, if there is one.
std::optional<int64_t> compareDigests(const Digests& first, const Digests& second, const Manners& manners,
                                      Contest& contest) {
    const std::string modes = fmt::format("{} and {}", manners.first, manners.second);
    int64_t compared = 0;
    bool lastAgrees = false;
    bool drifted = false;
    for (const auto& [number, digest] : first) {
        const auto other = second.find(number);
        if (other == second.end())
            continue;
        const auto& leaves = digest.leaves;
        const auto& others = other->second.leaves;
        std::string difference;
        if (leaves.size() != others.size())
            difference = fmt::format("It returned {} values {} and {} {}.", leaves.size(), manners.first, others.size(),
                                     manners.second);
        for (size_t i = 0; i < leaves.size() && difference.empty(); ++i) {
            const auto& [leaf, twin] = std::tie(leaves[i], others[i]);
            if (!leaf || !twin)
                continue;
            compared = digest.last ? compared : number;
            lastAgrees = digest.last;
            drifted |= !leafDifference(*leaf, *twin, manners, resultTolerance).empty();
            if (const std::string how =
                    leafDifference(*leaf, *twin, manners, digest.last ? driftTolerance : resultTolerance);
                !how.empty())
                difference =
                    fmt::format("{} {}.", leaves.size() == 1 ? "The result" : fmt::format("Result {}", i + 1), how);
        }
        if (!difference.empty()) {
            contest.results = ResultCheck::Differ;
            contest.resultsText =
                digest.last
                    ? fmt::format("The results {} agree at first, but differ in call {}, the last.", modes, number)
                    : fmt::format("The results {} differ, from call {} on.", modes, number);
            contest.resultsDetail = difference;
            return digest.timeNs;
        }
    }
    if (drifted) {
        contest.resultsText = fmt::format("The results {} agree at first, and are up to 5% apart in the last call. "
                                          "Rounding can grow so far, but so can a fault.",
                                          modes);
    } else if (compared > 0) {
        contest.results = ResultCheck::Same;
        contest.resultsText = fmt::format("The first {}{} gave the same results {}.",
                                          compared == 1 ? "call" : fmt::format("{} calls", compared),
                                          lastAgrees ? " and the last" : "", modes);
    }
    return std::nullopt;
}

void doubtIfOutputDiffers(const session::Session& session, const FunctionInRun& traced, const FunctionInRun& other,
                          Contest& contest) {
    const session::Id first = traced.run.id;
    const session::Id second = other.run.id;
    const size_t line = firstDifferingLine(standardOutputOf(session, first, session, second),
                                           standardOutputOf(session, second, session, first));
    if (line && traced.run.complete() && other.run.complete()) {
        contest.results = ResultCheck::NotChecked;
        contest.resultsText =
            fmt::format("The script printed something else {} than {}, from line {} of its output on. "
                        "The calls whose results were compared do not show why.",
                        mannerOf(traced.mode), mannerOf(other.mode), line);
    }
}

} // namespace

void checkResults(const session::Session& session, const FunctionInRun& traced, const FunctionInRun& other,
                  Contest& contest) {
    contest.resultsText = "It returned no values that could be compared.";
    const Manners manners{mannerOf(traced.mode), mannerOf(other.mode)};
    const std::optional<int64_t> differedNs =
        compareDigests(digestsOf(session, traced.run.id, traced.function),
                       digestsOf(session, other.run.id, other.function), manners, contest);
    if (contest.results == ResultCheck::Same)
        doubtIfOutputDiffers(session, traced, other, contest);
    if (!differedNs)
        return;
    if (const auto source = randomSource(session, traced, *differedNs)) {
        contest.results = ResultCheck::Random;
        contest.resultsDetail.clear();
        contest.resultsText = fmt::format(
            "The results {} and {} cannot be compared: {} random ops, which differ between the modes even when seeded.",
            manners.first, manners.second,
            *source == traced.function ? "it uses" : traced.run.function(*source).name + " ran before it and uses");
    }
}

} // namespace tfscope::analysis
