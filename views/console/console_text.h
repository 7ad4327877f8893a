#pragma once

#include "session/session.h"

#include <QList>
#include <QString>

namespace tfscope::views {

/// The end of a script's output, as a terminal would leave it: a progress bar overwrites itself, and colour codes go.
class ConsoleText {
public:
    using Stream = session::ConsoleChunk::Stream;
    static constexpr int mostLines = 5000;
    static constexpr int longestLine = 1000; ///< In bytes. Longer ones go on in the next.

    struct Line {
        QByteArray bytes;
        Stream stream = Stream::Out;
    };

    void append(const session::ConsoleChunk& chunk);

    /// Never empty: the last is still being written.
    const QList<Line>& lines() const { return m_lines; }
    /// How many came before them.
    int64_t dropped() const { return m_dropped; }
    session::Id lastChunk() const { return m_lastChunk; }

private:
    enum class Escape { None, Started, Parameters };

    void put(char byte, Stream stream);
    void endLine();

    QList<Line> m_lines{Line()};
    int64_t m_dropped = 0;
    session::Id m_lastChunk = 0;
    Escape m_escape = Escape::None;
    bool m_returned = false;
};

} // namespace tfscope::views
