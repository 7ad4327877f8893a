#pragma once

#include "recorder/descriptor.h"
#include "recorder/signal_witness.h"

#include <csignal>
#include <optional>
#include <vector>

namespace tfscope::recorder {

/// While it lives, signals that would end this process arrive through a descriptor, as does the end of a child.
class SignalWatch {
public:
    struct Signal {
        int number;
        bool fromTerminal;  ///< Then the worker has had it too.
        bool asksToStop;    ///< SIGINT or SIGTERM, unless we were started with it ignored. Any other is the script's.
        bool reachedScript; ///< It was sent to the whole job.
    };

    SignalWatch();
    ~SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;

    int descriptor() const { return m_pipe.reader.get(); }
    /// The next that someone sent, if one has come.
    std::optional<Signal> next();

    /// Between fork and exec: ignores again what was ignored when we started, as under nohup.
    static void restoreInChild();

private:
    SignalWitness m_witness;
    Pipe m_pipe;
    std::vector<std::pair<int, struct sigaction>> m_previous;
};

/// Whether the process has a handler of its own for the signal.
bool handlesSignal(pid_t process, int number);

} // namespace tfscope::recorder
