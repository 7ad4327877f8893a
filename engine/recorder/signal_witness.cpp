#include "recorder/signal_witness.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace tfscope::recorder {
namespace {

[[noreturn]] void witnessSignals(int socket) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    prctl(PR_SET_NAME, "signal-witness"); // `pkill tfscope` reaches the script no more than it does this.
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(open("/dev/null", O_RDWR), standard);
    for (char number = 0; recv(socket, &number, 1, 0) == 1;) {
        constexpr timespec patience{0, 100'000'000};
        sigemptyset(&signals);
        sigaddset(&signals, number);
        const bool got = sigtimedwait(&signals, nullptr, &patience) > 0;
        send(socket, &got, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

} // namespace

SignalWitness::SignalWitness() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot start the recorder");
    m_socket = Descriptor(ends[0]);
    const Descriptor childEnd(ends[1]);
    m_child = fork();
    if (m_child < 0)
        throw std::system_error(errno, std::generic_category(), "cannot start the recorder");
    if (m_child == 0) {
        m_socket.reset();
        witnessSignals(childEnd.get());
    }
}

SignalWitness::~SignalWitness() {
    kill(m_child, SIGKILL);
    waitpid(m_child, nullptr, 0);
}

bool SignalWitness::alsoGot(int number) {
    auto token = static_cast<char>(number);
    return send(m_socket.get(), &token, 1, MSG_NOSIGNAL) == 1 && recv(m_socket.get(), &token, 1, 0) == 1 && token != 0;
}

} // namespace tfscope::recorder
