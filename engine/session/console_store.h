#pragma once

#include "session/database.h"
#include "session/writer.h"

#include <deque>

namespace tfscope::session {

/// Keeps the start and the end of one run's console output, and counts what lay between.
class ConsoleStore {
public:
    ConsoleStore(Id run, Limits limits) : m_run(run), m_limits(limits), m_headRoom(limits.consoleHeadBytes) {}

    void add(ConsoleChunk::Stream stream, int64_t timeNs, std::string_view bytes);
    /// The end of the output is known, and stored, only by the run's `last` flush.
    void flush(Database& database, std::map<std::string, int64_t>& counters, bool last);

private:
    void store(Database& database, const ConsoleChunk& chunk) const;

    Id m_run;
    Limits m_limits;
    int64_t m_headRoom;
    std::deque<ConsoleChunk> m_head;
    std::deque<ConsoleChunk> m_tail;
    int64_t m_tailBytes = 0;
    int64_t m_omitted = 0;
    int64_t m_counted = 0;
};

} // namespace tfscope::session
