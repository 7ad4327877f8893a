#pragma once

#include "recorder/event_stream.h"

#include <list>
#include <set>
#include <sys/types.h>

namespace tfscope::recorder {

/// The processes that join a run by themselves: each puts a ring in a private folder once it uses TensorFlow.
class ChildStreams {
public:
    /// With `firstIsMain`, the first process that joins is the run's own.
    explicit ChildStreams(session::SessionWriter& writer, bool firstIsMain = false);
    ~ChildStreams();
    ChildStreams(const ChildStreams&) = delete;
    ChildStreams& operator=(const ChildStreams&) = delete;

    /// It exists only once a process has joined.
    const std::string& folder() const { return m_folder; }
    void setMainProcess(pid_t pid) { m_processes[pid] = 1; }

    /// Finds the new ones, and takes everybody's events. Returns the most bytes that one had. Throws SessionError.
    size_t take(bool store);
    /// At the end of the run. It says in the session if a process goes on unrecorded.
    void finish();

    bool isRecorded(pid_t pid) const { return m_processes.contains(pid); }
    /// Takes the statuses that a process has reported of its own children.
    void takeStatuses(WorkerState& parent);
    /// Of the process that `firstIsMain` speaks of.
    const WorkerState& mainState() const { return m_mainState; }

private:
    struct Child {
        Child(const std::string& path, session::SessionWriter& writer, session::Id process, pid_t id)
            : channel(path), stream(writer, process), pid(id) {}

        protocol::ChannelReader channel;
        EventStream stream;
        pid_t pid;
    };

    void findNew();
    void adopt(const std::string& path);
    size_t takeFrom(Child& child, bool store);
    void dropEnded();

    session::SessionWriter& m_writer;
    std::string m_folder;
    bool m_awaitsMain;
    std::list<Child> m_children;
    std::map<pid_t, session::Id> m_processes;
    WorkerState m_mainState;
    int64_t m_nextLookNs = 0;
    int64_t m_nextSweepNs = 0;
};

/// Says in the selected process's name that something was not recorded.
void addNotSeen(session::SessionWriter& writer, std::string_view what, std::string_view message);

} // namespace tfscope::recorder
