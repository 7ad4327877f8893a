#include "gui_process.h"

#include "support/files.h"

#include <cstring>
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tfscope::cli {
namespace {

std::string usableGui(const std::string& what, const std::string& instead) {
    std::string path = support::installedPath("bin/tfscope-gui");
    if (access(path.c_str(), X_OK) != 0)
        throw std::runtime_error(
            fmt::format("{} needs tfscope-gui, which this server build does not have. {}", what, instead));
    // A wheel does not bring Qt, and the loader's own message would not say what to install.
    for (const char* library : {"libQt6Widgets.so.6", "libQt6Svg.so.6"})
        if (!dlopen(library, RTLD_LAZY))
            throw std::runtime_error(
                fmt::format("{} needs Qt 6.4 or later, and {} is missing. On Debian or Ubuntu: sudo apt "
                            "install libqt6widgets6 libqt6svg6 libqt6concurrent6 qt6-qpa-plugins fonts-dejavu-core. {}",
                            what, library, instead));
    return path;
}

void execute(const std::string& program, const std::vector<std::string>& arguments) {
    std::vector<const char*> words{program.c_str()};
    for (const std::string& argument : arguments)
        words.push_back(argument.c_str());
    words.push_back(nullptr);
    execv(program.c_str(), const_cast<char* const*>(words.data()));
}

bool hasDisplay() {
    const auto isSet = [](const char* name) { return std::getenv(name) && *std::getenv(name); };
    return isSet("DISPLAY") || isSet("WAYLAND_DISPLAY") || isSet("QT_QPA_PLATFORM");
}

} // namespace

void openWindow(const std::string& file, bool run) {
    const std::string instead =
        "Record with `tfscope run SCRIPT`, then use `tfscope report` or open the session on a desktop.";
    const std::string gui = usableGui("the window", instead);
    if (!hasDisplay())
        throw std::runtime_error("there is no display for the window. " + instead);
    std::vector<std::string> arguments;
    if (run)
        arguments.emplace_back("--run");
    if (!file.empty())
        arguments.push_back(file);
    execute(gui, arguments);
    throw std::runtime_error(fmt::format("cannot start {}: {}", gui, std::strerror(errno)));
}

int runOffscreen(const std::vector<std::string>& arguments, const std::string& what, const std::string& instead) {
    const std::string gui = usableGui(what, instead);
    const pid_t child = fork();
    if (child == 0) {
        setenv("QT_QPA_PLATFORM", "offscreen", 1);
        execute(gui, arguments);
        _exit(125);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        throw std::runtime_error(fmt::format("{} failed while drawing {}. {}", gui, what, instead));
    return WEXITSTATUS(status);
}

} // namespace tfscope::cli
