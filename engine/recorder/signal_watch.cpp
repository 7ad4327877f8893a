#include "recorder/signal_watch.h"

#include <fmt/core.h>

#include <fstream>

namespace tfscope::recorder {
namespace {

volatile sig_atomic_t signalPipe = -1;
sigset_t ignoredAtStart;

void queueSignal(int number, siginfo_t* info, void*) {
    const int savedError = errno;
    const SignalWatch::Signal signal{number, info->si_code == SI_KERNEL, false, false};
    [[maybe_unused]] const ssize_t written = write(signalPipe, &signal, sizeof signal);
    errno = savedError;
}

} // namespace

SignalWatch::SignalWatch() {
    m_pipe.reader.makeNonBlocking();
    m_pipe.writer.makeNonBlocking();
    signalPipe = m_pipe.writer.get();
    sigemptyset(&ignoredAtStart);
    // SIGPIPE is caught only so that the write fails.
    std::vector numbers{SIGINT,  SIGTERM,   SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
                        SIGXCPU, SIGVTALRM, SIGPROF, SIGPWR,  SIGIO,   SIGCHLD, SIGPIPE};
    numbers.reserve(NSIG);
    for (int number = SIGRTMIN; number <= SIGRTMAX; ++number)
        numbers.push_back(number);
    for (const int number : numbers) {
        struct sigaction action {
        }, previous{};
        action.sa_sigaction = queueSignal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
        sigaction(number, &action, &previous);
        m_previous.emplace_back(number, previous);
        if (previous.sa_handler == SIG_IGN && number != SIGCHLD)
            sigaddset(&ignoredAtStart, number);
    }
}

SignalWatch::~SignalWatch() {
    for (const auto& [number, previous] : m_previous)
        sigaction(number, &previous, nullptr);
}

std::optional<SignalWatch::Signal> SignalWatch::next() {
    for (Signal signal{}; read(descriptor(), &signal, sizeof signal) == sizeof signal;) {
        const int number = signal.number;
        if (number == SIGCHLD || number == SIGPIPE)
            continue;
        signal.asksToStop = (number == SIGINT || number == SIGTERM) && sigismember(&ignoredAtStart, number) == 0;
        signal.reachedScript = m_witness.alsoGot(number);
        return signal;
    }
    return std::nullopt;
}

void SignalWatch::restoreInChild() {
    for (int number = 1; number < NSIG; ++number) {
        if (sigismember(&ignoredAtStart, number) == 1)
            std::signal(number, SIG_IGN);
    }
}

bool handlesSignal(pid_t process, int number) {
    std::ifstream status(fmt::format("/proc/{}/status", process));
    uint64_t caught = 0;
    for (std::string word; status >> word;) {
        if (word == "SigCgt:")
            status >> std::hex >> caught;
    }
    return (caught >> (number - 1) & 1) != 0;
}

} // namespace tfscope::recorder
