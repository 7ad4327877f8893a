#include "recorder/signal_watch.h"

namespace tfscope::recorder {
namespace {

volatile sig_atomic_t signalPipe = -1;

void queueSignal(int number, siginfo_t* info, void*) {
    const int savedError = errno;
    const SignalWatch::Signal signal{number, info->si_code == SI_KERNEL};
    [[maybe_unused]] const ssize_t written = write(signalPipe, &signal, sizeof signal);
    errno = savedError;
}

} // namespace

SignalWatch::SignalWatch() {
    m_pipe.reader.makeNonBlocking();
    m_pipe.writer.makeNonBlocking();
    signalPipe = m_pipe.writer.get();
    // SIGPIPE is caught only so that the write fails; unlike ignoring, that is not inherited.
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE}) {
        struct sigaction action {
        }, previous{};
        sigaction(number, nullptr, &previous);
        if (previous.sa_handler == SIG_IGN && number != SIGCHLD)
            continue; // As under nohup.
        action.sa_sigaction = queueSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
        sigaction(number, &action, nullptr);
        m_previous.emplace_back(number, previous);
    }
}

SignalWatch::~SignalWatch() {
    for (const auto& [number, previous] : m_previous)
        sigaction(number, &previous, nullptr);
}

std::optional<SignalWatch::Signal> SignalWatch::next() {
    for (Signal signal{}; read(descriptor(), &signal, sizeof signal) == sizeof signal;)
        if (signal.number == SIGINT || signal.number == SIGTERM || signal.number == SIGHUP)
            return signal;
    return std::nullopt;
}

} // namespace tfscope::recorder
