#include "session/merge.h"

#include "session/database.h"
#include "session/destination.h"
#include "session/process_ids.h"

#include <fmt/format.h>

#include <filesystem>

namespace tfscope::session {
namespace {

/// {0} is added to ids, {1} to processes, {2} to times, {3} to blocks and {4} to the ids of calls.
constexpr const char* copyRows = R"sql(
INSERT INTO process SELECT 1, id + {1}, iif(parent, parent + {1}, 0), pid, host, name, status, start_ns + {2},
    end_ns + {2} FROM part.process;
INSERT INTO track SELECT 1, id + {0}, name, kind, process + {1} FROM part.track;
INSERT INTO object SELECT 1, id + {0}, (SELECT new FROM functions WHERE old = function), {site}, origin, role,
    reduce_retracing, jit_compile, input_signature, process + {1}, model FROM part.object;
INSERT INTO cache_key SELECT 1, id + {0}, tree FROM part.cache_key;
INSERT INTO trace SELECT 1, id + {0}, object + {0}, {key}, iif(traced_key, traced_key + {0}, 0), reason, {site}, {call},
    iif(parent, parent + {0}, 0), track + {0}, start_ns + {2}, finished, end_ns + {2}, error, signature, nodes,
    retained_bytes, created_variables, process + {1}, own_ns FROM part.trace;
INSERT INTO graph SELECT 1, trace + {0}, variant, details, graph_def FROM part.graph;
INSERT INTO op_name SELECT 1, id + {0}, type, kind, {trace}, node, nodes, {site}, process + {1},
    iif(program, program + {0}, 0) FROM part.op_name;
INSERT INTO program SELECT 1, id + {0}, xla_id, name, process + {1}, hlo FROM part.program;
INSERT INTO compilation SELECT 1, id + {0}, {trace}, kind, name, program, {key}, iif(caller, caller + {0}, 0), {call},
    {site}, track + {0}, start_ns + {2}, end_ns + {2}, runs, process + {1} FROM part.compilation;
INSERT INTO observation SELECT NULL, 1, kind, {trace}, {call}, {site}, time_ns + {2}, data, process + {1}
    FROM part.observation ORDER BY id;
INSERT INTO notice SELECT NULL, 1, text FROM part.notice WHERE text NOT IN (SELECT text FROM main.notice);
INSERT INTO counter SELECT 1, name, value FROM part.counter WHERE true
    ON CONFLICT DO UPDATE SET value = value + excluded.value;
INSERT INTO console SELECT NULL, 1, time_ns + {2}, stream, bytes FROM part.console ORDER BY id;

INSERT INTO block SELECT id + {3}, 1, kind, track + {0}, rows, count, start_ns + {2}, end_ns + {2}, busy_ns,
    iif(first_call, first_call + {4}, 0), iif(last_call, last_call + {4}, 0), flags FROM part.block;
INSERT INTO call SELECT slot + {slots}, id + {4}, start_ns + {2}, dispatch_ns, duration_ns, object + {0}, {trace}, {key},
    {site}, flags, elements, count, busy_ns FROM part.call;
INSERT INTO op SELECT slot + {slots}, {call}, name + {0}, start_ns + {2}, duration_ns, iif(launch_ns, launch_ns + {2}, 0),
    bytes FROM part.op;
INSERT INTO phase SELECT slot + {slots}, kind, {call}, {trace}, {site}, start_ns + {2}, duration_ns FROM part.phase;
INSERT INTO call_total SELECT 1, object + {0}, {trace}, {key}, {site}, flags, count, total_ns, execute_ns, min_ns,
    first_ns + {2}, last_ns + {2}, max_elements FROM part.call_total;
INSERT INTO op_total SELECT 1, name + {0}, count, total_ns, bytes FROM part.op_total;
INSERT INTO phase_total SELECT 1, kind, {site}, {trace}, in_call, count, total_ns, process + {1} FROM part.phase_total;
INSERT INTO eager_total SELECT 1, {site}, count, busy_ns, first_ns + {2}, last_ns + {2}, elements, process + {1}
    FROM part.eager_total;

UPDATE run SET duration_ns = max(duration_ns, (SELECT duration_ns + {2} FROM part.run));
UPDATE run SET (ending, status, error, end_file, end_line) =
    (SELECT ending, status, error, end_file, end_line FROM part.run)
    WHERE ending = 'exited' AND status = 0;
)sql";

/// Above every id, and every call's id, that the merged run has so far.
constexpr const char* largestId = R"sql(
SELECT max(id) FROM (SELECT id FROM track UNION ALL SELECT id FROM object UNION ALL SELECT id FROM cache_key
    UNION ALL SELECT id FROM trace UNION ALL SELECT id FROM op_name UNION ALL SELECT id FROM program
    UNION ALL SELECT id FROM compilation UNION ALL SELECT id FROM site UNION ALL SELECT id FROM function
    UNION ALL SELECT 1 << 30))sql";

/// Copies one part into the database.
class PartCopy {
public:
    PartCopy(Database& database, const MergedPart& part)
        : m_database(database), m_part(part), m_run(part.session->run()), m_ids(database.integer(largestId)) {}

    void copy(const std::string& scratchPath) {
        m_part.session->saveCopy(scratchPath); // In today's format, whatever its file has.
        m_database.execute("ATTACH ? AS part", scratchPath);
        m_database.script("BEGIN; CREATE TEMP TABLE sites(old INTEGER PRIMARY KEY, new INT);"
                          "CREATE TEMP TABLE functions(old INTEGER PRIMARY KEY, new INT);");
        joinSources();
        joinPlaces();
        const Id lastFact = m_database.integer("SELECT max(id) FROM main.observation");
        const Id blocks = m_database.integer("SELECT max(id) FROM main.block");
        const Id processes = m_database.integer("SELECT max(id) FROM main.process");
        const Id calls = processes << 32;
        const auto unlessZero = [](const char* column, Id shift) {
            return fmt::format("iif({0}, {0} + {1}, 0)", column, shift);
        };
        m_database.script(
            fmt::format(fmt::runtime(copyRows), m_ids, processes, m_part.offsetNs, blocks, calls,
                        fmt::arg("site", "coalesce((SELECT new FROM sites WHERE old = site), 0)"),
                        fmt::arg("key", unlessZero("key", m_ids)), fmt::arg("trace", unlessZero("trace", m_ids)),
                        fmt::arg("call", unlessZero("call", calls)), fmt::arg("slots", blocks * SpanBlock::capacity)));
        translateJson(lastFact);
        m_database.script("DROP TABLE sites; DROP TABLE functions; COMMIT; DETACH part");
    }

private:
    /// Each host may keep the same file in another place.
    void joinSources() {
        for (const Source& source : m_run->sources) {
            std::string same;
            const std::string name = '/' + std::filesystem::path(source.file).filename().string();
            m_database
                .query("SELECT file FROM main.source WHERE file = ?1 OR (text = ?2 AND substr(file, -length(?3)) = ?3)",
                       source.file, source.text, name)
                .next(same);
            if (same.empty())
                m_database.execute("INSERT INTO source SELECT NULL, 1, file, text, 0, cells, outline FROM part.source "
                                   "WHERE file = ?",
                                   source.file);
            else
                m_files[source.file] = same;
        }
    }

    const std::string& fileOf(const std::string& file) const {
        return m_files.contains(file) ? m_files.at(file) : file;
    }

    void joinPlaces() {
        std::map<std::tuple<std::string, int, std::string, Id>, Id> sites;
        Site known;
        for (Rows rows = m_database.query("SELECT id, file, line, function, caller FROM main.site");
             rows.next(known.id, known.file, known.line, known.function, known.caller);)
            sites[{known.file, known.line, known.function, known.caller}] = known.id;
        for (const auto& [id, site] : m_run->sites) {
            const Id caller = m_sites[site.caller];
            const auto [row, added] =
                sites.try_emplace({fileOf(site.file), site.line, site.function, caller}, id + m_ids);
            if (added)
                m_database.execute("INSERT INTO main.site VALUES(1,?,?,?,?,?)", row->second, fileOf(site.file),
                                   site.line, site.function, caller);
            m_database.execute("INSERT INTO sites VALUES(?,?)", id, m_sites[id] = row->second);
        }
        for (const auto& [id, function] : m_run->functions) {
            Id& same = m_functions[id] = id + m_ids;
            if (!m_database
                     .query(
                         "SELECT id FROM main.function WHERE (file = ? OR library) AND line = ? AND qualified_name = ? "
                         "AND keras_step = ? AND id NOT IN (SELECT new FROM functions)",
                         fileOf(function.file), function.line, function.qualifiedName, function.kerasStep)
                     .next(same))
                m_database.execute("INSERT INTO main.function VALUES(1,?,?,?,?,?,?,?)", same, function.name,
                                   function.qualifiedName, fileOf(function.file), function.line, function.library,
                                   function.kerasStep);
            m_database.execute("INSERT INTO functions VALUES(?,?)", id, same);
        }
    }

    void translateJson(Id lastFact) {
        const IdTranslation translate = [&](IdKind kind, Id id) {
            return kind == IdKind::Site       ? m_sites[id]
                   : kind == IdKind::Function ? m_functions[id]
                   : id                       ? id + m_ids
                                              : 0;
        };
        Id row = 0;
        std::string kind, text;
        for (Rows rows = m_database.query("SELECT id, kind, data FROM main.observation WHERE id > ?", lastFact);
             rows.next(row, kind, text);)
            m_database.execute("UPDATE main.observation SET data = ? WHERE id = ?",
                               translateFact(kind, text, translate), row);
        for (Rows rows = m_database.query("SELECT rowid, details FROM main.graph WHERE trace > ?", m_ids);
             rows.next(row, text);)
            m_database.execute("UPDATE main.graph SET details = ? WHERE rowid = ?", translateDetails(text, translate),
                               row);
    }

    Database& m_database;
    const MergedPart& m_part;
    std::shared_ptr<const Run> m_run;
    Id m_ids;
    std::map<std::string, std::string> m_files;
    std::map<Id, Id> m_sites, m_functions;
};

struct RemovedAtEnd {
    std::string path;

    ~RemovedAtEnd() {
        std::error_code ignored;
        std::filesystem::remove(path, ignored);
    }
};

} // namespace

void mergeSessions(std::span<const MergedPart> parts, const std::vector<std::string>& notices,
                   const std::string& path) {
    const Destination destination(path);
    const RemovedAtEnd scratch{destination.draftPath() + "-part"};
    parts.front().session->saveCopy(scratch.path);
    std::filesystem::rename(scratch.path, destination.draftPath());
    {
        Database database(destination.draftPath(), Database::Mode::Existing, path);
        database.script("UPDATE run SET ending = 'abandoned' WHERE ending = 'running'");
        for (const MergedPart& part : parts.subspan(1))
            PartCopy(database, part).copy(scratch.path);
        for (const std::string& text : notices)
            database.execute("INSERT INTO notice VALUES(NULL,1,?)", text);
    }
    destination.publish();
}

} // namespace tfscope::session
