#include "recorder/child_streams.h"

#include "recorder/descendants.h"
#include "session/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace tfscope::recorder {
namespace {

constexpr int64_t lookEveryNs = 20'000'000;
constexpr int64_t sweepEveryNs = 500'000'000;
/// Helpers such as a fork server end a moment after the script.
constexpr int lastWaitMs = 300;

bool isOwnFolder(const std::string& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

} // namespace

void addNotSeen(session::SessionWriter& writer, std::string_view what, std::string_view message) {
    writer.add(session::Observation{.kind = std::string(facts::NotSeen::kind),
                                    .timeNs = writer.clock().sinceStart(protocol::nowNs()),
                                    .data = support::dumpJson({{"what", what}, {"message", message}})});
}

ChildStreams::ChildStreams(session::SessionWriter& writer, bool firstIsMain)
    : m_writer(writer), m_awaitsMain(firstIsMain) {
    std::random_device random;
    std::error_code error;
    const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
    m_folder = std::filesystem::absolute(error ? "/tmp" : temporary) /
               fmt::format("tfscope-rings-{:08x}{:08x}{:08x}", random(), random(), random());
}

ChildStreams::~ChildStreams() {
    std::error_code ignored;
    if (isOwnFolder(m_folder))
        std::filesystem::remove_all(m_folder, ignored);
}

void ChildStreams::findNew() {
    if (!isOwnFolder(m_folder))
        return;
    std::set<std::string> paths; // Their names begin with the time, so a parent comes before its child.
    std::error_code error;
    for (std::filesystem::directory_iterator entry(m_folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (entry->path().extension() == ".ring")
            paths.insert(entry->path());
    }
    for (const std::string& path : paths) {
        adopt(path);
        std::filesystem::remove(path, error);
    }
}

/// The name is TIME-PID-PARENT-KIND.ring, where the parent is the nearest ancestor that is recorded.
void ChildStreams::adopt(const std::string& path) {
    long long timeNs = 0;
    pid_t pid = 0;
    pid_t parent = 0;
    char kind = 0;
    if (std::sscanf(std::filesystem::path(path).filename().c_str(), "%lld-%d-%d-%c", &timeNs, &pid, &parent, &kind) !=
        4)
        return;
    session::Id process = 1;
    if (!std::exchange(m_awaitsMain, false)) {
        const int64_t startNs = m_writer.clock().sinceStart(timeNs);
        process = m_writer.addProcess(
            {.parent = isRecorded(parent) ? m_processes[parent] : 1, .pid = pid, .startNs = startNs, .endNs = startNs},
            kind == 'f');
    }
    m_processes[pid] = process;
    try {
        m_children.emplace_back(path, m_writer, process, pid);
    } catch (const std::system_error& error) {
        addNotSeen(m_writer, "child_processes", fmt::format("What a child process did: {}.", error.what()));
    }
}

size_t ChildStreams::takeFrom(Child& child, bool store) {
    const size_t size = child.stream.take(child.channel, store);
    WorkerState& state = child.stream.state();
    takeStatuses(state);
    if (child.stream.process() == 1 && size > 0)
        m_mainState = state;
    return size;
}

size_t ChildStreams::take(bool store) {
    const int64_t now = protocol::nowNs();
    size_t most = 0;
    // A fork's events name what its parent had reported, so one that is found now is read only in the next round.
    for (Child& child : m_children)
        most = std::max(most, takeFrom(child, store));
    if (now >= m_nextSweepNs && store) {
        m_nextSweepNs = now + sweepEveryNs;
        dropEnded();
    }
    if (now >= m_nextLookNs) {
        m_nextLookNs = now + lookEveryNs;
        findNew();
    }
    return most;
}

void ChildStreams::dropEnded() {
    m_children.remove_if([&](Child& child) {
        if (isRunning(child.pid))
            return false;
        takeFrom(child, true);
        return true;
    });
}

void ChildStreams::takeStatuses(WorkerState& parent) {
    if (!parent.endedChildren.empty())
        findNew();
    for (const auto& [pid, status] : std::exchange(parent.endedChildren, {})) {
        if (isRecorded(pid)) {
            m_writer.selectProcess(m_processes[pid]);
            m_writer.process().status = status;
            if (status != 0 && status != 128 + SIGTERM) { // Which is how a pool ends its workers.
                const std::string how =
                    status > 128 ? fmt::format("was ended by signal {} ({})", status - 128, strsignal(status - 128))
                                 : fmt::format("exited with status {}", status);
                m_writer.addNotice(fmt::format("The child process {} (pid {}) {}.", m_writer.process().name, pid, how));
            }
            m_writer.selectProcess(1);
        }
    }
}

void ChildStreams::finish() {
    const auto goesOn = [](Child& child) { return child.stream.process() != 1 && !child.stream.state().finished; };
    findNew();
    for (int waitedMs = 0; waitedMs == 0 || (waitedMs < lastWaitMs && std::ranges::any_of(m_children, goesOn));
         waitedMs += 10) {
        usleep(waitedMs ? 10'000 : 0);
        take(true);
        dropEnded();
    }
    if (std::ranges::any_of(m_children, [&](Child& child) { return goesOn(child) && child.stream.state().hasTraced; }))
        addNotSeen(m_writer, "child_processes",
                   "What a child process did after the script had ended. To record it, have the script wait for it.");
}

} // namespace tfscope::recorder
