#include "recorder/output_relay.h"

#include <climits>
#include <pty.h>
#include <spawn.h>
#include <sys/stat.h>
#include <termios.h>

namespace tfscope::recorder {
namespace {

constexpr size_t relayBufferSize = size_t{1} << 20;

bool openTerminalLike(int target, Descriptor& master, Descriptor& slave) {
    termios mode{};
    winsize size{};
    if (tcgetattr(target, &mode) != 0)
        return false;
    ioctl(target, TIOCGWINSZ, &size);
    mode.c_oflag &= ~OPOST; // The real terminal translates line ends, once.
    int ends[2];
    if (openpty(&ends[0], &ends[1], nullptr, &mode, &size) != 0)
        return false;
    for (const int end : ends)
        fcntl(end, F_SETFD, FD_CLOEXEC);
    master = Descriptor(ends[0]);
    slave = Descriptor(ends[1]);
    return true;
}

bool isStorageOrSink(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 &&
           (S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(descriptor)));
}

} // namespace

OutputRelay::OutputRelay(session::ConsoleChunk::Stream stream, int target)
    : m_stream(stream), m_target(target),
      // A pipe that polls as writable promises to take only this much without blocking.
      m_writeSize(isStorageOrSink(target) ? relayBufferSize : PIPE_BUF) {
    if (!openTerminalLike(target, m_source, m_scriptEnd)) {
        Pipe pipe;
        m_source = std::move(pipe.reader);
        m_scriptEnd = std::move(pipe.writer);
        fcntl(m_source.get(), F_SETPIPE_SZ, static_cast<int>(relayBufferSize));
    }
    m_source.makeNonBlocking();
    m_buffer.resize(relayBufferSize);
}

bool OutputRelay::sameDestination(int first, int second) {
    struct stat one {
    }, other{};
    if (fstat(first, &one) != 0 || fstat(second, &other) != 0 || (S_ISCHR(one.st_mode) && !isatty(first)))
        return false;
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

pollfd OutputRelay::interest() const {
    return m_unsent.empty() ? pollfd{m_source.get(), POLLIN, 0} : pollfd{m_target, POLLOUT, 0};
}

std::string_view OutputRelay::pump() {
    send(0);
    if (!m_unsent.empty() || !m_source)
        return {};
    const ssize_t size = read(m_source.get(), m_buffer.data(), m_buffer.size());
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR))
            m_source.reset();
        return {};
    }
    const std::string_view fresh(m_buffer.data(), size);
    if (m_target >= 0) {
        m_unsent = fresh;
        send(0);
    }
    return fresh;
}

void OutputRelay::flush() {
    send(-1);
}

void OutputRelay::handOver() {
    if (!m_source)
        return;
    fcntl(m_source.get(), F_SETFL, fcntl(m_source.get(), F_GETFL) & ~O_NONBLOCK);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, m_source.get(), STDIN_FILENO);
    if (m_target >= 0)
        posix_spawn_file_actions_adddup2(&streams, m_target, STDOUT_FILENO);
    else
        posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // In a session of its own, so that it outlasts any signal that the child does.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const char* arguments[]{"cat", nullptr};
    posix_spawn(nullptr, "/bin/cat", &streams, &attributes, const_cast<char* const*>(arguments), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    m_source.reset();
}

void OutputRelay::send(int timeoutMs) {
    for (pollfd target{m_target, POLLOUT, 0}; !m_unsent.empty() && poll(&target, 1, timeoutMs) > 0;) {
        const ssize_t written = write(m_target, m_unsent.data(), std::min(m_unsent.size(), m_writeSize));
        if (written >= 0) {
            m_unsent.remove_prefix(written);
        } else if (errno != EINTR && errno != EAGAIN) {
            // As after `| head`: closing our end gives the script the broken pipe that it would have had.
            m_unsent = {};
            m_source.reset();
        }
    }
}

} // namespace tfscope::recorder
