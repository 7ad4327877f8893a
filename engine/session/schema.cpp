#include "session/schema.h"

#include "support/version.h"

#include <array>
#include <fmt/core.h>

namespace tfscope::session {
namespace {

constexpr const char* firstFormat = R"sql(
CREATE TABLE meta(name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE run(id INTEGER PRIMARY KEY, mode TEXT, script TEXT, arguments TEXT, directory TEXT, options TEXT,
    started_at TEXT, origin_ns INT, backend TEXT, version TEXT, device TEXT, python TEXT, environment TEXT,
    duration_ns INT, ending TEXT, paused INT, status INT, error TEXT, end_file TEXT, end_line INT);
CREATE TABLE source(id INTEGER PRIMARY KEY, run INT, file TEXT, text TEXT, main INT, cells TEXT);
CREATE TABLE site(run INT, id INT, file TEXT, line INT, function TEXT, caller INT, PRIMARY KEY(run, id)) WITHOUT ROWID;
CREATE TABLE track(run INT, id INT, name TEXT, kind TEXT, PRIMARY KEY(run, id)) WITHOUT ROWID;
CREATE TABLE function(run INT, id INT, name TEXT, qualified_name TEXT, file TEXT, line INT, library INT,
    PRIMARY KEY(run, id)) WITHOUT ROWID;
CREATE TABLE object(run INT, id INT, function INT, site INT, origin TEXT, role TEXT, reduce_retracing INT,
    jit_compile INT, input_signature TEXT, PRIMARY KEY(run, id)) WITHOUT ROWID;
CREATE TABLE cache_key(run INT, id INT, tree TEXT, PRIMARY KEY(run, id));
CREATE TABLE trace(run INT, id INT, object INT, key INT, traced_key INT, reason TEXT, site INT, call INT, parent INT,
    track INT, start_ns INT, finished INT, end_ns INT, error TEXT, signature TEXT, nodes INT, retained_bytes INT,
    created_variables INT, PRIMARY KEY(run, id));
CREATE TABLE graph(run INT, trace INT, variant INT, details TEXT, graph_def BLOB, PRIMARY KEY(run, trace, variant));
CREATE TABLE op_name(run INT, id INT, type TEXT, kind TEXT, trace INT, node TEXT, nodes TEXT, site INT,
    PRIMARY KEY(run, id)) WITHOUT ROWID;
CREATE TABLE observation(id INTEGER PRIMARY KEY, run INT, kind TEXT, trace INT, call INT, site INT, time_ns INT,
    data TEXT);
CREATE INDEX observation_by_kind ON observation(run, kind);
CREATE INDEX observation_by_trace ON observation(run, kind, trace);
CREATE TABLE notice(id INTEGER PRIMARY KEY, run INT, text TEXT);
CREATE TABLE counter(run INT, name TEXT, value INT, PRIMARY KEY(run, name)) WITHOUT ROWID;
CREATE TABLE console(id INTEGER PRIMARY KEY, run INT, time_ns INT, stream INT, bytes BLOB);

CREATE TABLE block(id INTEGER PRIMARY KEY, run INT, kind INT, track INT, rows INT, count INT, start_ns INT, end_ns INT,
    busy_ns INT, first_call INT, last_call INT, flags INT);
CREATE TABLE call(slot INTEGER PRIMARY KEY, id INT, start_ns INT, dispatch_ns INT, duration_ns INT, object INT,
    trace INT, key INT, site INT, flags INT, elements INT, count INT, busy_ns INT);
CREATE TABLE op(slot INTEGER PRIMARY KEY, call INT, name INT, start_ns INT, duration_ns INT, launch_ns INT, bytes INT);
CREATE TABLE phase(slot INTEGER PRIMARY KEY, kind INT, call INT, trace INT, site INT, start_ns INT, duration_ns INT);

CREATE TABLE call_total(run INT, object INT, trace INT, key INT, site INT, flags INT, count INT, total_ns INT,
    execute_ns INT, min_ns INT, first_ns INT, last_ns INT, max_elements INT,
    PRIMARY KEY(run, object, trace, key, site, flags)) WITHOUT ROWID;
CREATE TABLE op_total(run INT, name INT, count INT, total_ns INT, bytes INT, PRIMARY KEY(run, name)) WITHOUT ROWID;
CREATE TABLE phase_total(run INT, kind INT, site INT, trace INT, in_call INT, count INT, total_ns INT,
    PRIMARY KEY(run, kind, site, trace, in_call)) WITHOUT ROWID;
CREATE TABLE eager_total(run INT, site INT, count INT, busy_ns INT, first_ns INT, last_ns INT, elements INT,
    PRIMARY KEY(run, site)) WITHOUT ROWID;
)sql";

constexpr const char* secondFormat = R"sql(
CREATE TABLE process(run INT, id INT, parent INT, pid INT, host TEXT, name TEXT, status INT, start_ns INT, end_ns INT,
    PRIMARY KEY(run, id)) WITHOUT ROWID;
INSERT INTO process SELECT id, 1, 0, 0, '', script, status, 0, duration_ns FROM run;
ALTER TABLE track ADD COLUMN process INT DEFAULT 1;
ALTER TABLE object ADD COLUMN process INT DEFAULT 1;
ALTER TABLE trace ADD COLUMN process INT DEFAULT 1;
ALTER TABLE trace ADD COLUMN own_ns INT DEFAULT 0;
ALTER TABLE op_name ADD COLUMN process INT DEFAULT 1;
ALTER TABLE op_name ADD COLUMN program INT DEFAULT 0;
CREATE TABLE program(run INT, id INT, xla_id INT, name TEXT, process INT, hlo BLOB, PRIMARY KEY(run, id));
ALTER TABLE observation ADD COLUMN process INT DEFAULT 1;
DROP INDEX observation_by_trace;

ALTER TABLE phase_total RENAME TO old_phase_total;
CREATE TABLE phase_total(run INT, kind INT, site INT, trace INT, in_call INT, count INT, total_ns INT, process INT,
    PRIMARY KEY(run, process, kind, site, trace, in_call)) WITHOUT ROWID;
INSERT INTO phase_total SELECT *, 1 FROM old_phase_total;
DROP TABLE old_phase_total;

ALTER TABLE eager_total RENAME TO old_eager_total;
CREATE TABLE eager_total(run INT, site INT, count INT, busy_ns INT, first_ns INT, last_ns INT, elements INT,
    process INT, PRIMARY KEY(run, process, site)) WITHOUT ROWID;
INSERT INTO eager_total SELECT *, 1 FROM old_eager_total;
DROP TABLE old_eager_total;

ALTER TABLE source ADD COLUMN outline TEXT;
ALTER TABLE function ADD COLUMN keras_step TEXT DEFAULT '';
ALTER TABLE object ADD COLUMN model TEXT DEFAULT '';

CREATE TABLE compilation(run INT, id INT, trace INT, kind TEXT, name TEXT, program INT, key INT, caller INT, call INT,
    site INT, track INT, start_ns INT, end_ns INT, runs INT, process INT, PRIMARY KEY(run, id)) WITHOUT ROWID;
)sql";

constexpr std::array migrationScripts{firstFormat, secondFormat};

} // namespace

std::span<const char* const> migrations() {
    return migrationScripts;
}

void migrate(Database& database, std::span<const char* const> scripts) {
    database.script("BEGIN");
    for (const char* script : scripts.subspan(database.integer("PRAGMA user_version")))
        database.script(script);
    database.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", applicationId, scripts.size()));
    database.execute("INSERT OR IGNORE INTO meta VALUES('written_by', ?)", support::releaseVersion());
    database.script("COMMIT");
}

int64_t checkFormat(Database& database) {
    const int64_t version = database.integer("PRAGMA user_version");
    if (database.integer("PRAGMA application_id") != applicationId || version < 1)
        throw SessionError(
            fmt::format("{} is not a tfscope session. `tfscope run SCRIPT` records one.", database.name()));
    if (version > std::ssize(migrations())) {
        std::string writer;
        database.query("SELECT value FROM meta WHERE name = 'written_by'").next(writer);
        throw SessionError(fmt::format("{} was written by tfscope {} in session format {}, and tfscope {} reads up to "
                                       "format {}. Upgrade tfscope to open it.",
                                       database.name(), writer, version, support::releaseVersion(),
                                       migrations().size()));
    }
    return version;
}

} // namespace tfscope::session
