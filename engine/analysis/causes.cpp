#include "analysis/causes.h"

#include "analysis/key_history.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

Rebirth rebirthOf(const session::Run& run, const session::FunctionObject& object) {
    if (object.origin == "instance")
        return Rebirth::NewInstance;
    const session::Function& function = run.function(object.function);
    if (object.origin == "library" || function.library)
        return Rebirth::Library;
    // A decorator runs on the first line of the code that it decorates; any other line wraps code that exists.
    const session::Site& made = run.site(object.site);
    const bool decorated = made.file == function.file && made.line == function.line;
    const bool nested = function.qualifiedName.ends_with("<locals>." + function.name);
    return function.name != "<lambda>" && (decorated || nested) ? Rebirth::NestedDef : Rebirth::WrappedAgain;
}

void compareWithNearest(const session::Run& run, const session::Trace& trace, TraceDiagnosis& result) {
    const session::Trace& nearest = run.trace(result.nearest);
    const session::Key& wanted = run.key(trace.key);
    const session::Key& cached = run.key(nearest.tracedKey ? nearest.tracedKey : nearest.key);
    result.changes = argumentChanges(cached, wanted);
    result.contextChanges = contextChanges(cached, wanted);
    if (result.changes.empty() && result.contextChanges.empty() && !nearest.error) {
        // The cached key is wide enough, so this is a request for a narrower one.
        result.changes = argumentChanges(wanted, cached);
        for (Change& change : result.changes) {
            std::swap(change.from, change.to);
            std::swap(change.before, change.after);
        }
    }
    if (!result.changes.empty())
        result.cause = result.changes.front().cause;
    else if (result.contextChanges.empty() && nearest.error)
        result.cause = Cause::FailedBefore;
    else if (result.contextChanges.empty() && nearest.createdVariables > 0)
        result.cause = Cause::VariableCreation;
    else
        result.cause = Cause::Context;
}

std::string changeSentence(const Change& change) {
    const auto sentence = [&](std::string_view verb) {
        return fmt::format("`{}` {} from {} to {}", change.argument, verb, change.from, change.to);
    };
    switch (change.cause) {
    case Cause::Shape: return sentence("changed shape");
    case Cause::DType: return sentence("changed dtype");
    case Cause::Context: return fmt::format("its {} changed from {} to {}", change.argument, change.from, change.to);
    default: return sentence("changed");
    }
}

std::string changesSentence(const std::vector<Change>& changes) {
    constexpr size_t shown = 3;
    std::string text;
    for (size_t index = 0; index < std::min(changes.size(), shown); ++index)
        text += (index ? "; " : "") + changeSentence(changes[index]);
    return changes.size() > shown ? fmt::format("{}; and {} more", text, changes.size() - shown) : text;
}

std::string_view ruleBehind(Cause cause) {
    switch (cause) {
    case Cause::PythonValue: return "A Python value is part of the cache key, so each new one gets its own graph.";
    case Cause::Shape: return "Each new shape gets its own graph, unless the key leaves that dimension open.";
    case Cause::DType: return "Each dtype needs its own graph.";
    case Cause::Kind: return "A Python value, a tensor and a variable never share a graph.";
    case Cause::Structure: return "A container's type, length and keys are part of the cache key.";
    default: return "An object matches only itself or an equal one that is still alive, whatever tensors it holds.";
    }
}

std::string rebirthSentence(const session::Run& run, const session::Trace& trace, Rebirth rebirth) {
    const std::string& name = run.functionOf(trace).name;
    const session::Site& made = run.site(run.object(trace.object).site);
    const std::string at = made.line ? " at " + run.place(made.file, made.line) : "";
    switch (rebirth) {
    case Rebirth::NewInstance:
        return fmt::format("`{}` was called on a new instance, and each instance has its own cache.", name);
    case Rebirth::Library:
        return fmt::format("A library made a new `tf.function` of `{}`{}, with an empty cache.", name, at);
    case Rebirth::NestedDef:
        return fmt::format("`{}` was defined again{}, which made a new `tf.function` with an empty cache.", name, at);
    default: return fmt::format("`{}` was wrapped in a new `tf.function`{}, with an empty cache.", name, at);
    }
}

} // namespace

void explainTraces(const FunctionDiagnosis& function, Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    std::map<Id, KeyHistory> histories;
    std::map<Id, Id> latestOfProcess;
    int number = 0;
    for (const Id id : function.traces) {
        const session::Trace& trace = run.trace(id);
        TraceDiagnosis& result = diagnosis.traces[id];
        Id& previous = latestOfProcess[trace.process];
        KeyHistory& history = histories[trace.object + (trace.process << 44)]; // A fork has a copy of the cache.
        result.number = ++number;
        result.nearest = history.nearest(run.key(trace.key));
        if (!previous || trace.isEarlier()) {
            result.nearest = 0;
            result.cause = Cause::FirstCall;
        } else if (run.imported()) {
            result.cause = Cause::Unknown;
        } else if (trace.reason == "variable_creation") {
            result.cause = Cause::VariableCreation;
        } else if (result.nearest) {
            compareWithNearest(run, trace, result);
        } else {
            result.cause = Cause::NewFunction;
            result.rebirth = rebirthOf(run, run.object(trace.object));
            result.nearest = previous;
        }
        history.add(id, run.key(trace.tracedKey ? trace.tracedKey : trace.key));
        previous = id;
    }
}

std::string Diagnosis::headline(Id id) const {
    const TraceDiagnosis& row = trace(id);
    const std::vector<Change>& changes = row.changes.empty() ? row.contextChanges : row.changes;
    if (changes.size() > 1)
        return fmt::format("{}, and {} more", describeChange(changes.front()), changes.size() - 1);
    if (!changes.empty())
        return describeChange(changes.front());
    switch (row.rebirth) {
    case Rebirth::NestedDef: return "defined again";
    case Rebirth::WrappedAgain: return "wrapped again";
    case Rebirth::NewInstance: return "a new instance";
    case Rebirth::Library: return "made anew by a library";
    case Rebirth::None: break;
    }
    switch (row.cause) {
    case Cause::VariableCreation: return "after creating variables";
    case Cause::FailedBefore: return "failed before";
    case Cause::Unknown: return "not in the profile";
    case Cause::Context: return "same arguments, not yet cached";
    default: return run->trace(id).isEarlier() ? "before the recording" : "first call";
    }
}

std::string Diagnosis::explanation(Id id) const {
    const TraceDiagnosis& row = trace(id);
    const int other = trace(row.nearest).number;
    switch (row.cause) {
    case Cause::FirstCall:
        if (run->trace(id).isEarlier())
            return "This was traced before the recording began.";
        return fmt::format("The first trace of `{}`{}.", run->function(row.function).title(),
                           run->processes.size() > 1 ? " in its process" : "");
    case Cause::NewFunction: return rebirthSentence(*run, run->trace(id), row.rebirth);
    case Cause::Unknown: return "A profile holds no arguments, so it does not tell why this trace was needed.";
    case Cause::VariableCreation:
        return fmt::format("Trace #{} created variables, so the body is traced once more, without creating them.",
                           other);
    case Cause::FailedBefore:
        return fmt::format("Trace #{} had the same arguments but raised {}, so nothing was cached.", other,
                           run->trace(row.nearest).error.value_or(session::ScriptError{}).type);
    case Cause::Context:
        if (row.contextChanges.empty()) {
            return fmt::format("Trace #{} had the same arguments, but its graph was not in the cache for this call: it "
                               "was still being traced, or an argument does not equal itself.",
                               other);
        }
        return fmt::format("The arguments are those of trace #{}, but {}.", other, changesSentence(row.contextChanges));
    default:
        return fmt::format("Against trace #{}, {}. {}", other, changesSentence(row.changes), ruleBehind(row.cause));
    }
}

} // namespace tfscope::analysis
