#include "session/console_store.h"

#include "support/format.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace tfscope::session {
namespace {

void appendOutput(std::deque<ConsoleChunk>& chunks, ConsoleChunk::Stream stream, int64_t timeNs,
                  std::string_view bytes) {
    constexpr size_t mergedSize = 1 << 14;
    if (bytes.empty())
        return;
    if (chunks.empty() || chunks.back().stream != stream || chunks.back().bytes.size() >= mergedSize)
        chunks.push_back({.timeNs = timeNs, .stream = stream});
    chunks.back().bytes += bytes;
}

} // namespace

void ConsoleStore::add(ConsoleChunk::Stream stream, int64_t timeNs, std::string_view bytes) {
    const int64_t kept = std::min(m_headRoom, std::ssize(bytes));
    m_headRoom -= kept;
    appendOutput(m_head, stream, timeNs, bytes.substr(0, kept));
    appendOutput(m_tail, stream, timeNs, bytes.substr(kept));
    m_tailBytes += std::ssize(bytes) - kept;
    while (!m_tail.empty() && m_tailBytes - std::ssize(m_tail.front().bytes) >= m_limits.consoleTailBytes) {
        m_tailBytes -= std::ssize(m_tail.front().bytes);
        m_omitted += std::ssize(m_tail.front().bytes);
        m_tail.pop_front();
    }
}

void ConsoleStore::flush(Database& database, std::map<std::string, int64_t>& counters, bool last) {
    for (const ConsoleChunk& chunk : std::exchange(m_head, {}))
        store(database, chunk);
    if (last && !m_tail.empty()) {
        if (m_omitted > 0)
            store(database,
                  {.timeNs = m_tail.front().timeNs,
                   .stream = ConsoleChunk::Stream::Note,
                   .bytes = fmt::format("\n[{} of output are not in the session]\n", support::formatBytes(m_omitted))});
        for (const ConsoleChunk& chunk : std::exchange(m_tail, {}))
            store(database, chunk);
        m_tailBytes = 0;
    }
    // Until then the tail counts as omitted, since a kill would lose it.
    const int64_t absent = m_omitted + m_tailBytes;
    if (absent != m_counted)
        counters["console_bytes_omitted"] += absent - std::exchange(m_counted, absent);
}

void ConsoleStore::store(Database& database, const ConsoleChunk& chunk) const {
    database.execute("INSERT INTO console VALUES(NULL,?,?,?,?)", m_run, chunk.timeNs, chunk.stream, Blob{chunk.bytes});
}

} // namespace tfscope::session
