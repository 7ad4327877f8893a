#include "console/console_text.h"

#include "support/utf8.h"

namespace tfscope::views {

void ConsoleText::append(const session::ConsoleChunk& chunk) {
    m_lastChunk = chunk.id;
    if (chunk.stream != m_lines.last().stream && !m_lines.last().bytes.isEmpty())
        endLine();
    for (const char byte : chunk.bytes) {
        if (m_escape == Escape::Started)
            m_escape = byte == '[' ? Escape::Parameters : Escape::None;
        else if (m_escape == Escape::Parameters)
            m_escape = byte >= ' ' && byte < '@' ? Escape::Parameters : Escape::None;
        else if (byte == '\x1b')
            m_escape = Escape::Started;
        else if (byte == '\n')
            endLine();
        else if (byte == '\r')
            m_returned = true;
        else
            put(byte, chunk.stream);
    }
}

void ConsoleText::put(char byte, Stream stream) {
    QByteArray& bytes = m_lines.last().bytes;
    if (byte == '\b') {
        while (!bytes.isEmpty() && support::continuesCharacter(bytes.back()))
            bytes.chop(1);
        bytes.chop(1);
        return;
    }
    if (std::exchange(m_returned, false))
        bytes.clear();
    else if (bytes.size() >= longestLine + (support::continuesCharacter(byte) ? 3 : 0))
        endLine();
    m_lines.last().stream = stream;
    m_lines.last().bytes += byte == '\0' ? ' ' : byte;
}

void ConsoleText::endLine() {
    m_returned = false;
    m_lines.append({{}, m_lines.last().stream});
    if (m_lines.size() > mostLines) {
        m_lines.removeFirst();
        ++m_dropped;
    }
}

} // namespace tfscope::views
