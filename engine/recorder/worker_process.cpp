#include "recorder/worker_process.h"

#include "recorder/descendants.h"
#include "recorder/signal_watch.h"
#include "support/engine_python.h"
#include "support/files.h"
#include "support/json_fields.h"
#include "support/version.h"

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace tfscope::recorder {
namespace {

/// A real-time signal, which scripts do not use.
int stopSignal() {
    return SIGRTMIN + 7;
}

void killWithDescendants(pid_t process) {
    kill(process, SIGSTOP); // So that it starts no more.
    for (const pid_t child : childrenOf(process))
        killWithDescendants(child);
    kill(process, SIGKILL);
}

} // namespace

support::Json workerSettings(const RunOptions& options, const std::string& ringFolder) {
    support::Json json = support::parseJson(toJson(options));
    json.erase("script");
    json.erase("arguments");
    json.update({{"live_output", options.control},
                 {"version", support::releaseVersion()},
                 {"library", support::installedPath("lib/tfscope")},
                 {"engine_python", support::enginePython()},
                 {"rings", ringFolder},
                 {"recorder", getpid()}});
    return json;
}

WorkerProcess::WorkerProcess(const RunOptions& options, const std::string& ringFolder, int standardOutput,
                             int standardError)
    : m_faults(memfd_create("tfscope-faults", MFD_CLOEXEC)) {
    const std::string python = findInterpreter(options.python);
    const std::string entry = support::workerEntry("start_worker.py");
    if (access(entry.c_str(), R_OK) != 0)
        throw std::runtime_error(fmt::format("{} is missing. Build or install tfscope again.", entry));
    Pipe commands;
    Pipe failure;
    support::Json settings = workerSettings(options, ringFolder);
    settings.update({{"channel_fd", m_channel.descriptor()},
                     {"command_fd", commands.reader.get()},
                     {"fault_fd", m_faults.get()},
                     {"stop_signal", stopSignal()}});
    const std::string variable = support::dumpJson(settings);

    // The script's name and arguments travel as arguments, since they need not be UTF-8.
    std::vector<const char*> arguments{python.c_str(), entry.c_str(), options.script.c_str()};
    for (const std::string& argument : options.arguments)
        arguments.push_back(argument.c_str());
    arguments.push_back(nullptr);

    const pid_t parent = getpid();
    m_pid = fork();
    if (m_pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        SignalWatch::restoreInChild();
        if (getppid() != parent)
            _exit(125);
        if (options.control)
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(standardOutput, STDOUT_FILENO);
        dup2(standardError, STDERR_FILENO);
        for (const int inherited : {m_channel.descriptor(), commands.reader.get(), m_faults.get()})
            fcntl(inherited, F_SETFD, 0);
        setenv("TFSCOPE_WORKER", variable.c_str(), 1);
        if (options.directory.empty() || chdir(options.directory.c_str()) == 0)
            execv(python.c_str(), const_cast<char* const*>(arguments.data()));
        const int error = errno;
        [[maybe_unused]] const ssize_t told = write(failure.writer.get(), &error, sizeof error);
        _exit(125);
    }
    int error = errno;
    failure.writer.reset();
    if (m_pid < 0 || read(failure.reader.get(), &error, sizeof error) > 0) {
        if (m_pid > 0)
            waitpid(m_pid, nullptr, 0);
        throw std::runtime_error(
            fmt::format("cannot start {}: {}. Choose another with --python.", python, std::strerror(error)));
    }
    m_commands = std::move(commands.writer);
    m_commands.makeNonBlocking();
}

WorkerProcess::~WorkerProcess() {
    if (!m_status) {
        killTree();
        waitpid(m_pid, nullptr, 0);
    }
}

void WorkerProcess::sendCommand(std::string_view line) {
    // A worker that reads no commands must not block the recorder: past the pipe's capacity they are dropped.
    const std::string whole = std::string(line) + '\n';
    [[maybe_unused]] const ssize_t written = write(m_commands.get(), whole.data(), whole.size());
}

std::optional<int> WorkerProcess::poll() {
    if (int status = 0; !m_status && waitpid(m_pid, &status, WNOHANG) == m_pid)
        m_status = status;
    return m_status;
}

void WorkerProcess::signal(int number) const {
    if (!m_status)
        kill(m_pid, number);
}

void WorkerProcess::askToStop() const {
    signal(stopSignal());
}

void WorkerProcess::killTree() const {
    if (!m_status)
        killWithDescendants(m_pid);
}

std::string WorkerProcess::stackDump() const {
    std::string dump(size_t{1} << 18, '\0');
    dump.resize(std::max<ssize_t>(pread(m_faults.get(), dump.data(), dump.size(), 0), 0));
    return dump;
}

} // namespace tfscope::recorder
