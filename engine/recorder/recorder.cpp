#include "recorder/recorder.h"

#include "recorder/attachment.h"
#include "recorder/child_streams.h"
#include "recorder/descendants.h"
#include "recorder/output_relay.h"
#include "recorder/stack_dump.h"
#include "recorder/worker_process.h"
#include "support/files.h"
#include "support/json_fields.h"
#include "support/version.h"

#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <list>
#include <sched.h>
#include <set>
#include <sys/utsname.h>
#include <sys/wait.h>

namespace tfscope::recorder {
namespace {

using session::Ending;

constexpr int64_t millisecond = 1'000'000;
constexpr int64_t commitInterval = 100 * millisecond;
constexpr int64_t checkpointInterval = 500 * millisecond;
constexpr int64_t stopGrace = 2000 * millisecond;

std::string processorName() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (const size_t colon = line.find(": "); line.starts_with("model name") && colon != std::string::npos)
            return line.substr(colon + 2);
    return "unknown";
}

session::RunInfo describeRun(RunOptions options) {
    if (options.directory.empty())
        options.directory = std::filesystem::current_path();
    char startedAt[32];
    const std::time_t now = std::time(nullptr);
    std::strftime(startedAt, sizeof startedAt, "%FT%TZ", std::gmtime(&now));
    utsname system{};
    uname(&system);
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return {.mode = options.eager ? "eager"
                    : options.xla ? "xla"
                                  : "graph",
            .script = options.module
                          ? options.script
                          : (std::filesystem::path(options.directory) / options.script).lexically_normal().string(),
            .arguments = options.arguments,
            .directory = options.directory,
            .options = toJson(options),
            .startedAt = startedAt,
            .originNs = protocol::nowNs(),
            .environment = {{"tfscope", support::releaseVersion()},
                            {"Processor", fmt::format("{}, {} cores usable", processorName(), CPU_COUNT(&cores))},
                            {"System", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}}};
}

std::list<OutputRelay> makeRelays(const RunOptions& options) {
    using Stream = session::ConsoleChunk::Stream;
    const bool pass = options.passOutput && !options.control;
    std::list<OutputRelay> relays;
    relays.emplace_back(Stream::Out, pass ? STDOUT_FILENO : -1);
    // Two pipes to one place would lose the order of the writes, which matters more than telling the streams apart.
    if (!pass || !OutputRelay::sameDestination(STDOUT_FILENO, STDERR_FILENO))
        relays.emplace_back(Stream::Error, pass ? STDERR_FILENO : -1);
    return relays;
}

/// One run, from starting the worker to storing how it ended.
class Supervision {
public:
    Supervision(const RunOptions& options, session::SessionWriter& writer, Checkpointer& checkpointer,
                SignalWatch& signals)
        : m_options(options), m_writer(writer), m_checkpointer(checkpointer), m_signals(signals), m_events(writer, 1),
          m_children(writer), m_relays(makeRelays(options)),
          m_worker(options, m_children.folder(), m_relays.front().scriptEnd(), m_relays.back().scriptEnd()),
          m_listening(options.control), m_lastTick(protocol::nowNs()), m_lastCheckpoint(m_lastTick) {
        m_children.setMainProcess(m_worker.pid());
        for (OutputRelay& relay : m_relays)
            relay.closeScriptEnd();
    }

    Outcome run() {
        std::optional<int> status;
        while (!(status = m_worker.poll())) {
            wait();
            takeEvents();
            for (OutputRelay& relay : m_relays)
                takeOutput(relay);
            takeSignals();
            takeCommands();
            tick();
        }
        if (WIFSIGNALED(*status))
            takeSignals(); // One to the whole job may have reached the script first.
        takeEvents();
        writing([&] { m_children.finish(); });
        drainOutput();
        return finish(*status);
    }

private:
    void wait() {
        std::vector<pollfd> interests{{m_signals.descriptor(), POLLIN, 0},
                                      {m_listening ? STDIN_FILENO : -1, POLLIN, 0}};
        for (const OutputRelay& relay : m_relays)
            interests.push_back(relay.interest());
        poll(interests.data(), interests.size(), waitMs());
    }

    /// The channel has no descriptor to wait on. A ring that was filling is read again at once. Each waking takes a
    /// core from the script, so one that trickles is left longer, unless a window waits for it.
    int waitMs() const {
        if (m_lastRead > (size_t{1} << 20))
            return 0;
        // Only the embedded engine's calls are quick enough to fill a ring between two commits.
        if (m_writer.info().backend != "tensorflow")
            return m_lastRead < (size_t{1} << 15) && !m_listening ? 40 : 10;
        return m_lastRead < (size_t{1} << 18) && !m_listening ? commitInterval / millisecond : 10;
    }

    /// Runs a step that writes the session. After a failure the script goes on, and what it reports is discarded.
    template <class Step>
    void writing(Step step) {
        if (!m_failure.empty())
            return;
        try {
            step();
        } catch (const session::SessionError& error) {
            m_failure = error.what();
        }
    }

    void takeEvents() {
        const auto take = [&](bool store) {
            m_lastRead = m_events.take(m_worker.channel(), store);
            m_children.takeStatuses(m_events.state());
            m_lastRead = std::max(m_lastRead, 4 * m_children.take(store)); // Their rings are smaller.
        };
        writing([&] { take(true); });
        if (!m_failure.empty())
            take(false);
    }

    bool takeOutput(OutputRelay& relay) {
        const std::string_view bytes = relay.pump();
        if (!bytes.empty())
            writing([&] { m_writer.addConsole(relay.stream(), elapsed(), bytes); });
        return !bytes.empty();
    }

    /// A child of the script may hold the pipes open for ever, so this takes what is there and awaits no end.
    void drainOutput() {
        constexpr int maxReads = 256;
        for (OutputRelay& relay : m_relays) {
            relay.flush();
            for (int reads = 0; reads < maxReads && takeOutput(relay); ++reads)
                relay.flush();
            relay.handOver();
        }
    }

    void takeSignals() {
        while (const auto signal = m_signals.next()) {
            // The script has had a first Ctrl-C from the terminal, and may deal with it as it likes.
            if (signal->number == SIGINT && signal->fromTerminal && !std::exchange(m_hadCtrlC, true))
                continue;
            // So may one that saves its state on SIGTERM.
            const bool isHandled = signal->number == SIGTERM && handlesSignal(m_worker.pid(), SIGTERM);
            const bool isFirst = m_signalsSeen.insert(signal->number).second;
            if (signal->asksToStop && !(isHandled && isFirst))
                stop(Ending::Stopped, 128 + signal->number);
            else if (!signal->reachedScript)
                m_worker.signal(signal->number);
        }
    }

    void takeCommands() {
        if (pollfd input{STDIN_FILENO, POLLIN, 0}; !m_listening || poll(&input, 1, 0) <= 0)
            return;
        char buffer[4096];
        const ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
        if (size <= 0) {
            m_listening = false;
            return stop(Ending::Stopped, 128 + SIGINT);
        }
        m_commands.append(buffer, size);
        for (size_t end = 0; (end = m_commands.find('\n')) != std::string::npos; m_commands.erase(0, end + 1)) {
            const std::string_view line(m_commands.data(), end);
            const support::Json command = support::parseJson(line);
            if (support::textMember(command, "command") == "stop")
                stop(Ending::Stopped, 128 + SIGINT);
            else if (command.is_object())
                m_worker.sendCommand(line);
        }
    }

    void stop(Ending ending, int exitStatus) {
        if (m_stop)
            return;
        m_stop = {ending, exitStatus, protocol::nowNs() + stopGrace};
        m_worker.askToStop();
    }

    void tick() {
        const int64_t now = protocol::nowNs();
        m_runningNs += m_writer.info().paused ? 0 : now - m_lastTick;
        m_lastTick = now;
        if (m_options.timeoutSeconds > 0 && static_cast<double>(m_runningNs) > m_options.timeoutSeconds * 1e9)
            stop(Ending::TimedOut, exitTimedOut);
        if (m_stop && now > m_stop->killAt)
            m_worker.killTree();

        WorkerState& state = m_events.state();
        if (!state.started || !state.refusal.empty() ||
            (!std::exchange(state.wantsCommit, false) && now - m_lastCommit < commitInterval))
            return;
        writing([&] {
            m_lastCommit = now;
            m_writer.info().durationNs = elapsed();
            m_writer.commit();
            if (now - m_lastCheckpoint >= checkpointInterval) {
                m_lastCheckpoint = now;
                m_checkpointer.checkpoint();
                lookForChildren();
            }
        });
    }

    /// Importing TensorFlow takes longer than the time between two looks.
    void lookForChildren() {
        if (m_foundChildren ||
            !descendantHasTensorFlow(m_worker.pid(), [&](pid_t child) { return m_children.isRecorded(child); }))
            return;
        m_foundChildren = true;
        addNotSeen(m_writer, "child_processes",
                   m_options.children
                       ? "What a child process did after it loaded TensorFlow. It is no Python of 3.9 or later, or "
                         "was started with -I, -E, -S or an environment that tfscope could not add to."
                       : "What the script's child processes did after they loaded TensorFlow. To record it, leave "
                         "out `--no-children`.");
    }

    Outcome finish(int waitStatus) {
        const WorkerState& state = m_events.state();
        session::RunInfo& info = m_writer.info();
        const int status = WIFSIGNALED(waitStatus) ? 128 + WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
        if (!state.refusal.empty())
            throw std::runtime_error(state.refusal);
        if (!state.started && m_failure.empty() && !m_stop && !m_hadCtrlC)
            throw std::runtime_error(fmt::format("{} ended with status {} before the script could start. Check that it "
                                                 "is a working Python 3.9 or later, or choose another with --python.",
                                                 findInterpreter(m_options.python), status));
        info.durationNs = elapsed();
        info.paused = false;
        info.status = m_stop ? m_stop->exitStatus : status;
        if (m_stop)
            info.ending = m_stop->ending;
        else if (state.interrupted || (m_hadCtrlC && status == 128 + SIGINT))
            info.ending = Ending::Stopped;
        else if (WIFSIGNALED(waitStatus))
            info.ending = m_signalsSeen.contains(WTERMSIG(waitStatus)) ? Ending::Stopped : Ending::Crashed;
        else if (m_events.isGarbled() || state.cutShort == "fault")
            info.ending = Ending::Failed;
        else
            info.ending = state.cutShort.empty() ? Ending::Exited : Ending::MaxCalls;
        if (WIFSIGNALED(waitStatus))
            locateEnd(WTERMSIG(waitStatus));

        writing([&] {
            m_writer.endRun();
            m_checkpointer.checkpoint();
        });
        if (!m_failure.empty())
            return {.run = info.id, .failure = m_failure};
        return {.run = info.id, .ending = info.ending, .exitStatus = info.status.value_or(status)};
    }

    void locateEnd(int signal) {
        session::RunInfo& info = m_writer.info();
        session::ScriptError error = describeSignal(signal);
        error.traceback = m_worker.stackDump();
        error.frames = userFramesOf(error.traceback, m_events.state().userFiles);
        if (!error.frames.empty()) {
            error.file = info.endFile = error.frames.back().file;
            error.line = info.endLine = error.frames.back().line;
        }
        if (info.ending == Ending::Crashed)
            info.error = std::move(error);
    }

    int64_t elapsed() { return m_writer.clock().sinceStart(protocol::nowNs()); }

    struct Stop {
        Ending ending;
        int exitStatus;
        int64_t killAt;
    };

    const RunOptions& m_options;
    session::SessionWriter& m_writer;
    Checkpointer& m_checkpointer;
    SignalWatch& m_signals;
    EventStream m_events;
    ChildStreams m_children;
    std::list<OutputRelay> m_relays;
    WorkerProcess m_worker;

    size_t m_lastRead = 0;
    std::string m_failure;
    std::string m_commands;
    bool m_listening;
    bool m_hadCtrlC = false;
    std::set<int> m_signalsSeen;
    bool m_foundChildren = false;
    std::optional<Stop> m_stop;
    int64_t m_runningNs = 0;
    int64_t m_lastTick;
    int64_t m_lastCommit = 0;
    int64_t m_lastCheckpoint;
};

} // namespace

Recorder::Recorder(const std::string& sessionPath) : m_checkpointer(sessionPath), m_writer(sessionPath) {}

Outcome Recorder::record(const RunOptions& options) {
    m_writer.beginRun(describeRun(options));
    return Supervision(options, m_writer, m_checkpointer, m_signals).run();
}

Outcome Recorder::attach(const RunOptions& options) {
    m_writer.beginRun(describeRun(options));
    return recordAttached(options, m_writer, m_checkpointer);
}

void Recorder::add(const session::Observation& observation) {
    m_writer.selectProcess(1);
    m_writer.add(observation);
    m_writer.commit();
}

} // namespace tfscope::recorder
