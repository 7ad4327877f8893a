#pragma once

#include "protocol/channel.h"
#include "recorder/event_decoder.h"

namespace tfscope::recorder {

/// Takes one process's events from its ring into the session.
class EventStream {
public:
    EventStream(session::SessionWriter& writer, session::Id process)
        : m_writer(writer), m_decoder(writer), m_process(process) {}

    /// Returns how many bytes there were. Without `store` they are discarded. Throws SessionError.
    size_t take(protocol::ChannelReader& channel, bool store);

    WorkerState& state() { return m_decoder.state(); }
    session::Id process() const { return m_process; }
    bool isGarbled() const { return m_garbled; }

private:
    session::SessionWriter& m_writer;
    EventDecoder m_decoder;
    session::Id m_process;
    std::string m_bytes;
    bool m_garbled = false;
};

} // namespace tfscope::recorder
