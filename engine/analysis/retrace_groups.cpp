#include "analysis/retrace_groups.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace tfscope::analysis {
namespace {

/// "week" for "week[3]" and "state" for "state[0][1]": the items of one sequence are one story.
std::string withoutIndices(std::string path) {
    while (path.size() > 2 && path.back() == ']' && std::isdigit(static_cast<unsigned char>(path[path.size() - 2]))) {
        const size_t open = path.rfind('[');
        if (open == std::string::npos)
            break;
        path.resize(open);
    }
    return path;
}

const std::vector<Change>& changesThatCaused(const TraceDiagnosis& trace) {
    return trace.changes.empty() ? trace.contextChanges : trace.changes;
}

/// Tells two states of an argument apart, in the respect that `cause` names.
std::string spellFor(Cause cause, const session::KeyNode& node) {
    std::string text = cause == Cause::Shape       ? describeShape(node.shape)
                       : cause == Cause::DType     ? node.dtype
                       : cause == Cause::Structure ? node.type + node.step
                                                   : fmt::format("{} {}", node.eq, node.text);
    for (const session::KeyNode& item : node.items)
        text += "(" + spellFor(cause, item) + ")";
    return text;
}

const session::KeyNode* nodeAt(const session::KeyNode& node, std::string_view path) {
    for (const session::KeyNode& item : node.items) {
        const session::KeyNode* found =
            path.starts_with(item.step) ? nodeAt(item, path.substr(item.step.size())) : nullptr;
        if (found)
            return found;
    }
    return path.empty() ? &node : nullptr;
}

/// From the keys themselves, since the traces of several objects or lines can repeat one another's.
int64_t countDistinct(const Diagnosis& diagnosis, const RetraceGroup& group) {
    std::set<std::string> seen;
    const auto add = [&](Id trace) {
        std::string text;
        for (const session::KeyParameter& parameter : diagnosis.run->key(diagnosis.run->trace(trace).key).parameters) {
            const session::KeyNode* node = group.argument.starts_with(parameter.name)
                                               ? nodeAt(parameter.type, group.argument.substr(parameter.name.size()))
                                               : nullptr;
            text += node ? spellFor(group.cause, *node) : "";
        }
        seen.insert(text.empty() ? std::to_string(trace) : text);
    };
    add(diagnosis.trace(group.traces.front()).nearest);
    std::ranges::for_each(group.traces, add);
    return std::ssize(seen);
}

void gatherValues(const Diagnosis& diagnosis, RetraceGroup& group) {
    std::set<std::string> seen;
    std::set<std::string> paths;
    for (const Id id : group.traces) {
        const std::vector<Change>& changes = changesThatCaused(diagnosis.trace(id));
        if (changes.empty())
            continue;
        for (const Change& change : changes) {
            if (withoutIndices(change.argument) == group.argument)
                paths.insert(change.argument);
        }
        if (group.values.empty() && seen.insert(changes.front().from).second)
            group.values.push_back(changes.front().from);
        if (seen.insert(changes.front().to).second)
            group.values.push_back(changes.front().to);
    }
    if (paths.size() == 1)
        group.argument = *paths.begin();
    else
        group.values.clear();
    group.distinct = countDistinct(diagnosis, group);
}

} // namespace

std::string RetraceGroup::summary(const session::Run& run) const {
    const std::string& name = run.function(function).name;
    const session::Source* source = run.source(file);
    const bool plainLine = source && source->main && source->cells.empty();
    const std::string at = !line ? "" : plainLine ? fmt::format(" at line {}", line) : " at " + run.place(file, line);
    const std::string times = traces.size() == 1 ? "once" : support::countOf(std::ssize(traces), "time");
    const auto took = [&](std::string_view noun) {
        return fmt::format("`{}` took {}{}", argument, support::countOf(distinct, noun), at);
    };
    switch (cause) {
    case Cause::PythonValue: return took("value");
    case Cause::Shape: return took("shape");
    case Cause::DType: return took("dtype");
    case Cause::Structure: return took("structure");
    case Cause::ObjectIdentity: return took("different object");
    case Cause::Kind: return fmt::format("`{}` changed its kind {}{}", argument, times, at);
    case Cause::VariableCreation: return fmt::format("`{}` created variables {}{}", name, times, at);
    case Cause::FailedBefore: return fmt::format("`{}` was tried again after failing {}{}", name, times, at);
    case Cause::Unknown: return "the profile does not tell why";
    case Cause::Context: return fmt::format("the {} changed {}{}", argument.empty() ? "context" : argument, times, at);
    default: break;
    }
    switch (rebirth) {
    case Rebirth::NewInstance:
        return fmt::format("`{}` was called on {}{}", name, support::countOf(std::ssize(traces), "new instance"), at);
    case Rebirth::Library:
        return fmt::format("{} made it anew {}{}", run.function(function).kerasStep.empty() ? "a library" : "Keras",
                           times, at);
    case Rebirth::NestedDef: return fmt::format("`{}` was defined again {}, and called{}", name, times, at);
    default: return fmt::format("`{}` was wrapped in a new `tf.function` {}, and called{}", name, times, at);
    }
}

std::vector<RetraceGroup> groupRetraces(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    return groupRetraces(diagnosis, function.id, function.traces);
}

std::vector<RetraceGroup> groupRetraces(const Diagnosis& diagnosis, Id function, const std::vector<Id>& traces) {
    const session::Run& run = *diagnosis.run;
    std::vector<RetraceGroup> groups;
    std::map<std::tuple<Cause, Rebirth, std::string, std::string, int>, size_t> positions;
    for (const Id id : traces) {
        const TraceDiagnosis& trace = diagnosis.trace(id);
        if (trace.cause == Cause::FirstCall)
            continue;
        const std::vector<Change>& changes = changesThatCaused(trace);
        const std::string argument = changes.empty() ? "" : withoutIndices(changes.front().argument);
        const session::Site& site = run.site(run.trace(id).site);
        const auto [position, added] =
            positions.try_emplace({trace.cause, trace.rebirth, argument, site.file, site.line}, groups.size());
        if (added)
            groups.push_back({function, trace.cause, trace.rebirth, argument, site.file, site.line});
        groups[position->second].traces.push_back(id);
        groups[position->second].traceNs += trace.durationNs;
    }
    for (RetraceGroup& group : groups)
        gatherValues(diagnosis, group);
    std::ranges::stable_sort(groups, std::greater(), [](const RetraceGroup& group) { return group.traces.size(); });
    return groups;
}

} // namespace tfscope::analysis
