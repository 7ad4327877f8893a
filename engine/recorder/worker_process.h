#pragma once

#include "protocol/channel.h"
#include "recorder/descriptor.h"
#include "recorder/run_options.h"
#include "support/json_fields.h"

#include <optional>

namespace tfscope::recorder {

/// What every recorded process is told: the fields of tfscope_worker/options.py that need no descriptor.
support::Json workerSettings(const RunOptions& options, const std::string& ringFolder);

/// The Python process that runs the script. It dies with this object, and with this process.
class WorkerProcess {
public:
    /// Throws std::runtime_error if it cannot be started.
    WorkerProcess(const RunOptions& options, const std::string& ringFolder, int standardOutput, int standardError);
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    protocol::ChannelReader& channel() { return m_channel; }
    pid_t pid() const { return m_pid; }
    void sendCommand(std::string_view line);

    /// Its wait status, once it has ended.
    std::optional<int> poll();
    void signal(int number) const;
    /// Has it dump its stack and unwind the script.
    void askToStop() const;
    /// Kills it, and every process that it has started.
    void killTree() const;

    /// What faulthandler wrote on a crash or a stop.
    std::string stackDump() const;

private:
    protocol::ChannelReader m_channel;
    Descriptor m_commands;
    Descriptor m_faults;
    pid_t m_pid = -1;
    std::optional<int> m_status;
};

} // namespace tfscope::recorder
