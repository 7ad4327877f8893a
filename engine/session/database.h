#pragma once

// A thin layer over SQLite, for this library's own files. Values are always bound, never pasted into SQL.

#include "session/session_error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace tfscope::session {

class Database;

struct Blob {
    std::string_view bytes;
};

/// One execution of a statement, which ends with this object.
class Rows {
public:
    Rows(const Database& database, sqlite3_stmt* statement) : m_database(database), m_statement(statement) {}
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows();

    template <class... Values>
    Rows(const Database& database, sqlite3_stmt* statement, const Values&... values) : Rows(database, statement) {
        int index = 0;
        (bind(++index, values), ...);
    }

    /// Reads the next row's columns in order. False at the end.
    template <class... Values>
    bool next(Values&... values) {
        if (!step())
            return false;
        [[maybe_unused]] int column = 0;
        (read(column++, values), ...);
        return true;
    }

private:
    template <class Value>
    static constexpr bool isInteger = std::is_integral_v<Value> || std::is_enum_v<Value>;

    template <class Value>
    void bind(int index, const Value& value) {
        if constexpr (isInteger<Value>)
            bindInteger(index, static_cast<int64_t>(value));
        else if constexpr (std::is_same_v<Value, Blob>)
            bindBlob(index, value.bytes);
        else if constexpr (std::is_convertible_v<Value, std::string_view>)
            bindText(index, value);
        else if (value)
            bind(index, *value);
    }

    template <class Value>
    void read(int column, Value& value) {
        if constexpr (isInteger<Value>)
            value = static_cast<Value>(integer(column));
        else if constexpr (std::is_same_v<Value, std::string>)
            value = bytes(column);
        else if (isNull(column))
            value.reset();
        else
            read(column, value.emplace());
    }

    bool step();
    void bindInteger(int index, int64_t value);
    void bindText(int index, std::string_view text);
    void bindBlob(int index, std::string_view bytes);
    bool isNull(int column) const;
    int64_t integer(int column) const;
    std::string_view bytes(int column) const;

    const Database& m_database;
    sqlite3_stmt* m_statement;
};

class Database {
public:
    enum class Mode {
        Create,
        Existing,
        Immutable, ///< Read-only, with no locks and no side files: for a file that nobody writes.
    };

    /// `shownName` is the file that errors speak of. An empty path gives a private temporary database.
    Database(const std::string& path, Mode mode, std::string shownName);
    ~Database();
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;

    /// `sql` is a literal: its address keys the cache of prepared statements.
    template <class... Values>
    Rows query(const char* sql, const Values&... values) {
        return Rows(*this, prepare(sql), values...);
    }

    template <class... Values>
    void execute(const char* sql, const Values&... values) {
        query(sql, values...).next();
    }

    int64_t integer(const char* sql);
    void script(const std::string& sql);
    /// Replaces the whole content with that of another database.
    void copyFrom(Database& source);
    void setBusyTimeout(int milliseconds);
    /// Leaves the write-ahead log alone when the connection closes.
    void keepLogOnClose();

    [[noreturn]] void fail() const;
    const std::string& name() const { return m_name; }

private:
    sqlite3_stmt* prepare(const char* sql);

    sqlite3* m_handle = nullptr;
    std::string m_name;
    std::unordered_map<const char*, sqlite3_stmt*> m_statements;
};

} // namespace tfscope::session
