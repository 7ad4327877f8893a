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
constexpr int64_t strictlyComparedCalls = 3;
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

/// How the results of one call differ, as a sentence, or nothing.
std::string resultDifference(const facts::Result& first, const facts::Result& second, const Manners& manners,
                             double tolerance) {
    if (first.leaves.size() != second.leaves.size())
        return fmt::format("It returned {} values {} and {} {}.", first.leaves.size(), manners.first,
                           second.leaves.size(), manners.second);
    for (size_t i = 0; i < first.leaves.size(); ++i) {
        const auto& [leaf, twin] = std::tie(first.leaves[i], second.leaves[i]);
        if (const std::string how = leaf && twin ? leafDifference(*leaf, *twin, manners, tolerance) : ""; !how.empty())
            return fmt::format("{} {}.", first.leaves.size() == 1 ? "The result" : fmt::format("Result {}", i + 1),
                               how);
    }
    return {};
}

/// The first calls and the last decide whether the runs differ, and those between say from when on.
/// Returns when the first call that differs ended in the first of the runs, if there is one.
std::optional<int64_t> compareDigests(const Digests& first, const Digests& second, const Manners& manners,
                                      Contest& contest) {
    const std::string modes = fmt::format("{} and {}", manners.first, manners.second);
    int64_t compared = 0;
    bool lastAgrees = false;
    const facts::Result* parted = nullptr;
    for (const auto& [number, digest] : first) {
        const auto other = second.find(number);
        if (other == second.end())
            continue;
        const bool isApart = !resultDifference(digest, other->second, manners, resultTolerance).empty();
        parted = parted || !isApart ? parted : &digest;
        if (isApart && (number <= strictlyComparedCalls ||
                        (digest.last && !resultDifference(digest, other->second, manners, driftTolerance).empty()))) {
            const bool isExact = parted->number == compared + 1;
            contest.results = ResultCheck::Differ;
            contest.resultsText =
                isExact ? fmt::format("The results {} differ, from call {} on.", modes, parted->number)
                        : fmt::format("The results {} agree at first, but differ in call {}, the last.", modes, number);
            contest.resultsDetail = resultDifference(*parted, second.at(parted->number), manners, resultTolerance);
            contest.firstDifference = {.call = parted->number};
            return parted->timeNs;
        }
        const auto& others = other->second.leaves;
        for (size_t i = 0; i < std::min(digest.leaves.size(), others.size()) && !parted; ++i) {
            if (digest.leaves[i] && others[i]) {
                lastAgrees = number != compared + 1 && number != compared;
                compared = lastAgrees ? compared : number;
            }
        }
    }
    if (parted) {
        contest.resultsText = fmt::format("The results {} agree at first, part from call {} on, and are at most 5% "
                                          "apart in the last call. Rounding can grow so far, but so can a fault.",
                                          modes, parted->number);
    } else if (compared > 0) {
        contest.results = ResultCheck::Same;
        contest.resultsText = fmt::format("The first {}{} gave the same results {}.",
                                          compared == 1 ? "call" : fmt::format("{} calls", compared),
                                          lastAgrees ? " and the last" : "", modes);
    }
    return std::nullopt;
}

void addParting(const session::Session& session, const FunctionInRun& traced, const FunctionInRun& other,
                const Manners& manners, FirstDifference& first, std::string& detail) {
    first.challengerFunction = traced.function;
    first.baselineFunction = other.function;
    for (const facts::Parting& fact : session::factsOf<facts::Parting>(session, other.run.id)) {
        if (fact.function != other.function || traced.mode != Mode::Graph)
            continue;
        std::tie(first.tensor, first.file, first.line) = std::tie(fact.name, fact.file, fact.line);
        detail += fmt::format(" In that call they first part at {}, where {}`{}` {}.{}",
                              traced.run.place(fact.file, fact.line), fact.parameter ? "the argument " : "", fact.name,
                              leafDifference(fact.graph, fact.eager, manners, resultTolerance),
                              fact.python ? " In the graph it is a constant, from the time of tracing." : "");
    }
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
        contest.firstDifference.reset();
        contest.resultsText = fmt::format(
            "The results {} and {} cannot be compared: {} random ops, which differ between the modes even when seeded.",
            manners.first, manners.second,
            *source == traced.function ? "it uses" : traced.run.function(*source).name + " ran before it and uses");
    } else if (contest.firstDifference) {
        addParting(session, traced, other, manners, *contest.firstDifference, contest.resultsDetail);
    }
}

std::optional<facts::Parting> findParting(const session::Session& session, session::Id graphRun, session::Id eagerRun) {
    using Binding = std::tuple<std::string, int, std::string, bool>;
    const auto valuesOf = [&](session::Id id) {
        const std::shared_ptr<const session::Run> run = session.run(id);
        std::map<Binding, std::vector<facts::NamedValue>> found;
        for (const facts::CallValues& fact : session::factsOf<facts::CallValues>(session, id)) {
            for (const facts::NamedValue& value : fact.values)
                found[{run->site(value.site).file, run->site(value.site).line, value.name, value.parameter}].push_back(
                    value);
        }
        return found;
    };
    auto inGraph = valuesOf(graphRun);
    std::optional<facts::Parting> first;
    int64_t firstOrder = std::numeric_limits<int64_t>::max();
    for (const auto& [binding, eager] : valuesOf(eagerRun)) {
        const std::vector<facts::NamedValue>& graph = inGraph[binding];
        for (size_t i = 0; graph.size() == eager.size() && i < eager.size() && eager[i].order < firstOrder; ++i) {
            const auto& [one, other] = std::tie(graph[i].leaf, eager[i].leaf);
            if (!one || !other || leafDifference(*one, *other, {}, resultTolerance).empty())
                continue;
            firstOrder = eager[i].order;
            const auto& [file, line, name, parameter] = binding;
            first = {{}, 0, name, file, line, parameter, graph[i].python, *one, *other};
        }
    }
    return first;
}

} // namespace tfscope::analysis
