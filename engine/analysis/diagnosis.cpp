#include "analysis/diagnosis.h"

#include "analysis/causes.h"
#include "analysis/findings/findings.h"
#include "session/facts.h"
#include "support/format.h"

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// Those that Python called, and those that XLA compiled by themselves.
std::set<Id> functionsThatRan(const session::Run& run) {
    std::set<Id> called;
    for (const session::CallTotal& total : run.callTotals) {
        if (!(total.flags & protocol::CallNested))
            called.insert(run.object(total.object).function);
    }
    for (const auto& [id, compilation] : run.compilations)
        called.insert(run.functionOf(run.trace(compilation.trace)).id);
    return called;
}

/// Sorts the objects, with their traces and calls, into listed and internal functions.
void gatherFunctions(Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    const std::set<Id> called = functionsThatRan(run);
    std::map<std::pair<Id, bool>, FunctionDiagnosis> entries;
    const auto entryOf = [&](Id objectId) -> FunctionDiagnosis& {
        const session::FunctionObject& object = run.object(objectId);
        const bool onlyTraced = run.function(object.function).library && !called.contains(object.function);
        const bool internal = !object.role.empty() || onlyTraced || !object.function;
        FunctionDiagnosis& entry = entries[{object.function, internal}];
        entry.id = object.function;
        entry.internal = internal;
        return entry;
    };

    for (const auto& [id, object] : run.objects)
        entryOf(id).objects.push_back(id);
    for (const auto& [id, trace] : run.traces) {
        FunctionDiagnosis& entry = entryOf(trace.object);
        TraceDiagnosis& row = diagnosis.traces[id];
        row.id = id;
        row.function = entry.id;
        row.durationNs = trace.durationNs();
        entry.traces.push_back(id);
        entry.earlierTraces += trace.isEarlier();
        entry.traceNs += row.durationNs;
        diagnosis.traceNs += trace.parent ? 0 : row.durationNs;
    }
    for (const session::CallTotal& total : run.callTotals) {
        if (total.flags & protocol::CallReplay)
            continue;
        FunctionDiagnosis& entry = entryOf(total.object);
        entry.calls += total.count;
        entry.callNs += total.totalNs;
        if (const auto served = diagnosis.traces.find(total.trace); served != diagnosis.traces.end()) {
            served->second.calls += run.trace(total.trace).error ? 0 : total.count;
            served->second.hits += total.flags & protocol::CallMiss ? 0 : total.count;
        }
    }
    for (auto& [key, entry] : entries) {
        const auto instances =
            std::ranges::count_if(entry.objects, [&](Id id) { return run.object(id).origin == "instance"; });
        entry.objectCount = instances ? instances : std::ssize(entry.objects);
        if (!entry.internal)
            diagnosis.functions.push_back(std::move(entry));
        else if (!entry.traces.empty())
            diagnosis.internalFunctions.push_back(std::move(entry));
    }
}

void markDeadArguments(const session::KeyNode& node, const std::string& path, const std::map<Id, int64_t>& deaths,
                       TraceDiagnosis& row) {
    const auto death = node.kind == session::KeyNode::Kind::Object ? deaths.find(node.eq) : deaths.end();
    if (death != deaths.end() && (!row.unmatchableNs || death->second < *row.unmatchableNs)) {
        row.unmatchableNs = death->second;
        row.deadArgument = path;
    }
    for (const session::KeyNode& item : node.items)
        markDeadArguments(item, path + item.step, deaths, row);
}

void markDeaths(const session::Session& session, Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    std::map<Id, std::map<Id, int64_t>> arguments; // Each process numbers its own values.
    for (const auto& death : session::factsOf<facts::ObjectDied>(session, run.id))
        arguments[death.process].emplace(death.eq, death.timeNs);
    std::map<Id, int64_t> objects;
    for (const auto& death : session::factsOf<facts::FunctionDied>(session, run.id))
        objects.emplace(death.object, death.timeNs);
    for (auto& [id, row] : diagnosis.traces) {
        const session::Trace& trace = run.trace(id);
        if (const auto death = objects.find(trace.object); death != objects.end())
            row.releasedNs = death->second;
        for (const session::KeyParameter& parameter : run.key(trace.key).parameters)
            markDeadArguments(parameter.type, parameter.name, arguments[trace.process], row);
    }
}

int64_t timeAfterImport(const session::Session& session, const session::Run& run) {
    // An interpreter with TensorFlow in it takes a second or two to exit.
    int64_t work = run.recordedNs();
    for (const facts::ScriptEnded& end : session::factsOf<facts::ScriptEnded>(session, run.id))
        work -= std::max<int64_t>(0, run.process(end.process).endNs - end.timeNs);
    for (const session::PhaseTotal& phase : run.phaseTotals)
        work -= phase.kind == protocol::PhaseKind::Import ? phase.totalNs : 0;
    return std::max<int64_t>(work, 1);
}

const FunctionDiagnosis* entryIn(const std::vector<FunctionDiagnosis>& entries, Id id) {
    const auto found = std::ranges::lower_bound(entries, id, {}, &FunctionDiagnosis::id);
    return found != entries.end() && found->id == id ? &*found : nullptr;
}

} // namespace

std::vector<FunctionDiagnosis> splitByProcess(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    std::map<Id, FunctionDiagnosis> parts;
    for (const Id id : function.traces) {
        FunctionDiagnosis& part = parts[diagnosis.run->trace(id).process];
        part.id = function.id;
        part.traces.push_back(id);
        part.earlierTraces += diagnosis.run->trace(id).isEarlier();
        part.calls += diagnosis.trace(id).calls;
    }
    if (parts.size() <= 1)
        return {function};
    std::vector<FunctionDiagnosis> found;
    found.reserve(parts.size());
    for (auto& [process, part] : parts)
        found.push_back(std::move(part));
    return found;
}

const TraceDiagnosis& Diagnosis::trace(Id id) const {
    static const TraceDiagnosis none;
    const auto found = traces.find(id);
    return found == traces.end() ? none : found->second;
}

const CompilationDiagnosis& Diagnosis::compilation(Id id) const {
    static const CompilationDiagnosis none;
    const auto found = compilations.find(id);
    return found == compilations.end() ? none : found->second;
}

const FunctionDiagnosis* Diagnosis::function(Id id) const {
    const FunctionDiagnosis* listed = entryIn(functions, id);
    return listed ? listed : entryIn(internalFunctions, id);
}

const FunctionDiagnosis* Diagnosis::functionOfTrace(Id id) const {
    for (const auto* entries : {&functions, &internalFunctions}) {
        const FunctionDiagnosis* entry = entryIn(*entries, trace(id).function);
        if (entry && std::ranges::binary_search(entry->traces, id))
            return entry;
    }
    return nullptr;
}

int64_t Diagnosis::traceCount() const {
    int64_t count = 0;
    for (const FunctionDiagnosis& entry : functions)
        count += std::ssize(entry.traces) - entry.earlierTraces;
    return count;
}

int64_t Diagnosis::callCount() const {
    int64_t count = 0;
    for (const FunctionDiagnosis& entry : functions)
        count += entry.calls;
    return count;
}

std::string Diagnosis::tally() const {
    if (!findings.empty())
        return support::countOf(std::ssize(findings), "finding");
    return notSeen.empty() ? "No findings" : "No findings in what was seen";
}

Diagnosis diagnose(const session::Session& session, Id run) {
    Diagnosis diagnosis;
    diagnosis.run = session.run(run);
    diagnosis.workNs = timeAfterImport(session, *diagnosis.run);
    gatherFunctions(diagnosis);
    for (const auto* entries : {&diagnosis.functions, &diagnosis.internalFunctions}) {
        for (const FunctionDiagnosis& entry : *entries)
            explainTraces(entry, diagnosis);
    }
    explainCompilations(diagnosis);
    markDeaths(session, diagnosis);
    diagnosis.notSeen = gatherNotSeen(session, *diagnosis.run);
    raiseFindings(session, diagnosis);
    return diagnosis;
}

} // namespace tfscope::analysis
