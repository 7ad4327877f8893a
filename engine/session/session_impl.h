#pragma once

#include "session/database.h"
#include "session/session.h"

#include <mutex>

namespace tfscope::session {

struct Session::Impl {
    std::string path;
    std::string resolved;
    /// Whether a recorder had the file when it was opened. If not, its content never changes.
    bool openedLive = false;
    /// Guards the rest. Each query takes it alone, so a long scan does not hold up a short one.
    std::mutex mutex;
    std::unique_ptr<Database> database;

    struct Snapshot {
        int64_t revision = 0;
        std::shared_ptr<const Run> run;
    };
    std::map<Id, Snapshot> snapshots;
};

} // namespace tfscope::session
