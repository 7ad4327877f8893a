#include "analysis/findings/retrace_needs.h"
#include "analysis/findings/retracing_advice.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::countOf;

constexpr int64_t severalRetraces = 4;
constexpr int64_t manyRetraces = 11;
/// What fewer retraces than `manyRetraces` must cost. A handful of shapes or values is often a deliberate sweep, but a
/// function is never made again on purpose.
constexpr int64_t dearVariantsNs = 500'000'000;
constexpr int64_t dearRebirthsNs = 100'000'000;

/// The retraces of one function that the program might do without.
struct Waste {
    std::shared_ptr<const FunctionDiagnosis> function; ///< In one process.
    int64_t processes = 1;                             ///< That have this fault.
    std::vector<Id> traces;
    int64_t avoidable = 0; ///< The rest of `traces` are doubtful.
    int64_t costNs = 0;
    std::vector<RetraceGroup> groups;
};

/// By trace: its tracing, and what its first run took beyond the later ones, to optimise and compile the graph.
std::map<Id, int64_t> costsOfTraces(const RuleInput& input) {
    std::map<Id, int64_t> preparing;
    for (const session::PhaseTotal& total : input.run.phaseTotals) {
        if (total.kind == protocol::PhaseKind::Optimize || total.kind == protocol::PhaseKind::Compile)
            preparing[total.trace] += total.totalNs;
    }
    std::map<Id, session::CallTotal> first;
    std::map<Id, session::CallTotal> later;
    for (const session::CallTotal& total : input.run.callTotals) {
        if (total.flags & (protocol::CallNested | protocol::CallFailed | protocol::CallReplay))
            continue;
        session::CallTotal& sum = (total.flags & protocol::CallMiss ? first : later)[total.trace];
        sum.count += total.count;
        sum.executeNs += total.executeNs;
    }
    std::map<Id, int64_t> costs;
    for (const auto& [id, row] : input.diagnosis.traces) {
        const session::CallTotal& steady = later[id];
        const int64_t excessNs = steady.count ? first[id].executeNs - steady.executeNs / steady.count : 0;
        costs[id] = row.durationNs + std::max(preparing[id], excessNs);
    }
    return costs;
}

std::vector<Waste> gatherWaste(const RuleInput& input) {
    const std::map<Id, TraceNeed> needs = judgeNeeds(input, severalRetraces + 1);
    std::map<Id, int64_t> costs = needs.empty() ? std::map<Id, int64_t>() : costsOfTraces(input);
    for (auto at = needs.rbegin(); at != needs.rend(); ++at)
        costs[at->second.follows] += costs[at->first];

    std::map<std::pair<Id, Id>, Waste> byFunction;
    for (const auto& [id, judged] : needs) {
        if (judged.need == Need::Needed)
            continue;
        Waste& waste = byFunction[{input.diagnosis.trace(id).function, input.run.trace(id).process}];
        if (!waste.function) {
            for (FunctionDiagnosis& part : splitByProcess(input.diagnosis, *input.diagnosis.functionOfTrace(id))) {
                if (std::ranges::binary_search(part.traces, id))
                    waste.function = std::make_shared<const FunctionDiagnosis>(std::move(part));
            }
        }
        waste.traces.push_back(id);
        waste.avoidable += judged.need == Need::Avoidable;
        waste.costNs += costs[id];
    }
    std::vector<Waste> found;
    for (auto& [key, waste] : byFunction) {
        const Id function = key.first;
        // A handful of Keras's compiles or of a library's jobs is not worth even a note.
        const bool isOrdinary = input.run.function(function).library && waste.avoidable < severalRetraces;
        if (std::ssize(waste.traces) >= (isOrdinary ? manyRetraces : severalRetraces)) {
            waste.groups = groupRetraces(input.diagnosis, function, waste.traces);
            found.push_back(std::move(waste));
        }
    }
    std::ranges::stable_sort(found, std::greater(), &Waste::costNs);
    return found;
}

/// Whether the cache stopped growing well before the calls ended, or each new function was traced once and then used.
bool hasLevelledOff(const session::Run& run, const Waste& waste) {
    const FunctionDiagnosis& function = *waste.function;
    const auto traces = std::ssize(function.traces);
    if (waste.groups.front().cause == Cause::NewFunction)
        return waste.avoidable < severalRetraces && function.calls >= 3 * traces;
    const auto lastTraceNs = static_cast<double>(run.trace(waste.traces.back()).startNs);
    double callsAfter = 0;
    for (const session::CallTotal& total : run.callTotals) {
        if (std::ranges::binary_search(function.traces, total.trace) && !(total.flags & protocol::CallMiss)) {
            const double span = std::max<double>(total.lastNs - total.firstNs, 1);
            callsAfter += total.count * std::clamp((total.lastNs - lastTraceNs) / span, 0.0, 1.0);
        }
    }
    return callsAfter >= std::max<double>(2 * traces, function.calls / 3.0);
}

/// Why the waste is no problem. Empty if it is one.
std::string_view excuseFor(const Diagnosis& diagnosis, const Waste& waste) {
    const bool many = std::ssize(waste.traces) >= manyRetraces;
    if (!many && waste.avoidable < severalRetraces)
        return "So few may each need a graph of their own";
    if (hasLevelledOff(*diagnosis.run, waste)) {
        const bool dear = many && waste.costNs >= dearVariantsNs && !costsLittle(diagnosis, waste.costNs);
        return dear ? "" : "That has levelled off";
    }
    const int64_t dearNs = waste.groups.front().cause == Cause::NewFunction ? dearRebirthsNs : dearVariantsNs;
    const bool matters = many ? !isLostInLongRun(diagnosis, waste.costNs)
                              : waste.costNs >= dearNs && waste.costNs * 20 >= diagnosis.workNs;
    return matters || diagnosis.run->ending == session::Ending::MaxCalls ? "" : "That cost little";
}

/// A sentence on the arguments that changed in the same way in all of the group's traces, and so need its cure too.
std::string companionsOf(const Diagnosis& diagnosis, const RetraceGroup& group) {
    constexpr size_t mostNamed = 3;
    std::map<std::string, size_t> changes;
    for (const Id trace : group.traces) {
        for (const Change& change : diagnosis.trace(trace).changes)
            changes[change.argument] +=
                change.cause == group.cause && !change.argument.starts_with(group.argument + "[");
    }
    std::vector<std::string> names;
    for (const auto& [argument, count] : changes) {
        if (argument != group.argument && count == group.traces.size() && names.size() < mostNamed)
            names.push_back("`" + argument + "`");
    }
    return names.empty() ? "" : fmt::format(" The same goes for {}.", fmt::join(names, ", "));
}

Finding describeWaste(const RuleInput& input, const Waste& waste) {
    const Diagnosis& diagnosis = input.diagnosis;
    constexpr size_t relatedShown = 5;
    const session::Run& run = *diagnosis.run;
    const RetraceGroup& group = waste.groups.front();
    const session::Trace& trace = run.trace(group.traces.front());
    const session::Function& function = run.function(group.function);
    const std::string_view excuse = excuseFor(diagnosis, waste);

    Finding finding =
        findingAt(diagnosis, kinds::retracing, excuse.empty() ? Severity::Slow : Severity::Note, trace.id, trace.site);
    finding.subject = group.argument;
    finding.costNs = waste.costNs;
    finding.message = fmt::format("{} was traced {} in {}: {}",
                                  function.kerasStep.empty() ? "`" + function.name + "`"
                                                             : "The " + function.kerasStep + " step of Keras",
                                  countOf(std::ssize(waste.function->traces) - waste.function->earlierTraces, "time"),
                                  countOf(waste.function->calls, "call"), group.summary(run));
    for (size_t index = 1; index < waste.groups.size(); ++index) {
        const RetraceGroup& other = waste.groups[index];
        if (index == 1 && other.line == group.line && other.file == group.file)
            finding.message += ", and " + other.summary(run);
        else if (other.line && finding.related.size() < relatedShown)
            finding.related.push_back({other.file, other.line, "Also, " + other.summary(run) + "."});
    }
    finding.message += excuse.empty() ? "." : fmt::format(". {}, so it is probably fine.", excuse);
    if (waste.processes > 1)
        finding.message += fmt::format(" That is in one process, and {} have this fault.", waste.processes);
    finding.fix = retracingCure(input.session, diagnosis, group);
    if (finding.fix.find("`" + group.argument + "`") != std::string::npos)
        finding.fix += companionsOf(diagnosis, group);
    const session::Site& made = run.site(run.object(trace.object).site);
    if (group.cause == Cause::NewFunction && made.line && (made.line != finding.line || made.file != finding.file))
        finding.related.push_back({made.file, made.line, "The new `tf.function` is made here."});
    return finding;
}

/// Functions that are made again together, by one line or with one model, share their cure.
bool isSameFault(const session::Run& run, const Waste& first, const Waste& second) {
    const RetraceGroup& one = first.groups.front();
    const RetraceGroup& other = second.groups.front();
    if (one.function == other.function)
        return true;
    if (one.cause != Cause::NewFunction || other.cause != Cause::NewFunction || one.rebirth != other.rebirth)
        return false;
    const bool bothKeras =
        !run.function(one.function).kerasStep.empty() && !run.function(other.function).kerasStep.empty();
    const bool takeTurns = one.traces.front() < other.traces.back() && other.traces.front() < one.traces.back();
    return (one.file == other.file && one.line == other.line) || (bothKeras && takeTurns);
}

void findRetracing(const RuleInput& input, std::vector<Finding>& findings) {
    std::vector<Waste> faults;
    for (Waste& waste : gatherWaste(input)) {
        const auto same =
            std::ranges::find_if(faults, [&](const Waste& fault) { return isSameFault(input.run, fault, waste); });
        if (same == faults.end()) {
            faults.push_back(std::move(waste));
        } else {
            same->costNs += waste.costNs;
            same->processes += same->function->id == waste.function->id;
        }
    }
    for (const Waste& fault : faults)
        findings.push_back(describeWaste(input, fault));
}

} // namespace

const FindingKind kinds::retracing{
    .name = "retracing",
    .title = "Retracing",
    .rule = findRetracing,
    .redactedMessage = "The function was traced again and again.",
    .redactedFix = "Pass changing values as tensors, give it an `input_signature`, and create it only once.",
};

} // namespace tfscope::analysis
