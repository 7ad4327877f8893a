#include "session/run_queries.h"

#include "session/error_json.h"
#include "support/json_fields.h"

#include <set>

namespace tfscope::session {
namespace {

template <class Row>
void keepById(std::map<Id, Row>& rows, const Row& row) {
    if (row.id > 0)
        rows.emplace_hint(rows.end(), row.id, row);
}

void readProcesses(Database& database, Run& run) {
    Process process;
    for (Rows rows = database.query("SELECT id, iif(parent < id, parent, 0), pid, host, name, status, start_ns, end_ns "
                                    "FROM process WHERE run = ?",
                                    run.id);
         rows.next(process.id, process.parent, process.pid, process.host, process.name, process.status, process.startNs,
                   process.endNs);)
        keepById(run.processes, process);
}

void readPlaces(Database& database, Run& run) {
    Source source;
    std::string cells;
    for (Rows rows = database.query("SELECT file, text, main, cells, outline FROM source WHERE run = ?", run.id);
         rows.next(source.file, source.text, source.main, cells, source.outline);) {
        source.cells.clear();
        for (const support::Json& line : support::parseJson(cells))
            source.cells.push_back(static_cast<int>(support::toInteger(line)));
        run.sources.push_back(source);
    }
    // A caller or parent always comes first. Holding to that keeps a damaged file from forming a cycle.
    Site site;
    for (Rows rows = database.query(
             "SELECT id, file, line, function, iif(caller < id, caller, 0) FROM site WHERE run = ?", run.id);
         rows.next(site.id, site.file, site.line, site.function, site.caller);)
        keepById(run.sites, site);
    Track track;
    for (Rows rows = database.query("SELECT id, name, kind, process FROM track WHERE run = ?", run.id);
         rows.next(track.id, track.name, track.kind, track.process);)
        keepById(run.tracks, track);
}

void readFunctions(Database& database, Run& run) {
    Function function;
    for (Rows rows = database.query(
             "SELECT id, name, qualified_name, file, line, library, keras_step FROM function WHERE run = ?", run.id);
         rows.next(function.id, function.name, function.qualifiedName, function.file, function.line, function.library,
                   function.kerasStep);)
        keepById(run.functions, function);
    FunctionObject object;
    std::set<std::pair<Id, std::string>> named;
    for (Rows rows = database.query("SELECT id, function, site, origin, role, reduce_retracing, jit_compile, "
                                    "input_signature, process, model FROM object WHERE run = ?",
                                    run.id);
         rows.next(object.id, object.function, object.site, object.origin, object.role, object.reduceRetracing,
                   object.jitCompile, object.inputSignature, object.process, object.model);) {
        keepById(run.objects, object);
        const auto owner = run.functions.find(object.function);
        if (!object.model.empty() && owner != run.functions.end() &&
            named.emplace(object.function, object.model).second)
            owner->second.models.push_back(object.model);
    }
}

void readTraces(Database& database, Run& run) {
    Id key = 0;
    std::string text;
    for (Rows rows = database.query("SELECT id, tree FROM cache_key WHERE run = ?", run.id); rows.next(key, text);)
        if (auto& parsed = run.keys[key]; !parsed)
            parsed = std::make_shared<const Key>(parseKey(text));
    Trace trace;
    for (Rows rows = database.query(
             "SELECT id, object, key, traced_key, reason, site, call, iif(parent < id, parent, 0), track, "
             "start_ns, finished, end_ns, error, signature, nodes, retained_bytes, "
             "created_variables, process, own_ns FROM trace WHERE run = ?",
             run.id);
         rows.next(trace.id, trace.object, trace.key, trace.tracedKey, trace.reason, trace.site, trace.call,
                   trace.parent, trace.track, trace.startNs, trace.finished, trace.endNs, text, trace.signature,
                   trace.nodes, trace.retainedBytes, trace.createdVariables, trace.process, trace.ownNs);) {
        trace.error = text.empty() ? std::nullopt : toScriptError(support::parseJson(text));
        keepById(run.traces, trace);
    }
    OpName name;
    for (Rows rows = database.query(
             "SELECT id, type, kind, trace, node, nodes, site, program, process FROM op_name WHERE run = ?", run.id);
         rows.next(name.id, name.type, name.kind, name.trace, name.node, text, name.site, name.program,
                   name.process);) {
        name.nodes = support::toTexts(support::parseJson(text));
        keepById(run.opNames, name);
    }
}

void readCompilations(Database& database, Run& run) {
    Compilation row;
    for (Rows rows = database.query("SELECT id, trace, kind, name, program, key, caller, call, site, track, start_ns, "
                                    "end_ns, runs, process FROM compilation WHERE run = ?",
                                    run.id);
         rows.next(row.id, row.trace, row.kind, row.name, row.program, row.key, row.caller, row.call, row.site,
                   row.track, row.startNs, row.endNs, row.runs, row.process);)
        keepById(run.compilations, row);
}

void readTotals(Database& database, Run& run) {
    CallTotal calls;
    for (Rows rows =
             database.query("SELECT object, trace, key, site, flags, count, total_ns, execute_ns, min_ns, first_ns, "
                            "last_ns, max_elements FROM call_total WHERE run = ?",
                            run.id);
         rows.next(calls.object, calls.trace, calls.key, calls.site, calls.flags, calls.count, calls.totalNs,
                   calls.executeNs, calls.minNs, calls.firstNs, calls.lastNs, calls.maxElements);)
        run.callTotals.push_back(calls);
    Id name = 0;
    OpTotal ops;
    for (Rows rows = database.query("SELECT name, count, total_ns, bytes FROM op_total WHERE run = ?", run.id);
         rows.next(name, ops.count, ops.totalNs, ops.bytes);)
        run.opTotals[name] = ops;
    PhaseTotal phases;
    for (Rows rows = database.query(
             "SELECT kind, site, trace, in_call, count, total_ns, process FROM phase_total WHERE run = ?", run.id);
         rows.next(phases.kind, phases.site, phases.trace, phases.inCall, phases.count, phases.totalNs,
                   phases.process);)
        run.phaseTotals.push_back(phases);
    EagerTotal eager;
    for (Rows rows = database.query(
             "SELECT site, count, busy_ns, first_ns, last_ns, elements, process FROM eager_total WHERE run = ?",
             run.id);
         rows.next(eager.site, eager.count, eager.busyNs, eager.firstNs, eager.lastNs, eager.elements, eager.process);)
        run.eagerTotals.push_back(eager);
}

void readRemarks(Database& database, Run& run) {
    std::string text;
    for (Rows rows = database.query("SELECT text FROM notice WHERE run = ?", run.id); rows.next(text);)
        run.notices.push_back(text);
    int64_t value = 0;
    for (Rows rows = database.query("SELECT name, value FROM counter WHERE run = ? AND value != 0", run.id);
         rows.next(text, value);)
        run.counters[text] = value;
}

} // namespace

std::vector<RunInfo> readRunInfos(Database& database, bool live) {
    std::vector<RunInfo> infos;
    RunInfo info;
    std::string arguments, environment, ending, error;
    for (Rows rows =
             database.query("SELECT id, mode, script, arguments, directory, options, started_at, origin_ns, backend, "
                            "version, device, python, environment, duration_ns, ending, paused, status, error, "
                            "end_file, end_line FROM run");
         rows.next(info.id, info.mode, info.script, arguments, info.directory, info.options, info.startedAt,
                   info.originNs, info.backend, info.version, info.device, info.python, environment, info.durationNs,
                   ending, info.paused, info.status, error, info.endFile, info.endLine);) {
        info.arguments = support::toTexts(support::parseJson(arguments));
        info.environment = support::toTextMap(support::parseJson(environment));
        info.error = toScriptError(support::parseJson(error));
        info.ending = endingNamed(ending);
        if (info.ending == Ending::Running && !live)
            info.ending = Ending::Abandoned;
        info.paused = info.paused && info.ending == Ending::Running;
        infos.push_back(info);
    }
    return infos;
}

Run readRun(Database& database, const RunInfo& info, const Run* earlier) {
    Run run;
    static_cast<RunInfo&>(run) = info;
    if (earlier)
        run.keys = earlier->keys;
    readProcesses(database, run);
    readPlaces(database, run);
    readFunctions(database, run);
    readTraces(database, run);
    readCompilations(database, run);
    readTotals(database, run);
    readRemarks(database, run);
    return run;
}

} // namespace tfscope::session
