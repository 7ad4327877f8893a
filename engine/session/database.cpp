#include "session/database.h"

#include <cstring>
#include <fmt/core.h>
#include <sqlite3.h>

namespace tfscope::session {
namespace {

std::string fileUri(const std::string& path, bool immutable) {
    std::string uri = "file:";
    for (const unsigned char letter : path)
        uri += std::isalnum(letter) ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
    return immutable ? uri + "?immutable=1" : uri;
}

std::string explainFailure(sqlite3* handle, const std::string& name) {
    const std::string detail = sqlite3_errmsg(handle);
    const int systemError = sqlite3_system_errno(handle);
    const std::string cause = systemError != 0 ? std::strerror(systemError) : detail;
    switch (sqlite3_errcode(handle)) {
    case SQLITE_FULL:
        return fmt::format("cannot write {}: the disk is full. Free some space, or write elsewhere.", name);
    case SQLITE_NOTADB: return fmt::format("{} is not a tfscope session. `tfscope run SCRIPT` records one.", name);
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_IOERR: return fmt::format("cannot use {}: {}. Check the folder's permissions and space.", name, cause);
    case SQLITE_BUSY: return fmt::format("{} is locked by another program. Close it there, and try again.", name);
    default:
        return fmt::format("{} is damaged or cut off ({}). Copy it again, or record the script again.", name, detail);
    }
}

} // namespace

Rows::~Rows() {
    sqlite3_reset(m_statement);
    sqlite3_clear_bindings(m_statement);
}

bool Rows::step() {
    const int status = sqlite3_step(m_statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        m_database.fail();
    return status == SQLITE_ROW;
}

void Rows::bindInteger(int index, int64_t value) {
    sqlite3_bind_int64(m_statement, index, value);
}

void Rows::bindText(int index, std::string_view text) {
    if (sqlite3_bind_text64(m_statement, index, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8) != SQLITE_OK)
        m_database.fail();
}

void Rows::bindBlob(int index, std::string_view bytes) {
    if (sqlite3_bind_blob64(m_statement, index, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_TRANSIENT) !=
        SQLITE_OK)
        m_database.fail();
}

bool Rows::isNull(int column) const {
    return sqlite3_column_type(m_statement, column) == SQLITE_NULL;
}

int64_t Rows::integer(int column) const {
    return sqlite3_column_int64(m_statement, column);
}

std::string_view Rows::bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(m_statement, column));
    return data ? std::string_view(data, sqlite3_column_bytes(m_statement, column)) : std::string_view();
}

Database::Database(const std::string& path, Mode mode, std::string shownName) : m_name(std::move(shownName)) {
    const int access = mode == Mode::Immutable ? SQLITE_OPEN_READONLY
                       : mode == Mode::Create  ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                               : SQLITE_OPEN_READWRITE;
    const std::string uri = fileUri(path, mode == Mode::Immutable);
    if (sqlite3_open_v2(uri.c_str(), &m_handle, access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
        const std::string message = explainFailure(m_handle, m_name);
        sqlite3_close(m_handle);
        throw SessionError(message);
    }
    // A session may come from anyone: nothing in its schema gets to run.
    for (const int feature :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW})
        sqlite3_db_config(m_handle, feature, 0, nullptr);
    sqlite3_drop_modules(m_handle, nullptr);
    setBusyTimeout(5000);
}

Database::~Database() {
    for (const auto& [sql, statement] : m_statements)
        sqlite3_finalize(statement);
    sqlite3_close(m_handle);
}

sqlite3_stmt* Database::prepare(const char* sql) {
    sqlite3_stmt*& statement = m_statements[sql];
    if (!statement &&
        sqlite3_prepare_v3(m_handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK)
        fail();
    return statement;
}

int64_t Database::integer(const char* sql) {
    int64_t value = 0;
    query(sql).next(value);
    return value;
}

void Database::script(const std::string& sql) {
    if (sqlite3_exec(m_handle, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
        fail();
}

void Database::copyFrom(Database& source) {
    sqlite3_backup* backup = sqlite3_backup_init(m_handle, "main", source.m_handle, "main");
    if (!backup)
        fail();
    const int status = sqlite3_backup_step(backup, -1);
    if (sqlite3_backup_finish(backup) != SQLITE_OK || status != SQLITE_DONE)
        fail();
}

void Database::setBusyTimeout(int milliseconds) {
    sqlite3_busy_timeout(m_handle, milliseconds);
}

void Database::keepLogOnClose() {
    sqlite3_db_config(m_handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::fail() const {
    throw SessionError(explainFailure(m_handle, m_name));
}

} // namespace tfscope::session
