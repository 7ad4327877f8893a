#include "support/child_program.h"

#include "support/files.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <memory>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tfscope::support {
namespace {

using MemoryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Unlike a pipe, it takes any amount without a reader.
MemoryFile memoryFile() {
    return {fdopen(memfd_create("tfscope", MFD_CLOEXEC), "w+"), std::fclose};
}

} // namespace

ProgramResult runProgram(const std::vector<std::string>& command, std::string_view input, unsigned seconds) {
    std::vector<char*> words(command.size() + 1);
    for (size_t index = 0; index < command.size(); ++index)
        words[index] = const_cast<char*>(command[index].c_str());
    const MemoryFile in = memoryFile();
    const MemoryFile out = memoryFile();
    if (in) {
        writeStream(in.get(), "a child's input", [input](const Sink& sink) { sink(input); });
        std::rewind(in.get());
    }
    const pid_t child = in && out ? fork() : -1;
    if (child < 0)
        throw std::runtime_error(fmt::format("cannot start {}: {}.", command.front(), std::strerror(errno)));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(fileno(in.get()), STDIN_FILENO);
        dup2(fileno(out.get()), STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        alarm(seconds);
        execv(words.front(), words.data());
        _exit(127);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return {readFile(fmt::format("/proc/self/fd/{}", fileno(out.get()))), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

} // namespace tfscope::support
