#include "analysis/findings/call_independence.h"
#include "analysis/findings/graph_traits.h"
#include "analysis/findings/rules.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::countOf;
using support::formatDuration;

constexpr int64_t manyCalls = 50;
/// Calls that cannot be batched get a note from this many on, or from this much dispatch.
constexpr int64_t manyDependentCalls = 1000;
constexpr int64_t notableNs = 500'000'000;
constexpr int64_t dearDispatchNs = 100'000'000;
/// A `predict` in each of this many epochs or rounds is ordinary.
constexpr int64_t manyBatchPredictions = 200;
// Up to these sizes, a call's arithmetic takes far less time than TensorFlow's dispatch.
constexpr int64_t tinyArguments = 256;
constexpr int64_t tinyTensor = 1024;
constexpr int64_t smallWeights = 65'536;
// No dispatch takes this long, so such calls are waiting or working, whatever their tensors.
constexpr int64_t slowCallNs = 5'000'000;

/// The cached calls that one line made of one function.
struct CallsFromLine {
    Id trace = 0; ///< That served the most.
    Id key = 0;
    Id site = 0;
    int64_t count = 0;
    int64_t busiest = 0;
    int64_t dispatchNs = 0;
    int64_t elements = 0;
    int64_t fastestNs = std::numeric_limits<int64_t>::max();
};

std::vector<CallsFromLine> busyLines(const session::Run& run) {
    constexpr uint32_t notCached = protocol::CallMiss | protocol::CallFailed | protocol::CallNested |
                                   protocol::CallEager | protocol::CallReplay | protocol::CallSkipped |
                                   protocol::CallCompiled;
    std::map<std::tuple<Id, std::string, int>, CallsFromLine> lines;
    for (const session::CallTotal& total : run.callTotals) {
        const session::Site& site = run.site(total.site);
        const session::FunctionObject& object = run.object(total.object);
        if (total.flags & notCached || !total.trace || !site.line || !object.role.empty())
            continue;
        CallsFromLine& calls = lines[{object.function, site.file, site.line}];
        if (total.count > calls.busiest) {
            calls.busiest = total.count;
            calls.trace = total.trace;
            calls.key = total.key ? total.key : run.trace(total.trace).key;
            calls.site = total.site;
        }
        calls.count += total.count;
        calls.dispatchNs += total.totalNs - total.executeNs;
        calls.fastestNs = std::min(calls.fastestNs, total.minNs);
        calls.elements = std::max(calls.elements, total.maxElements);
    }
    std::vector<CallsFromLine> busy;
    for (const auto& [line, calls] : lines) {
        if (calls.count >= manyCalls)
            busy.push_back(calls);
    }
    return busy;
}

Finding overheadAt(const RuleInput& input, const CallsFromLine& calls, bool isProblem, int64_t costNs) {
    Finding finding = findingAt(input.diagnosis, kinds::callOverhead, isProblem ? Severity::Slow : Severity::Note,
                                calls.trace, calls.site);
    finding.subject = input.run.function(finding.function).name;
    finding.costNs = costNs;
    return finding;
}

// `predict`, which builds an input pipeline at each call

bool buildsPipelineEachTime(const session::Run& run, const CallsFromLine& calls) {
    const session::Site& site = run.site(calls.site);
    return calls.count <= std::ranges::count_if(run.objects, [&](const auto& entry) {
               const session::Site& made = run.site(entry.second.site);
               return entry.second.role == "dataset" && made.line == site.line && made.file == site.file;
           });
}

/// Whether a tensor in it is known to have more than one row.
bool holdsBatch(const session::KeyNode& node) {
    return (node.shape && !node.shape->empty() && node.shape->front() > 1) ||
           std::ranges::any_of(node.items, holdsBatch);
}

Finding predictOverhead(const RuleInput& input, const CallsFromLine& calls) {
    const session::Site& site = input.run.site(calls.site);
    const std::string& step = input.run.functionOf(input.run.trace(calls.trace)).name;
    double setUpNs = 0;
    for (const BreakdownEntry& entry : input.breakdown.entries) {
        const bool isStep = entry.function == step && entry.activity != Activity::Dispatch;
        setUpNs += entry.line == site.line && entry.file == site.file && !isStep ? entry.ns : 0;
    }
    const auto costNs = static_cast<int64_t>(setUpNs);
    const bool batched =
        std::ranges::any_of(input.run.key(calls.key).parameters, holdsBatch, &session::KeyParameter::type);
    const bool isProblem = (!batched || calls.count >= manyBatchPredictions) && !costsLittle(input.diagnosis, costNs);
    Finding finding = overheadAt(input, calls, isProblem, costNs);
    finding.message = fmt::format("This line ran {} of Keras, and `predict` built an input pipeline each time. Outside "
                                  "the model it took about {} a step on {}, by sampling.{}",
                                  countOf(calls.count, "prediction step"), formatDuration(setUpNs / calls.count),
                                  input.run.label(), isProblem ? "" : " At this rate it is probably fine.");
    finding.fix = "Call `predict_on_batch`, which builds none; or gather the inputs, and call `predict` once.";
    return finding;
}

// Dispatch

bool doesTinyWork(const GraphTraits& graph, const CallsFromLine& calls) {
    // Weights only stand for little work when a tiny input is pushed through them.
    const bool hasInput = calls.elements > 0 || graph.iteratorElements > 0;
    return graph.known && !graph.loops && graph.iteratorElements <= tinyArguments &&
           graph.largestTensor <= tinyTensor && graph.largestWeights <= (hasInput ? smallWeights : tinyTensor);
}

/// Whether the loop also calls a function that changes variables, which these calls may be meant to follow.
bool changesVariables(const RuleInput& input, const RepeatingLoop& loop) {
    return std::ranges::any_of(input.run.callTotals, [&](const session::CallTotal& total) {
        const session::Site& site = input.run.site(total.site);
        return site.file == loop.file && loop.line <= site.line && site.line <= loop.endLine &&
               !(total.flags & protocol::CallMiss) &&
               traitsOfGraph(input.session.graphDef(input.run.id, total.trace)).writesVariables;
    });
}

bool canBeBatched(const RuleInput& input, Outlines& outlines, const GraphTraits& graph, const CallsFromLine& calls) {
    if (graph.writesVariables)
        return false;
    const auto loop = loopOfIndependentCalls(input.run, outlines, calls.trace, input.run.site(calls.site));
    return loop && !(graph.readsVariables && changesVariables(input, *loop));
}

std::string overheadCure(const session::Function& function, bool batchable) {
    if (batchable && function.library)
        return "Gather the inputs, and make one call on the whole batch.";
    if (batchable)
        return fmt::format("Call `{0}` once on a batch of the values, or move the loop around it into a `tf.function` "
                           "with `tf.range`. If neither fits, `tfscope compare` tells whether `{0}` is faster "
                           "undecorated.",
                           function.name);
    if (!function.kerasStep.empty())
        return "Compile the model with `steps_per_execution=32` or so, and `fit`, `evaluate` and `predict` run that "
               "many steps in one call.";
    return fmt::format("If a loop of yours makes these calls and needs no Python between them, move it into a "
                       "`tf.function` with `tf.range`, so that one call runs many steps of `{}`.",
                       function.name);
}

std::optional<Finding> dispatchOverhead(const RuleInput& input, Outlines& outlines, const CallsFromLine& calls) {
    if (calls.elements > tinyArguments || calls.fastestNs > slowCallNs)
        return std::nullopt;
    const GraphTraits graph = traitsOfGraph(input.session.graphDef(input.run.id, calls.trace));
    if (!doesTinyWork(graph, calls))
        return std::nullopt;
    const session::Function& function = input.run.functionOf(input.run.trace(calls.trace));
    const bool batchable = canBeBatched(input, outlines, graph, calls);
    const bool weighs = !costsLittle(input.diagnosis, calls.dispatchNs);
    const bool notable = function.library ? !function.kerasStep.empty() && weighs && calls.dispatchNs >= notableNs
                                          : calls.count >= manyDependentCalls;
    if (!batchable && !notable)
        return std::nullopt;

    const bool isProblem = batchable && weighs && calls.dispatchNs >= dearDispatchNs;
    Finding finding = overheadAt(input, calls, isProblem, calls.dispatchNs);
    finding.message = fmt::format(
        "This line made {} of {}, each on tiny tensors. Dispatch took {} a call on {}.",
        countOf(calls.count, "cached call"),
        function.kerasStep.empty() ? "`" + function.name + "`" : "the " + function.kerasStep + " step of Keras",
        formatDuration(static_cast<double>(calls.dispatchNs) / calls.count), input.run.label());
    if (!isProblem)
        finding.message += batchable ? " That is little of this run, so it is probably fine."
                                     : " A call may need the one before it, so it is probably fine.";
    finding.fix = overheadCure(function, batchable);
    return finding;
}

void findCallOverhead(const RuleInput& input, std::vector<Finding>& findings) {
    Outlines outlines(input.run);
    for (const CallsFromLine& calls : busyLines(input.run)) {
        if (input.run.functionOf(input.run.trace(calls.trace)).kerasStep == "prediction" &&
            buildsPipelineEachTime(input.run, calls))
            findings.push_back(predictOverhead(input, calls));
        else if (std::optional<Finding> finding = dispatchOverhead(input, outlines, calls))
            findings.push_back(std::move(*finding));
    }
}

} // namespace

const FindingKind kinds::callOverhead{
    .name = "call_overhead",
    .title = "Call overhead",
    .rule = findCallOverhead,
    .redactedMessage = "Many calls on tiny tensors spent their time in dispatch.",
    .redactedFix = "Do more work in each call.",
};

} // namespace tfscope::analysis
