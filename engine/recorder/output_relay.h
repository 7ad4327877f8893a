#pragma once

#include "recorder/descriptor.h"
#include "session/session.h"

#include <poll.h>

namespace tfscope::recorder {

/// One output stream of the script, copied unchanged to one of ours.
///
/// If ours is a terminal the script gets a terminal too, so it buffers and colours as it would without us. A slow
/// reader holds the script back, and never the recorder.
class OutputRelay {
public:
    /// `target` is -1 to copy to nowhere.
    OutputRelay(session::ConsoleChunk::Stream stream, int target);

    /// Whether two of our descriptors lead to one place, where the order of writes to them shows.
    static bool sameDestination(int first, int second);

    session::ConsoleChunk::Stream stream() const { return m_stream; }
    int scriptEnd() const { return m_scriptEnd.get(); }
    void closeScriptEnd() { m_scriptEnd.reset(); }

    pollfd interest() const;
    /// Moves what it can without waiting. Returns what it has newly read, valid until the next call.
    std::string_view pump();
    /// Waits until the target has taken all that was read.
    void flush();
    /// If a child of the script can still write, leaves the copying to a process that ends when it has done.
    void handOver();

private:
    void send(int timeoutMs);

    session::ConsoleChunk::Stream m_stream;
    int m_target;
    size_t m_writeSize;
    Descriptor m_source;
    Descriptor m_scriptEnd;
    std::string m_buffer;
    std::string_view m_unsent;
};

} // namespace tfscope::recorder
