#pragma once

// The tables of docs/contributors/session.md, and how an older file is brought up to date.

#include "session/database.h"

#include <span>

namespace tfscope::session {

/// "TFSC", in SQLite's header.
constexpr int64_t applicationId = 0x54465343;

/// Script N takes a session from format version N to N + 1, so their number is the current version.
/// A released script never changes: a new format adds one.
std::span<const char* const> migrations();

/// Runs the scripts that the database has not had yet.
void migrate(Database& database, std::span<const char* const> scripts = migrations());

/// Throws, naming the cause, unless the database is a session that this release can read. Returns its format version.
int64_t checkFormat(Database& database);

} // namespace tfscope::session
