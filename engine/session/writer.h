#pragma once

#include "session/run_clock.h"
#include "session/session.h"

namespace tfscope::session {

/// How much of each bulky part a run keeps. Whatever is past a limit is counted in Run::counters.
struct Limits {
    int64_t callRows = 500'000; ///< Cached calls after these are aggregated.
    int64_t opRows = 20'000'000;
    int64_t phaseRows = 500'000;
    int64_t consoleHeadBytes = int64_t{16} << 20;
    int64_t consoleTailBytes = int64_t{1} << 20;
    int64_t programBytes = int64_t{128} << 20;
    int64_t repeatedProgramBytes = int64_t{32} << 20; ///< Past this, the room is kept for functions that have none yet.
};

/// Writes a session, one run after another. Not thread-safe; every method can throw SessionError.
///
/// The file appears at its path at the first commit, so a recording that never starts replaces nothing.
class SessionWriter {
public:
    /// Refuses a path that holds anything but a session, or that another writer has.
    explicit SessionWriter(const std::string& path, Limits limits = {});
    /// Leaves one self-contained file, without what has not been committed.
    ~SessionWriter();

    const std::string& path() const;

    /// Starts the next run, to which all that follows belongs. Returns its id.
    Id beginRun(const RunInfo& info);
    /// The current run. Changes are stored at the next commit.
    RunInfo& info();
    RunClock& clock();
    /// Commits the run with its `info()`, whose ending the caller has set.
    void endRun();
    /// Makes everything so far visible to readers, and safe from a kill.
    void commit();

    /// A run begins with the script's own process, whose status is the run's. Returns the new one's id.
    Id addProcess(Process process, bool isFork = false);
    /// The rows that follow belong to this process, whatever their own `process` says, and have its own ids.
    void selectProcess(Id process);
    /// The selected one. Changes are stored at the next commit.
    Process& process();

    void add(const Source& source);
    void addOutline(const std::string& file, std::string_view json);
    void add(Site site);
    void add(const Track& track);
    void add(Function function);
    void add(const FunctionObject& object);
    void addKey(Id id, std::string_view treeJson);
    /// Adding a trace again replaces it.
    void add(const Trace& trace);
    void addGraph(Id trace, GraphVariant variant, std::string_view graphDef, std::string_view detailsJson);
    /// With its phase on the timeline.
    void add(const Compilation& compilation);
    void setRunsOfCompilation(Id compilation, int64_t runs);
    /// `first` is for the first program of its function. One for which there is no room is stored without its HLO.
    void addProgram(const Program& program, std::string_view hlo, bool first);
    void add(const OpName& name);
    /// Replaces the total of the same site.
    void add(const EagerTotal& total);
    void add(const Observation& fact);
    void addNotice(const std::string& text);
    void count(const std::string& counter, int64_t amount);
    void addConsole(ConsoleChunk::Stream stream, int64_t timeNs, std::string_view bytes);

    /// `count` and `busyNs` are worked out here.
    void add(Call call);
    void add(Op op);
    void add(Phase phase);

    /// An id that no worker uses, for the tracks and op names that the recorder makes itself.
    Id freshId();

private:
    struct Impl;
    std::unique_ptr<Impl> m_impl;
};

/// Folds the log of a session that is being written into its file. If that fails, the log keeps everything.
void checkpoint(const std::string& path);

} // namespace tfscope::session
