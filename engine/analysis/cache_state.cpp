#include "analysis/cache_state.h"

#include "analysis/xla/recompile_groups.h"
#include "session/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

using session::Key;
using session::KeyNode;

struct MatrixColumn {
    std::string path;
    bool isContext = false;
    bool isXlaInput = false; ///< Captured or computed, so a trace's key lacks it.
};

bool isWithin(const std::string& path, const std::string& outer) {
    return path.starts_with(outer) &&
           (path.size() == outer.size() || path[outer.size()] == '[' || path[outer.size()] == '.');
}

/// A small container with the same items in every key gets a column for each.
void addColumns(const std::string& path, const std::vector<const KeyNode*>& nodes, size_t room,
                std::vector<MatrixColumn>& columns) {
    const KeyNode& first = *nodes.front();
    const bool splits = !first.items.empty() && !first.length && first.items.size() <= room &&
                        std::ranges::all_of(nodes, [&](const KeyNode* node) {
                            return node->kind == first.kind && node->eq == first.eq &&
                                   std::ranges::equal(node->items, first.items, {}, &KeyNode::step, &KeyNode::step);
                        });
    if (!splits)
        columns.push_back({path});
    for (size_t index = 0; splits && index < first.items.size(); ++index) {
        std::vector<const KeyNode*> items;
        items.reserve(nodes.size());
        for (const KeyNode* node : nodes)
            items.push_back(&node->items[index]);
        addColumns(path + first.items[index].step, items, room / first.items.size(), columns);
    }
}

std::vector<MatrixColumn> matrixColumns(const std::vector<const Key*>& keys) {
    constexpr size_t columnsPerArgument = 8;
    constexpr size_t mostArguments = 64;
    std::vector<std::string> names;
    std::map<std::string, std::vector<const KeyNode*>> nodes;
    std::set<std::string> contexts;
    for (const Key* key : keys) {
        for (const session::KeyParameter& parameter : key->parameters) {
            if (nodes[parameter.name].empty() && names.size() < mostArguments)
                names.push_back(parameter.name);
            nodes[parameter.name].push_back(&parameter.type);
        }
        for (const auto& [name, value] : key->context)
            contexts.insert(name);
    }
    std::vector<MatrixColumn> columns;
    for (const std::string& name : names)
        addColumns(name, nodes[name], columnsPerArgument, columns);
    for (const std::string& name : contexts)
        columns.push_back({name, true});
    return columns;
}

const KeyNode* nodeAtPath(const KeyNode& node, const std::string& here, const std::string& path) {
    if (here == path)
        return &node;
    for (size_t index = 0; isWithin(path, here) && index < node.items.size(); ++index) {
        if (const KeyNode* found = nodeAtPath(node.items[index], here + node.items[index].step, path))
            return found;
    }
    return nullptr;
}

const KeyNode* nodeAtPath(const Key& key, const std::string& path) {
    for (const session::KeyParameter& parameter : key.parameters) {
        if (const KeyNode* found = nodeAtPath(parameter.type, parameter.name, path))
            return found;
    }
    return nullptr;
}

CacheCell matrixCell(const Key& key, const MatrixColumn& column, const std::vector<Change>& changes) {
    if (column.isXlaInput)
        return {};
    const auto change = std::ranges::find_if(changes, [&](const Change& each) {
        return (each.cause == Cause::Context) == column.isContext &&
               (isWithin(each.argument, column.path) || isWithin(column.path, each.argument));
    });
    CacheCell cell{"absent", change != changes.end()};
    if (column.isContext) {
        cell.text = key.context.contains(column.path) ? key.context.at(column.path) : "default";
    } else if (const KeyNode* node = nodeAtPath(key, column.path)) {
        cell.text = describeNode(*node);
        const KeyNode* part =
            cell.differs && change->argument.size() > column.path.size() ? nodeAtPath(key, change->argument) : nullptr;
        if (part)
            cell.text += fmt::format(", {} is {}", change->argument.substr(column.path.size()), describeNode(*part));
    }
    return cell;
}

void addXlaColumns(const std::vector<std::string>& changing, std::vector<MatrixColumn>& columns) {
    const size_t most = columns.size() + 4;
    for (const std::string& name : changing) {
        const auto holds = [&](const MatrixColumn& column) { return isWithin(name, column.path); };
        if (columns.size() < most && std::ranges::none_of(columns, holds))
            columns.push_back({.path = name, .isXlaInput = true});
    }
}

/// Of the inputs in the column, the one that changed now, else one that ever does, else the first.
CacheCell compiledCell(const Key& key, const MatrixColumn& column, const std::vector<CompileChange>& changes,
                       const std::vector<std::string>& changing) {
    CacheCell cell;
    int best = 0;
    for (const auto& [name, passing, input] : key.parameters) {
        if (column.isContext || !isWithin(name, column.path))
            continue;
        const bool differs = std::ranges::count(changes, name, &CompileChange::argument) > 0;
        if (const int rank = differs ? 3 : std::ranges::count(changing, name) ? 2 : 1; rank > best) {
            best = rank;
            const std::string text =
                input.kind == KeyNode::Kind::Literal ? "constant " + input.text : describeNode(input);
            cell = {name == column.path ? text : fmt::format("{} is {}", name.substr(column.path.size()), text),
                    differs};
        }
    }
    return cell;
}

CompiledEntry compiledEntry(const Diagnosis& diagnosis, Id id, const std::vector<MatrixColumn>& columns,
                            const std::vector<std::string>& changing, const std::optional<session::Call>& call) {
    const session::Compilation& compilation = diagnosis.run->compilation(id);
    const CompilationDiagnosis& row = diagnosis.compilation(id);
    CompiledEntry entry{.compilation = id, .served = call && call->id == compilation.call};
    for (const MatrixColumn& column : columns)
        entry.cells.push_back(compiledCell(diagnosis.run->key(compilation.key), column, row.changes, changing));
    entry.remark = entry.served ? "Compiled for this call" : titleOf(row.cause);
    if (const std::string part = partOf(compilation); !part.empty())
        entry.remark += fmt::format(" ({})", part);
    return entry;
}

/// The functions whose calls ran this one's programs.
std::set<Id> functionsThatRun(const session::Run& run, const FunctionDiagnosis& function) {
    std::set<Id> callers;
    for (const Id id : function.compilations) {
        if (const session::Compilation& compilation = run.compilation(id);
            compilation.caller && compilation.kind != "gradient")
            callers.insert(run.functionOf(run.trace(compilation.caller)).id);
    }
    return callers.empty() ? std::set{function.id} : callers;
}

EntryState stateAt(const session::Trace& trace, const TraceDiagnosis& row, bool isReplaced, int64_t momentNs) {
    if (!trace.finished || trace.endNs > momentNs)
        return EntryState::Tracing;
    if (trace.error)
        return EntryState::Failed;
    if (row.releasedNs && *row.releasedNs <= momentNs)
        return EntryState::Released;
    if (row.unmatchableNs && *row.unmatchableNs <= momentNs)
        return EntryState::Unmatchable;
    return isReplaced ? EntryState::Replaced : EntryState::Live;
}

std::string stateRemark(EntryState state, const session::Trace& trace, const TraceDiagnosis& row) {
    switch (state) {
    case EntryState::Tracing: return "Still being traced";
    case EntryState::Failed: return fmt::format("Raised {}, so it was never cached", trace.error->type);
    case EntryState::Replaced: return "Created the variables; the next trace serves";
    case EntryState::Unmatchable: return fmt::format("Can never match again: its {} has died", row.deadArgument);
    case EntryState::Released: return "Freed with its tf.function";
    case EntryState::Live: break;
    }
    return {};
}

std::string whyNotServed(const session::Trace& trace, const session::Call& call, const std::vector<Change>& changes) {
    if (trace.object != call.object)
        return "Belongs to another tf.function object";
    if (call.flags & protocol::CallDirect)
        return "The call named a concrete function, with no lookup";
    if (changes.empty())
        return call.trace ? "Fits too, but a more specific entry won" : "The call failed before any lookup";
    const Change& change = changes.front();
    return fmt::format("{} is {} here, but {} in the call{}", change.argument, change.from, change.to,
                       changes.size() > 1 ? fmt::format(", and {} more", changes.size() - 1) : "");
}

std::map<Id, int64_t> hitsUntil(const session::Session& session, const session::Run& run, int64_t momentNs) {
    std::map<Id, int64_t> hits;
    const auto count = [&](const session::Call& call) {
        if (!(call.flags & (protocol::CallMiss | protocol::CallReplay)))
            hits[call.trace] += call.count;
        return true;
    };
    session.forEachCall(run.id, count, {.endNs = momentNs});
    return hits;
}

const Key& cachedKeyOf(const session::Run& run, Id trace) {
    return run.key(run.trace(trace).tracedKey ? run.trace(trace).tracedKey : run.trace(trace).key);
}

} // namespace

CacheState cacheState(const session::Session& session, const Diagnosis& diagnosis, const FunctionDiagnosis& function,
                      std::optional<int64_t> momentNs, const std::optional<session::Call>& call) {
    const session::Run& run = *diagnosis.run;
    if (call)
        momentNs = call->endNs;
    const int64_t untilNs = momentNs.value_or(std::numeric_limits<int64_t>::max());
    std::map<Id, int64_t> hits = momentNs ? hitsUntil(session, run, untilNs) : std::map<Id, int64_t>();
    const Key* asked = !call         ? nullptr
                       : call->key   ? &run.key(call->key)
                       : call->trace ? &cachedKeyOf(run, call->trace)
                                     : nullptr;

    std::vector<const Key*> keys;
    std::set<Id> replaced;
    for (const Id id : function.traces) {
        keys.push_back(&cachedKeyOf(run, id));
        if (diagnosis.trace(id).cause == Cause::VariableCreation && !run.trace(id).error)
            replaced.insert(diagnosis.trace(id).nearest);
    }
    std::vector<MatrixColumn> columns = matrixColumns(keys);
    const std::vector<std::string> changing = changingInputs(diagnosis, function);
    addXlaColumns(changing, columns);
    CacheState state;
    for (const MatrixColumn& column : columns) {
        state.columns.push_back(column.path);
        if (asked && !column.isXlaInput)
            state.asked.push_back(matrixCell(*asked, column, {}).text);
    }

    for (const Id id : function.traces) {
        const session::Trace& trace = run.trace(id);
        const TraceDiagnosis& row = diagnosis.trace(id);
        if (trace.startNs > untilNs)
            break;
        const Key& key = cachedKeyOf(run, id);
        std::vector<Change> changes = asked ? argumentChanges(key, *asked) : row.changes;
        std::ranges::copy(asked ? contextChanges(key, *asked) : row.contextChanges, std::back_inserter(changes));
        CacheEntry entry{id, stateAt(trace, row, replaced.contains(id), untilNs), momentNs ? hits[id] : row.hits};
        for (const MatrixColumn& column : columns)
            entry.cells.push_back(matrixCell(key, column, changes));
        entry.served = call && call->trace == id && !trace.error;
        if (entry.served)
            entry.remark = call->flags & protocol::CallMiss ? "Traced for this call" : "Served this call";
        else if (entry.state != EntryState::Live)
            entry.remark = stateRemark(entry.state, trace, row);
        else
            entry.remark = call ? whyNotServed(trace, *call, changes) : titleOf(row.cause);
        state.retainedBytes +=
            entry.state == EntryState::Failed || entry.state == EntryState::Released ? 0 : trace.retainedBytes;
        state.unmatchable += entry.state == EntryState::Unmatchable;
        for (const Id compiled : row.compilations) {
            if (run.compilation(compiled).endNs > untilNs)
                continue;
            entry.compilations.push_back(compiledEntry(diagnosis, compiled, columns, changing, call));
            if (!momentNs)
                entry.compilations.back().hits = std::max<int64_t>(run.compilation(compiled).runs - 1, 0);
            ++state.compilations;
        }
        state.entries.push_back(std::move(entry));
    }
    return state;
}

std::vector<GrowthPoint> cacheGrowth(const session::Session& session, const Diagnosis& diagnosis,
                                     const FunctionDiagnosis& function) {
    struct Event {
        int64_t timeNs;
        Id trace; ///< 0 for a release or a compilation.
        int64_t bytes;
        bool compiled = false;
        int64_t callsBefore = 0; ///< Since the previous event.
    };
    const session::Run& run = *diagnosis.run;
    std::vector<Event> events;
    for (const Id id : function.traces) {
        const int64_t bytes = run.trace(id).error ? 0 : run.trace(id).retainedBytes;
        events.push_back({run.trace(id).startNs, id, bytes});
        if (const std::optional<int64_t> releasedNs = diagnosis.trace(id).releasedNs)
            events.push_back({*releasedNs, 0, -bytes});
    }
    for (const Id id : function.compilations)
        events.push_back({run.compilation(id).startNs, 0, 0, true});
    const std::set<Id> counted = functionsThatRun(run, function);
    std::ranges::stable_sort(events, {}, &Event::timeNs);
    const auto count = [&](const session::Call& call) {
        const auto next = std::ranges::lower_bound(events, call.startNs, {}, &Event::timeNs);
        if (next != events.end() && counted.contains(run.object(call.object).function) &&
            !(call.flags & protocol::CallReplay))
            next->callsBefore += call.count;
        return true;
    };
    if (!events.empty())
        session.forEachCall(run.id, count, {.endNs = events.back().timeNs});

    std::vector<GrowthPoint> points;
    GrowthPoint point;
    for (const Event& event : events) {
        point.calls += event.callsBefore;
        point.traces += event.trace != 0;
        point.retainedBytes += event.bytes;
        point.compilations += event.compiled;
        point.trace = event.trace ? event.trace : point.trace;
        points.push_back(point);
    }
    int64_t calls = 0;
    for (const Id id : counted)
        calls += id == function.id ? function.calls : diagnosis.function(id) ? diagnosis.function(id)->calls : 0;
    point.calls = std::max(point.calls, calls);
    points.push_back(point);
    return points;
}

} // namespace tfscope::analysis
