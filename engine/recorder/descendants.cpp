#include "recorder/descendants.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace tfscope::recorder {
namespace {

/// Empty once the process has ended.
std::string procEntry(pid_t process, std::string_view name) {
    std::ostringstream text;
    text << std::ifstream(fmt::format("/proc/{}/{}", process, name)).rdbuf();
    return text.str();
}

} // namespace

std::vector<pid_t> childrenOf(pid_t process) {
    std::vector<pid_t> found;
    std::error_code error;
    for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), error), end;
         !error && thread != end; thread.increment(error)) {
        std::ifstream children(thread->path() / "children");
        for (pid_t child = 0; children >> child;)
            found.push_back(child);
    }
    return found;
}

bool isRunning(pid_t process) {
    const std::string status = procEntry(process, "stat");
    const size_t name = status.rfind(") ");
    return name != std::string::npos && status[name + 2] != 'Z';
}

bool descendantHasTensorFlow(pid_t process, const std::function<bool(pid_t)>& recorded) {
    return std::ranges::any_of(childrenOf(process), [&](pid_t child) {
        // In this order, since a child that is about to start another program still has its parent's libraries.
        const std::string command = procEntry(child, "cmdline");
        const std::string parentCommand = procEntry(process, "cmdline");
        const bool isOwnProgram = !command.empty() && !parentCommand.empty() && command != parentCommand;
        return (isOwnProgram && !recorded(child) &&
                procEntry(child, "maps").find("/libtensorflow_") != std::string::npos) ||
               descendantHasTensorFlow(child, recorded);
    });
}

} // namespace tfscope::recorder
