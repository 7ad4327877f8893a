#include "session/writer.h"

#include "session/console_store.h"
#include "session/destination.h"
#include "session/error_json.h"
#include "session/process_ids.h"
#include "session/schema.h"
#include "session/span_store.h"
#include "support/json_fields.h"

#include <set>
#include <utility>

namespace tfscope::session {

struct SessionWriter::Impl {
    Impl(const std::string& path, Limits runLimits) : destination(path), limits(runLimits) {
        database = std::make_unique<Database>(destination.draftPath(), Database::Mode::Create, destination.path());
        database->script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
        migrate(*database);
        database->script("BEGIN");
    }

    void commit(bool last) {
        spans.flush(*database, counters);
        console.flush(*database, counters, last);
        for (const auto& [name, amount] : std::exchange(counters, {}))
            database->execute(
                "INSERT INTO counter VALUES(?,?,?) ON CONFLICT DO UPDATE SET value = value + excluded.value", info.id,
                name, amount);
        database->execute("REPLACE INTO run VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", info.id, info.mode,
                          info.script, support::dumpJson(info.arguments), info.directory, info.options, info.startedAt,
                          info.originNs, info.backend, info.version, info.device, info.python,
                          support::dumpJson(info.environment), info.durationNs, endingName(info.ending), info.paused,
                          info.status, dumpScriptError(info.error), info.endFile, info.endLine);
        processes.front().status = info.status;
        processes.front().endNs = info.durationNs;
        changedProcesses.insert(1);
        for (const Id id : std::exchange(changedProcesses, {})) {
            const Process& each = processes[id - 1];
            database->execute("REPLACE INTO process VALUES(?,?,?,?,?,?,?,?,?)", info.id, each.id, each.parent, each.pid,
                              each.host, each.name, each.status, each.startNs, each.endNs);
        }
        database->script("COMMIT");
        if (!published)
            publish();
        database->script("BEGIN");
    }

    void publish() {
        database->script(destination.supportsWal() ? "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL" : "");
        database.reset();
        destination.publish();
        database = std::make_unique<Database>(destination.path(), Database::Mode::Existing, destination.path());
        // Checkpoints are the recorder's business: see its Checkpointer.
        database->script("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; SELECT count(*) FROM run");
        published = true;
    }

    Id trackOf(Id local) {
        if (ids.isNewTrack(local))
            database->execute("REPLACE INTO track VALUES(?,?,'MainThread','python',?)", info.id,
                              ids.define(IdKind::Track, local), process);
        return ids(IdKind::Track, local);
    }

    Destination destination;
    Limits limits;
    std::unique_ptr<Database> database;
    bool published = false;
    RunInfo info;
    RunClock clock;
    std::vector<Process> processes{{.id = 1}};
    std::set<Id> changedProcesses;
    Id process = 1;
    ProcessIds ids;
    std::set<std::string> files, notices; ///< Several processes report the same.
    std::map<Id, int64_t> programBytes;   ///< By run.
    SpanStore spans{0, 0, limits};
    ConsoleStore console{0, limits};
    std::map<std::string, int64_t> counters;
    Id lastFreshId = Id{1} << 32;
};

SessionWriter::SessionWriter(const std::string& path, Limits limits) : m_impl(std::make_unique<Impl>(path, limits)) {}

SessionWriter::~SessionWriter() {
    if (!m_impl->published)
        return;
    try {
        m_impl->database->setBusyTimeout(250);
        m_impl->database->script("ROLLBACK; PRAGMA wal_checkpoint(TRUNCATE)");
        m_impl->database->setBusyTimeout(0);
        m_impl->database->script("PRAGMA journal_mode = DELETE");
    } catch (const SessionError&) {
        // A reader still has it open, or the disk is full. The session is whole with its log, which the last
        // connection folds in.
    }
}

const std::string& SessionWriter::path() const {
    return m_impl->destination.path();
}

RunClock& SessionWriter::clock() {
    return m_impl->clock;
}

Id SessionWriter::beginRun(const RunInfo& info) {
    const Id run = m_impl->info.id + 1;
    m_impl->info = info;
    m_impl->info.id = run;
    m_impl->clock = RunClock(info.originNs);
    m_impl->processes = {{.id = 1, .name = info.script}};
    m_impl->process = 1;
    m_impl->ids = {};
    m_impl->files = m_impl->notices = {};
    m_impl->changedProcesses = {};
    m_impl->spans = SpanStore(run, m_impl->database->integer("SELECT max(id) FROM block") + 1, m_impl->limits);
    m_impl->console = ConsoleStore(run, m_impl->limits);
    return run;
}

RunInfo& SessionWriter::info() {
    return m_impl->info;
}

Id SessionWriter::addProcess(Process process, bool isFork) {
    process.id = std::ssize(m_impl->processes) + 1;
    m_impl->ids.addProcess(isFork ? process.parent : 0);
    m_impl->changedProcesses.insert(process.id);
    return m_impl->processes.emplace_back(std::move(process)).id;
}

void SessionWriter::selectProcess(Id process) {
    m_impl->process = m_impl->processes.at(process - 1).id;
    m_impl->ids.select(process);
}

Process& SessionWriter::process() {
    m_impl->changedProcesses.insert(m_impl->process);
    return m_impl->processes[m_impl->process - 1];
}

void SessionWriter::endRun() {
    m_impl->commit(true);
}

void SessionWriter::commit() {
    m_impl->commit(false);
}

void SessionWriter::add(const Source& source) {
    if (m_impl->files.insert(source.file).second)
        m_impl->database->execute("INSERT INTO source VALUES(NULL,?,?,?,?,?,NULL)", info().id, source.file, source.text,
                                  source.main, support::dumpJson(source.cells));
}

void SessionWriter::addOutline(const std::string& file, std::string_view json) {
    m_impl->database->execute("UPDATE source SET outline = ? WHERE run = ? AND file = ?", json, info().id, file);
}

void SessionWriter::add(Site site) {
    if (m_impl->ids.define(site))
        m_impl->database->execute("REPLACE INTO site VALUES(?,?,?,?,?,?)", info().id, site.id, site.file, site.line,
                                  site.function, site.caller);
}

void SessionWriter::add(const Track& track) {
    m_impl->database->execute("REPLACE INTO track VALUES(?,?,?,?,?)", info().id,
                              m_impl->ids.define(IdKind::Track, track.id), track.name, track.kind, m_impl->process);
}

void SessionWriter::add(Function function) {
    if (m_impl->ids.define(function))
        m_impl->database->execute("REPLACE INTO function VALUES(?,?,?,?,?,?,?,?)", info().id, function.id,
                                  function.name, function.qualifiedName, function.file, function.line, function.library,
                                  function.kerasStep);
}

void SessionWriter::add(const FunctionObject& object) {
    ProcessIds& ids = m_impl->ids;
    m_impl->database->execute("REPLACE INTO object VALUES(?,?,?,?,?,?,?,?,?,?,?)", info().id,
                              ids.define(IdKind::Object, object.id), ids(IdKind::Function, object.function),
                              ids(IdKind::Site, object.site), object.origin, object.role, object.reduceRetracing,
                              object.jitCompile, object.inputSignature, m_impl->process, object.model);
}

void SessionWriter::addKey(Id id, std::string_view treeJson) {
    m_impl->database->execute("REPLACE INTO cache_key VALUES(?,?,?)", info().id, m_impl->ids.define(IdKind::Key, id),
                              treeJson);
}

void SessionWriter::add(const Trace& trace) {
    ProcessIds& ids = m_impl->ids;
    m_impl->database->execute("REPLACE INTO trace VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", info().id,
                              ids.define(IdKind::Trace, trace.id), ids(IdKind::Object, trace.object),
                              ids(IdKind::Key, trace.key), ids(IdKind::Key, trace.tracedKey), trace.reason,
                              ids(IdKind::Site, trace.site), ids.call(trace.call), ids(IdKind::Trace, trace.parent),
                              m_impl->trackOf(trace.track), trace.startNs, trace.finished, trace.endNs,
                              dumpScriptError(trace.error), trace.signature, trace.nodes, trace.retainedBytes,
                              trace.createdVariables, m_impl->process, trace.ownNs);
}

void SessionWriter::addGraph(Id trace, GraphVariant variant, std::string_view graphDef, std::string_view detailsJson) {
    ProcessIds& ids = m_impl->ids;
    const std::string details =
        ids.isIdentity() ? std::string(detailsJson) : translateDetails(detailsJson, std::ref(ids));
    m_impl->database->execute("REPLACE INTO graph VALUES(?,?,?,?,?)", info().id, ids(IdKind::Trace, trace), variant,
                              details, Blob{graphDef});
}

void SessionWriter::add(const Compilation& row) {
    ProcessIds& ids = m_impl->ids;
    m_impl->database->execute("REPLACE INTO compilation VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", info().id,
                              ids.define(IdKind::Compilation, row.id), ids(IdKind::Trace, row.trace), row.kind,
                              row.name, row.program, ids(IdKind::Key, row.key), ids(IdKind::Trace, row.caller),
                              ids.call(row.call), ids(IdKind::Site, row.site), m_impl->trackOf(row.track), row.startNs,
                              row.endNs, row.runs, m_impl->process);
    add(Phase{protocol::PhaseKind::Compile, row.call, row.caller ? row.caller : row.trace, row.site, row.track,
              row.startNs, row.endNs});
}

void SessionWriter::setRunsOfCompilation(Id compilation, int64_t runs) {
    m_impl->database->execute("UPDATE compilation SET runs = ? WHERE run = ? AND id = ?", runs, info().id,
                              m_impl->ids(IdKind::Compilation, compilation));
}

void SessionWriter::addProgram(const Program& program, std::string_view hlo, bool first) {
    const int64_t limit = first ? m_impl->limits.programBytes : m_impl->limits.repeatedProgramBytes;
    int64_t& stored = m_impl->programBytes[info().id];
    if (stored + std::ssize(hlo) > limit)
        hlo = "";
    stored += std::ssize(hlo);
    m_impl->database->execute("REPLACE INTO program VALUES(?,?,?,?,?,?)", info().id, program.id, program.xlaId,
                              program.name, m_impl->process, Blob{hlo});
}

void SessionWriter::add(const OpName& name) {
    ProcessIds& ids = m_impl->ids;
    m_impl->database->execute("REPLACE INTO op_name VALUES(?,?,?,?,?,?,?,?,?,?)", info().id,
                              ids.define(IdKind::OpName, name.id), name.type, name.kind, ids(IdKind::Trace, name.trace),
                              name.node, support::dumpJson(name.nodes), ids(IdKind::Site, name.site), m_impl->process,
                              name.program);
}

void SessionWriter::add(const EagerTotal& total) {
    m_impl->database->execute("REPLACE INTO eager_total VALUES(?,?,?,?,?,?,?,?)", info().id,
                              m_impl->ids(IdKind::Site, total.site), total.count, total.busyNs, total.firstNs,
                              total.lastNs, total.elements, m_impl->process);
}

void SessionWriter::add(const Observation& fact) {
    ProcessIds& ids = m_impl->ids;
    m_impl->database->execute(
        "INSERT INTO observation VALUES(NULL,?,?,?,?,?,?,?,?)", info().id, fact.kind, ids(IdKind::Trace, fact.trace),
        ids.call(fact.call), ids(IdKind::Site, fact.site), fact.timeNs,
        ids.isIdentity() ? fact.data : translateFact(fact.kind, fact.data, std::ref(ids)), m_impl->process);
}

void SessionWriter::addNotice(const std::string& text) {
    if (m_impl->notices.insert(text).second)
        m_impl->database->execute("INSERT INTO notice VALUES(NULL,?,?)", info().id, text);
}

void SessionWriter::count(const std::string& counter, int64_t amount) {
    m_impl->counters[counter] += amount;
}

void SessionWriter::addConsole(ConsoleChunk::Stream stream, int64_t timeNs, std::string_view bytes) {
    m_impl->console.add(stream, timeNs, bytes);
}

void SessionWriter::add(Call call) {
    if (ProcessIds& ids = m_impl->ids; !ids.isIdentity()) {
        call.id = ids.call(call.id);
        call.object = ids(IdKind::Object, call.object);
        call.trace = ids(IdKind::Trace, call.trace);
        call.key = ids(IdKind::Key, call.key);
        call.site = ids(IdKind::Site, call.site);
        call.track = m_impl->trackOf(call.track);
    }
    m_impl->spans.add(*m_impl->database, call);
}

void SessionWriter::add(Op op) {
    op.call = m_impl->ids.call(op.call);
    op.name = m_impl->ids(IdKind::OpName, op.name);
    op.track = m_impl->trackOf(op.track);
    m_impl->spans.add(*m_impl->database, op);
}

void SessionWriter::add(Phase phase) {
    phase.call = m_impl->ids.call(phase.call);
    phase.trace = m_impl->ids(IdKind::Trace, phase.trace);
    phase.site = m_impl->ids(IdKind::Site, phase.site);
    phase.track = m_impl->trackOf(phase.track);
    m_impl->spans.add(*m_impl->database, phase, m_impl->process);
}

Id SessionWriter::freshId() {
    return ++m_impl->lastFreshId;
}

void checkpoint(const std::string& path) {
    try {
        Database database(path, Database::Mode::Existing, path);
        database.keepLogOnClose();
        database.setBusyTimeout(300);
        database.script("PRAGMA synchronous = NORMAL; PRAGMA wal_checkpoint(FULL)");
    } catch (const SessionError&) {
        // The writer meets the same fault, such as a full disk, and reports it.
    }
}

} // namespace tfscope::session
