#include "analysis/findings/rules.h"

#include "analysis/findings/graph_size.h"
#include "session/session.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

constexpr int64_t manyCalls = 50;
// Up to these sizes, a call's arithmetic takes far less time than TensorFlow's dispatch.
constexpr int64_t tinyArguments = 256;
constexpr int64_t tinyTensor = 1024;
constexpr int64_t smallWeights = 65'536;
// No dispatch takes this long, so such calls are waiting or working, whatever their tensors.
constexpr int64_t slowCallNs = 5'000'000;

struct CallsFromLine {
    Id trace = 0;
    Id site = 0;
    int64_t count = 0;
    int64_t busiest = 0;
    int64_t totalNs = 0;
    int64_t elements = 0;
    int64_t fastestNs = std::numeric_limits<int64_t>::max();
};

bool doesTinyWork(const GraphSize& size, const CallsFromLine& calls) {
    // Weights only stand for little work when a tiny input is pushed through them.
    const bool hasInput = calls.elements > 0 || size.iteratorElements > 0;
    return size.known && !size.loops && size.iteratorElements <= tinyArguments && size.largestTensor <= tinyTensor &&
           size.largestWeights <= (hasInput ? smallWeights : tinyTensor);
}

std::string overheadCure(const session::Function& function) {
    if (!function.library) {
        return fmt::format("Call `{0}` once on a batch of the values, or move the loop around it into a `tf.function` "
                           "with `tf.range`. If neither fits, `tfscope compare` tells whether `{0}` is faster "
                           "undecorated.",
                           function.name);
    }
    if (function.name.ends_with("step_on_iterator") || function.name == "one_step_on_data" ||
        function.name == "train_function")
        return "Use bigger batches, or compile the model with `steps_per_execution`, so that one call does more.";
    return "Gather the inputs and make one call on the whole batch. For single inputs, call the model itself in a "
           "`tf.function` of your own.";
}

void findCallOverhead(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    constexpr uint32_t notCached = protocol::CallMiss | protocol::CallFailed | protocol::CallNested |
                                   protocol::CallEager | protocol::CallReplay | protocol::CallSkipped |
                                   protocol::CallCompiled;
    const session::Run& run = *diagnosis.run;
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
            calls.site = total.site;
        }
        calls.count += total.count;
        calls.totalNs += total.totalNs;
        calls.fastestNs = std::min(calls.fastestNs, total.minNs);
        calls.elements = std::max(calls.elements, total.maxElements);
    }

    for (const auto& [line, calls] : lines) {
        if (calls.count < manyCalls || calls.elements > tinyArguments || calls.fastestNs > slowCallNs ||
            !doesTinyWork(measureGraph(input.session.graphDef(run.id, calls.trace)), calls))
            continue;
        Finding finding = findingAt(diagnosis, kinds::callOverhead, Severity::Slow, calls.trace, calls.site);
        const session::Function& function = run.function(finding.function);
        finding.subject = function.name;
        finding.costNs = calls.totalNs;
        finding.message = fmt::format(
            "This line made {} of `{}`{}, each on tiny tensors, so they pay for dispatch rather than arithmetic: {} "
            "each on {}.",
            support::countOf(calls.count, "cached call"), function.name, function.library ? " through a library" : "",
            support::formatDuration(static_cast<double>(calls.totalNs) / calls.count), run.label());
        if (costsLittle(diagnosis, calls.totalNs) && !function.library && calls.count < 20 * manyCalls) {
            finding.severity = Severity::Note;
            finding.message += " That is little of this run, so it is probably fine.";
        }
        finding.fix = overheadCure(function);
        findings.push_back(std::move(finding));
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
