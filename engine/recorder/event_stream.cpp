#include "recorder/event_stream.h"

#include "formats/format_error.h"

#include <fmt/core.h>

namespace tfscope::recorder {

size_t EventStream::take(protocol::ChannelReader& channel, bool store) {
    const size_t size = channel.read(m_bytes);
    if (size > 0 && store && !m_garbled) {
        m_writer.selectProcess(m_process);
        m_writer.process().endNs = m_writer.clock().sinceStart(protocol::nowNs());
        try {
            m_decoder.decode(m_bytes);
        } catch (const formats::FormatError& error) {
            m_garbled = true;
            m_writer.addNotice(
                fmt::format("Recording stopped, because the worker's events could not be read: {}. The script ran on.",
                            error.what()));
        }
        m_writer.selectProcess(1);
    }
    if (m_garbled || !store)
        m_bytes.clear();
    return size;
}

} // namespace tfscope::recorder
