#include "recorder/checkpointer.h"

#include "session/writer.h"
#include "support/files.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace tfscope::recorder {
namespace {

[[noreturn]] void serveCheckpoints(int socket, const std::string& path) {
    setsid(); // Out of reach of a signal to the recorder's process group.
    prctl(PR_SET_NAME, "tfscope-sync");
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(open("/dev/null", O_RDWR), standard);
    for (char request = 0; recv(socket, &request, 1, 0) == 1;) {
        session::checkpoint(path);
        send(socket, &request, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

} // namespace

Checkpointer::Checkpointer(const std::string& session) {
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
        serveCheckpoints(childEnd.get(), support::resolvedPath(session));
    }
}

Checkpointer::~Checkpointer() {
    shutdown(m_socket.get(), SHUT_RDWR);
    waitpid(m_child, nullptr, 0);
}

void Checkpointer::checkpoint() {
    char token = 0;
    if (send(m_socket.get(), &token, 1, MSG_NOSIGNAL) == 1)
        while (recv(m_socket.get(), &token, 1, 0) < 0 && errno == EINTR) {
        }
}

} // namespace tfscope::recorder
