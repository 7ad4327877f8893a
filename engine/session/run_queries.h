#pragma once

#include "session/database.h"
#include "session/run.h"

namespace tfscope::session {

/// `live` says whether a recorder has the file; if not, a run that never ended was abandoned.
std::vector<RunInfo> readRunInfos(Database& database, bool live);

/// Fills in a run's tables. Keys that `earlier` has already parsed are shared with it.
Run readRun(Database& database, const RunInfo& info, const Run* earlier);

} // namespace tfscope::session
