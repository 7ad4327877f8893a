#include "session/redaction.h"

#include "session/destination.h"
#include "session/redacted_json.h"
#include "session/schema.h"
#include "session/session_impl.h"
#include "support/files.h"

#include <fmt/core.h>

namespace tfscope::session {
namespace {

/// The columns that go into the copy, once `scrub` has been over them.
constexpr std::pair<std::string_view, std::string_view> sharedColumns[]{
    {"run", "id, mode, script, directory, options, started_at, origin_ns, backend, version, device, python, "
            "environment, duration_ns, ending, paused, status, error, end_file, end_line"},
    {"process", "run, id, parent, pid, host, name, status, start_ns, end_ns"},
    {"source", "id, run, file, main, cells"},
    {"site", "run, id, file, line, function, caller"},
    {"track", "run, id, name, kind, process"},
    {"function", "run, id, name, qualified_name, file, line, library, keras_step"},
    {"object", "run, id, function, site, origin, role, reduce_retracing, jit_compile, input_signature, process, model"},
    {"cache_key", "run, id, tree"},
    {"trace", "run, id, object, key, traced_key, reason, site, call, parent, track, start_ns, finished, end_ns, error, "
              "nodes, retained_bytes, created_variables, process, own_ns"},
    {"compilation",
     "run, id, trace, kind, name, program, key, caller, call, site, track, start_ns, end_ns, runs, process"},
    {"graph", "run, trace, variant, details, graph_def"},
    {"program", "run, id, xla_id, name, process, hlo"},
    {"op_name", "run, id, type, kind, trace, node, nodes, site, process, program"},
    {"observation", "id, run, kind, trace, call, site, time_ns, data, process"},
    {"counter", "run, name, value"},
    {"block", "id, run, kind, track, rows, count, start_ns, end_ns, busy_ns, first_call, last_call, flags"},
    {"call", "slot, id, start_ns, dispatch_ns, duration_ns, object, trace, key, site, flags, elements, count, busy_ns"},
    {"op", "slot, call, name, start_ns, duration_ns, launch_ns, bytes"},
    {"phase", "slot, kind, call, trace, site, start_ns, duration_ns"},
    {"call_total", "run, object, trace, key, site, flags, count, total_ns, execute_ns, min_ns, first_ns, last_ns, "
                   "max_elements"},
    {"op_total", "run, name, count, total_ns, bytes"},
    {"phase_total", "run, kind, site, trace, in_call, count, total_ns, process"},
    {"eager_total", "run, site, count, busy_ns, first_ns, last_ns, elements, process"},
};

/// `select` gives a rowid and a value, and `update` takes them the other way round.
template <class Filter>
void rewriteColumn(Database& work, const char* select, const char* update, const Filter& filter) {
    int64_t row = 0;
    std::string value;
    for (Rows rows = work.query(select); rows.next(row, value);)
        work.execute(update, filter(value), row);
}

void scrub(Database& work, const BlobFilters& filters) {
    JsonRedactor json;
    std::string bytes;
    rewriteColumn(work, "SELECT rowid, options FROM run", "UPDATE run SET options = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.options(text); });
    rewriteColumn(work, "SELECT rowid, environment FROM run", "UPDATE run SET environment = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.environment(text); });
    rewriteColumn(work, "SELECT rowid, error FROM run WHERE error NOT NULL", "UPDATE run SET error = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.error(text); });
    rewriteColumn(work, "SELECT rowid, error FROM trace WHERE error NOT NULL",
                  "UPDATE trace SET error = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.error(text); });
    rewriteColumn(work, "SELECT rowid, tree FROM cache_key", "UPDATE cache_key SET tree = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.key(text); });
    rewriteColumn(work, "SELECT rowid, details FROM graph", "UPDATE graph SET details = ? WHERE rowid = ?",
                  [&](const std::string& text) { return json.details(text); });
    rewriteColumn(work, "SELECT rowid, graph_def FROM graph", "UPDATE graph SET graph_def = ? WHERE rowid = ?",
                  [&](const std::string& graph) { return Blob{bytes = filters.graphDef(graph)}; });
    rewriteColumn(work, "SELECT rowid, hlo FROM program", "UPDATE program SET hlo = ? WHERE rowid = ?",
                  [&](const std::string& program) { return Blob{bytes = filters.hlo(program)}; });
    int64_t id = 0;
    std::string kind;
    std::string data;
    for (Rows rows = work.query("SELECT id, kind, data FROM observation ORDER BY id"); rows.next(id, kind, data);)
        work.execute("UPDATE observation SET data = ? WHERE id = ?", json.fact(kind, data), id);
    // A child is named after its command line, and the spec of an extension type holds values.
    work.script(R"sql(
        DELETE FROM observation WHERE data IS NULL;
        UPDATE process SET name = 'process ' || id;
        UPDATE object SET input_signature = '…' WHERE input_signature != '';
    )sql");
}

void sayWhatWasLeftOut(Database& work) {
    const support::Json fact{{"what", "redacted"},
                             {"message",
                              "The script's source, values and output, which `tfscope redact` took out. A "
                              "finding that rests on them can be missing, and none is silenced by a comment."}};
    work.execute("INSERT INTO observation(run, kind, trace, call, site, time_ns, data) "
                 "SELECT id, 'not_seen', 0, 0, 0, 0, ? FROM run",
                 support::dumpJson(fact));
    work.script("INSERT INTO shared.notice(run, text) SELECT run, 'Notices can quote the script, so the ' || count(*) "
                "|| ' of this run were left out.' FROM main.notice GROUP BY run");
}

} // namespace

void Session::saveRedacted(const std::string& path, const BlobFilters& filters) const {
    if (support::resolvedPath(path) == m_impl->resolved)
        throw SessionError(
            fmt::format("{} is the session itself, whose source would be lost. Choose another path.", path));
    const Destination destination(path);
    {
        Database shared(destination.draftPath(), Database::Mode::Create, path);
        migrate(shared);
    }
    {
        Database work("", Database::Mode::Create, m_impl->path);
        {
            const std::lock_guard lock(m_impl->mutex);
            work.copyFrom(*m_impl->database);
        }
        work.execute("ATTACH ? AS shared", destination.draftPath());
        work.script("BEGIN");
        scrub(work, filters);
        sayWhatWasLeftOut(work);
        for (const auto& [table, columns] : sharedColumns)
            work.script(fmt::format("INSERT INTO shared.{0}({1}) SELECT {1} FROM main.{0}", table, columns));
        work.script("COMMIT");
    }
    destination.publish();
}

} // namespace tfscope::session
