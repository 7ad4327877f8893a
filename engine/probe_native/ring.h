#pragma once

#include "probe_native/python.h"
#include "protocol/channel.h"

#include <optional>

namespace tfscope::probe {

/// `Ring(descriptor)`, with `write(frames)`.
struct Ring {
    explicit Ring(PyObject* arguments);
    ~Ring();
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;

    std::optional<protocol::ChannelWriter> writer;
};

} // namespace tfscope::probe
