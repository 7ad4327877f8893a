#pragma once

#include "recorder/descriptor.h"

#include <csignal>
#include <optional>
#include <vector>

namespace tfscope::recorder {

/// While it lives, signals that would end this process arrive through a descriptor, as does the end of a child.
class SignalWatch {
public:
    struct Signal {
        int number;
        bool fromTerminal; ///< Then the worker has had it too.
    };

    SignalWatch();
    ~SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;

    int descriptor() const { return m_pipe.reader.get(); }
    /// The next request to end, if one has come.
    std::optional<Signal> next();

private:
    Pipe m_pipe;
    std::vector<std::pair<int, struct sigaction>> m_previous;
};

} // namespace tfscope::recorder
