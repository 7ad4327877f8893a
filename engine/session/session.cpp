#include "session/session.h"

#include "session/destination.h"
#include "session/run_queries.h"
#include "session/schema.h"
#include "session/session_impl.h"
#include "support/files.h"
#include "support/json_fields.h"

#include <cstring>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tfscope::session {
namespace {

/// One consistent view of a file that is being written.
class ReadTransaction {
public:
    explicit ReadTransaction(Database& database) : m_database(database) { database.execute("BEGIN"); }
    ReadTransaction(const ReadTransaction&) = delete;
    ReadTransaction& operator=(const ReadTransaction&) = delete;
    ~ReadTransaction() {
        try {
            m_database.execute("ROLLBACK");
        } catch (const SessionError&) {
            // A failed query has ended it already.
        }
    }

private:
    Database& m_database;
};

void requireRegularFile(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0)
        throw SessionError(fmt::format("cannot open {}: {}. Check the path.", path, std::strerror(errno)));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        throw SessionError(fmt::format("{} is {}, not a tfscope session. `tfscope run SCRIPT` records one.", path,
                                       S_ISDIR(status.st_mode) ? "a folder" : "empty"));
}

std::unique_ptr<Database> openForReading(const std::string& resolved, const std::string& name, bool live) {
    // A log holds the last commits of a recorder that is running, or was killed.
    if (live || access((resolved + "-wal").c_str(), F_OK) == 0 || access((resolved + "-journal").c_str(), F_OK) == 0) {
        try {
            auto database = std::make_unique<Database>(resolved, Database::Mode::Existing, name);
            database->script("PRAGMA query_only = ON; SELECT count(*) FROM sqlite_schema");
            return database;
        } catch (const SessionError&) {
            if (live)
                throw;
            // In a read-only folder the log cannot be replayed. The file alone is at most a second behind.
        }
    }
    return std::make_unique<Database>(resolved, Database::Mode::Immutable, name);
}

} // namespace

Session::Session(const std::string& path) : m_impl(std::make_unique<Impl>()) {
    requireRegularFile(path);
    m_impl->path = path;
    m_impl->resolved = support::resolvedPath(path);
    m_impl->openedLive = Destination::isBeingWritten(m_impl->resolved);
    m_impl->database = openForReading(m_impl->resolved, path, m_impl->openedLive);
    if (checkFormat(*m_impl->database) < std::ssize(migrations())) {
        // The user's file stays as it is, so the release that wrote it can still read it.
        auto copy = std::make_unique<Database>("", Database::Mode::Create, path);
        copy->copyFrom(*m_impl->database);
        migrate(*copy);
        m_impl->database = std::move(copy);
    }
    if (runs().empty())
        throw SessionError(fmt::format("{} is damaged: it holds no run. Record the script again.", path));
}

Session::~Session() = default;

const std::string& Session::path() const {
    return m_impl->path;
}

int64_t Session::revision() const {
    // The lock is looked at first: once it is free, what is read afterwards is final.
    const bool live = m_impl->openedLive && Destination::isBeingWritten(m_impl->resolved);
    const std::lock_guard lock(m_impl->mutex);
    return 2 * m_impl->database->integer("PRAGMA data_version") + (live ? 1 : 0);
}

void Session::saveCopy(const std::string& path) const {
    if (support::resolvedPath(path) == m_impl->resolved)
        return;
    const Destination destination(path);
    {
        Database copy(destination.draftPath(), Database::Mode::Create, path);
        const std::lock_guard lock(m_impl->mutex);
        copy.copyFrom(*m_impl->database);
        copy.script("PRAGMA journal_mode = DELETE");
    }
    destination.publish();
}

std::vector<RunInfo> Session::runs() const {
    const bool live = revision() % 2 == 1;
    const std::lock_guard lock(m_impl->mutex);
    return readRunInfos(*m_impl->database, live);
}

std::shared_ptr<const Run> Session::run(Id run) const {
    const int64_t current = revision();
    const std::lock_guard lock(m_impl->mutex);
    Impl::Snapshot& snapshot = m_impl->snapshots[run];
    if (snapshot.run && snapshot.revision == current)
        return snapshot.run;
    const ReadTransaction transaction(*m_impl->database);
    for (const RunInfo& info : readRunInfos(*m_impl->database, current % 2 == 1)) {
        if (info.id == run) {
            snapshot = {current, std::make_shared<const Run>(readRun(*m_impl->database, info, snapshot.run.get()))};
            return snapshot.run;
        }
    }
    throw SessionError(fmt::format("{} has no run {}.", m_impl->path, run));
}

std::string Session::graphDef(Id run, Id trace, GraphVariant variant) const {
    const std::lock_guard lock(m_impl->mutex);
    std::string bytes;
    m_impl->database
        ->query("SELECT graph_def FROM graph WHERE run = ? AND trace = ? AND variant = ?", run, trace, variant)
        .next(bytes);
    return bytes;
}

GraphDetails Session::graphDetails(Id run, Id trace, GraphVariant variant) const {
    std::string text;
    {
        const std::lock_guard lock(m_impl->mutex);
        m_impl->database
            ->query("SELECT details FROM graph WHERE run = ? AND trace = ? AND variant = ?", run, trace, variant)
            .next(text);
    }
    const support::Json json = support::parseJson(text);
    GraphDetails details;
    for (const auto& [function, sites] : support::member(json, "sites").items()) {
        std::vector<Id>& ids = details.sites[function];
        for (const support::Json& site : sites)
            ids.push_back(support::toInteger(site));
    }
    for (const auto& [function, layers] : support::member(json, "layers").items()) {
        const std::string parts = support::textMember(support::member(json, "parts"), function.c_str());
        std::vector<NodeTag>& tags = details.tags[function];
        for (size_t index = 0; index < parts.size(); ++index)
            tags.push_back({support::toInteger(support::element(layers, index)), static_cast<StepPart>(parts[index])});
    }
    for (const support::Json& capture : support::arrayMember(json, "captures"))
        details.captures.push_back({support::textMember(capture, "node"), support::textMember(capture, "kind"),
                                    support::textMember(capture, "name"), support::integerMember(capture, "bytes"),
                                    support::textMember(capture, "shape")});
    for (const support::Json& constant : support::arrayMember(json, "constants"))
        details.constants.push_back({support::textMember(constant, "node"), support::integerMember(constant, "bytes"),
                                     support::integerMember(constant, "site")});
    for (const auto& [node, origins] : support::member(json, "origins").items())
        details.origins[node] = support::toTexts(origins);
    return details;
}

std::vector<Program> Session::programs(Id run) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<Program> found;
    Program row;
    for (Rows rows = m_impl->database->query("SELECT id, xla_id, name, length(hlo) > 0, process FROM program "
                                             "WHERE run = ? ORDER BY process, xla_id",
                                             run);
         rows.next(row.id, row.xlaId, row.name, row.stored, row.process);)
        found.push_back(row);
    return found;
}

std::string Session::programHlo(Id run, Id program) const {
    const std::lock_guard lock(m_impl->mutex);
    std::string bytes;
    m_impl->database->query("SELECT hlo FROM program WHERE run = ? AND id = ?", run, program).next(bytes);
    return bytes;
}

std::vector<Observation> Session::observations(Id run, std::string_view kind, Id after) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<Observation> found;
    Observation row{.kind = std::string(kind)};
    for (Rows rows = m_impl->database->query("SELECT id, trace, call, site, time_ns, data, process FROM observation "
                                             "WHERE run = ? AND kind = ? AND id > ? ORDER BY id",
                                             run, kind, after);
         rows.next(row.id, row.trace, row.call, row.site, row.timeNs, row.data, row.process);)
        found.push_back(row);
    return found;
}

std::vector<ConsoleChunk> Session::console(Id run, Id after, size_t maxBytes) const {
    const std::lock_guard lock(m_impl->mutex);
    std::vector<ConsoleChunk> chunks;
    ConsoleChunk chunk;
    size_t size = 0;
    for (Rows rows = m_impl->database->query("SELECT id, time_ns, stream, bytes FROM console WHERE run = ? AND id > ?",
                                             run, after);
         size < maxBytes && rows.next(chunk.id, chunk.timeNs, chunk.stream, chunk.bytes); size += chunk.bytes.size())
        chunks.push_back(chunk);
    return chunks;
}

bool isSessionFile(const std::string& path) {
    // Through SQLite, because closing a descriptor of our own would drop the locks of this process's connections.
    try {
        requireRegularFile(path);
        Database database(support::resolvedPath(path), Database::Mode::Immutable, path);
        database.script("PRAGMA writable_schema = ON"); // Lets the header of a cut-off file be read.
        return database.integer("PRAGMA application_id") == applicationId;
    } catch (const SessionError&) {
        return false;
    }
}

} // namespace tfscope::session
