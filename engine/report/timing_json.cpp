#include "report/timing_json.h"

#include "report/json_report.h"
#include "report/memory_json.h"
#include "report/step_json.h"
#include "report/timing_tables.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tfscope::report {
namespace {

using TimingJson = nlohmann::ordered_json;

double microsecondsOf(double ns) {
    return std::round(ns) / 1000;
}

template <class Value>
TimingJson onlyIf(bool known, Value value) {
    return known ? TimingJson(std::move(value)) : TimingJson();
}

TimingJson modeJson(const analysis::ModeTimes& times) {
    const analysis::Distribution& steady = times.steady;
    const auto sampled = [&](double ns) { return onlyIf(steady.count > 0, microsecondsOf(ns)); };
    const auto timed = [&](double ns) { return onlyIf(times.timedCall != 0, microsecondsOf(ns)); };
    double warmUpNs = 0;
    for (const analysis::WarmUpCall& call : times.warmUp)
        warmUpNs += call.ns;
    return {{"calls", times.calls},
            {"samples", steady.count},
            {"min_us", sampled(steady.min)},
            {"p25_us", sampled(steady.lowerQuartile)},
            {"median_us", sampled(steady.median)},
            {"p75_us", sampled(steady.upperQuartile)},
            {"p95_us", sampled(steady.p95)},
            {"max_us", sampled(steady.max)},
            {"mean_us", sampled(steady.mean)},
            {"warm_up_calls", times.warmUp.size()},
            {"warm_up_us", microsecondsOf(warmUpNs)},
            {"compilations", times.compilations},
            {"compile_us", microsecondsOf(times.compileNs)},
            {"cpu_ops_us", timed(times.cpuOpsNs)},
            {"gpu_ops_us", onlyIf(times.gpuOpsNs > 0, microsecondsOf(times.gpuOpsNs))},
            {"between_ops_us", timed(times.betweenOpsNs)}};
}

/// With no warm call to go by, the only time that was measured is a cold one's.
TimingJson perCallJson(const analysis::ModeTimes& times) {
    if (times.samples.empty())
        return times.warmUp.empty() ? TimingJson() : TimingJson(microsecondsOf(times.warmUp.back().ns));
    return microsecondsOf(times.perCallNs);
}

std::string_view resultsName(const analysis::Contest& contest) {
    return std::array{"not_checked", "same", "differ", "random"}.at(static_cast<size_t>(contest.results));
}

TimingJson differenceJson(const session::Run& run, const analysis::Contest& contest) {
    if (!contest.firstDifference)
        return {};
    const analysis::FirstDifference& first = *contest.firstDifference;
    return {{"call", first.call},
            {"tensor", onlyIf(!first.tensor.empty(), first.tensor)},
            {"file", onlyIf(first.line > 0, run.shortPath(first.file))},
            {"line", onlyIf(first.line > 0, first.line)}};
}

TimingJson refusalJson(const session::Run& run, const analysis::XlaRefusal& refusal) {
    return {{"type", refusal.type},
            {"op", onlyIf(!refusal.op.empty(), refusal.op)},
            {"node", onlyIf(!refusal.node.empty(), refusal.node)},
            {"file", onlyIf(refusal.line > 0, run.shortPath(refusal.file))},
            {"line", onlyIf(refusal.line > 0, refusal.line)}};
}

TimingJson xlaJson(const session::Run& run, const analysis::XlaContest& xla, const analysis::ModeTimes& times) {
    TimingJson json = modeJson(times);
    json.update(TimingJson{
        {"against", modeName(xla.baseline)},
        {"verdict", verdictName(xla.verdict)},
        {"enough_samples", xla.enoughSamples},
        {"speedup", onlyIf(xla.enoughSamples, xla.speedup)},
        {"speedup_interval", onlyIf(xla.enoughSamples, std::array{xla.speedupInterval.low, xla.speedupInterval.high})},
        {"break_even_calls", onlyIf(xla.breakEvenCalls.has_value(), xla.breakEvenCalls.value_or(0))},
        {"results", resultsName(xla)},
        {"written", xla.written},
        {"refusal", xla.refusal ? refusalJson(run, *xla.refusal) : TimingJson()},
    });
    return json;
}

TimingJson comparisonJson(const session::Run& run, const analysis::FunctionComparison& function) {
    const analysis::OptimizedOps ops = function.optimized.value_or(analysis::OptimizedOps{});
    return {
        {"eager_us", perCallJson(function.eager)},
        {"graph_us", perCallJson(function.graph)},
        {"xla_us", perCallJson(function.underXla)},
        {"break_even_calls", onlyIf(function.breakEvenCalls.has_value(), function.breakEvenCalls.value_or(0))},
        {"verdict", verdictName(function.verdict)},
        {"sentence", function.sentence},
        {"enough_samples", function.enoughSamples},
        {"speedup", onlyIf(function.enoughSamples, function.speedup)},
        {"speedup_interval",
         onlyIf(function.enoughSamples, std::array{function.speedupInterval.low, function.speedupInterval.high})},
        {"results", resultsName(function)},
        {"first_difference", differenceJson(run, function)},
        {"tried", function.tried},
        {"replayed", function.replayed},
        {"graph", modeJson(function.graph)},
        {"eager", modeJson(function.eager)},
        {"xla", function.xla ? xlaJson(run, *function.xla, function.underXla) : TimingJson()},
        {"dispatch_us", microsecondsOf(function.dispatchNs)},
        {"retracing_us", microsecondsOf(function.retracingNs)},
        {"ops",
         onlyIf(
             function.optimized.has_value(),
             TimingJson{{"traced", ops.traced}, {"pruned", ops.pruned}, {"folded", ops.folded}, {"fused", ops.fused}})},
        {"notes", remarksOn(function)},
    };
}

TimingJson breakdownJson(const session::Run& run, const analysis::Breakdown& breakdown) {
    TimingJson totals = TimingJson::object();
    for (const analysis::Activity activity : analysis::allActivities)
        totals[std::string(activityName(activity))] = microsecondsOf(breakdown.total(activity));
    TimingJson entries = TimingJson::array();
    for (const analysis::BreakdownEntry& entry : breakdown.entries) {
        entries.push_back({{"activity", activityName(entry.activity)},
                           {"function", onlyIf(!entry.function.empty(), entry.function)},
                           {"file", onlyIf(entry.line > 0, run.shortPath(entry.file))},
                           {"line", onlyIf(entry.line > 0, entry.line)},
                           {"count", entry.count},
                           {"time_us", microsecondsOf(entry.ns)},
                           {"sampled", entry.sampled}});
    }
    return {{"wall_us", microsecondsOf(breakdown.wallNs)},
            {"totals_us", std::move(totals)},
            {"entries", std::move(entries)}};
}

} // namespace

TimingJson fullJsonReport(const ReportData& data) {
    TimingJson report = jsonReport(data.diagnosis);
    report["breakdown"] = breakdownJson(data.run(), data.breakdown);
    addStepsJson(data, report);
    report["memory"] = memoryJson(data);
    report["comparison_notes"] = data.comparison ? remarksOn(*data.comparison) : std::vector<std::string>{};
    for (size_t index = 0; data.comparison && index < data.diagnosis.functions.size(); ++index)
        if (const auto* function = data.comparison->find(data.diagnosis.functions[index].id))
            report["functions"][index]["comparison"] = comparisonJson(data.run(), *function);
    return report;
}

} // namespace tfscope::report
