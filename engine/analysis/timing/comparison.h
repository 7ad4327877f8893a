#pragma once

// Eager, graph and XLA against each other, for a session that `tfscope compare` recorded. docs/compare.md explains
// the method.

#include "analysis/timing/statistics.h"
#include "session/session.h"

namespace tfscope::analysis {

/// In the order of their runs.
enum class Mode { Graph, Xla, Eager };

/// "graph", "xla" or "eager", as in `--modes` and in a run's `mode`.
std::string_view modeName(Mode mode);
/// "Graph", "XLA" or "Eager".
std::string_view modeTitle(Mode mode);
/// "as a graph", "under XLA" or "eagerly".
std::string_view mannerOf(Mode mode);
/// "graph run", "XLA run" or "eager run".
std::string runTitle(Mode mode);
/// "twice, with graphs and then eagerly, so it writes its files twice".
std::string describeRuns(const std::vector<Mode>& modes);

/// `Recompiling` is for a function that is slow because XLA keeps compiling it, which says nothing of its decorator.
enum class Verdict { Graph, Eager, Tie, Xla, Recompiling };

/// "graph", "eager", "tie", "xla" or "recompiling".
std::string_view verdictName(Verdict verdict);
Verdict verdictFor(Mode winner);

/// A call that paid for something once: it traced, compiled, or was the first to run.
struct WarmUpCall {
    int64_t number = 0; ///< Among the function's calls, from 1.
    double ns = 0;
};

/// The calls of one function in one mode.
struct ModeTimes {
    int64_t calls = 0;
    std::vector<double> samples; ///< The calls that count: warm, and with op timing off.
    Distribution steady;         ///< Of the samples.
    double perCallNs = 0;
    std::vector<WarmUpCall> warmUp;
    session::Id timedCall = 0; ///< A typical call among those whose ops were timed, if there is one.
    /// Means over the calls whose ops were timed. The GPU's is its kernels, copies and fills.
    double cpuOpsNs = 0;
    double gpuOpsNs = 0;
    double opsPerCall = 0;
    /// In `timedCall`, if it was warm: its products, convolutions and random draws, and their share of its execution.
    int64_t heavyOps = 0;
    double heavyShare = 0;
    double betweenOpsNs = 0;  ///< In `timedCall`, the time in the body or graph during which no op ran.
    int64_t compilations = 0; ///< Those that the calls waited for.
    double compileNs = 0;
    double recompilingNs = 0; ///< The part of that after the first call that compiled.
};

struct CumulativePoint {
    int64_t calls = 0;
    double challengerNs = 0;
    double baselineNs = 0;
};

/// What the optimiser did to the ops of the trace that served most calls.
struct OptimizedOps {
    int64_t traced = 0;
    int64_t pruned = 0; ///< Nothing used their results.
    int64_t folded = 0; ///< Computed once, or simplified away.
    int64_t fused = 0;  ///< Merged into another op.
};

enum class ResultCheck { NotChecked, Same, Differ, Random };

/// The first place at which two runs differ.
struct FirstDifference {
    int64_t call = 0;                   ///< Among the function's calls, from 1.
    session::Id challengerFunction = 0; ///< Its ids in the two runs.
    session::Id baselineFunction = 0;
    std::string tensor; ///< The user's name for it. With the place, empty where only the call is known.
    std::string file;
    int line = 0;
};

/// A mode that pays something once, to trace or to compile, against one that pays less.
struct Contest {
    Mode challenger = Mode::Graph;
    Mode baseline = Mode::Eager;
    bool enoughSamples = false;
    double speedup = 0; ///< Baseline over challenger, per call; 0 when one of them never completed a call.
    Interval speedupInterval;
    /// What the speed-up would be if the machine ran as fast in both runs, where that can be told. The intervals reach
    /// it.
    std::optional<double> levelSpeedup;
    double retracingNs = 0; ///< Per call, in the second half of a run that was still tracing or compiling.
    /// From this many calls on, the challenger has taken less time in all. None if it never will.
    std::optional<int64_t> breakEvenCalls;
    /// Corners of the two curves. Those beyond the challenger's calls are projected.
    std::vector<CumulativePoint> cumulative;

    /// What the choice changes in all of the run's calls, if that is too little to matter.
    std::optional<double> negligibleNs;

    ResultCheck results = ResultCheck::NotChecked;
    std::string resultsText;   ///< A sentence that shows none of the script's values.
    std::string resultsDetail; ///< The values that differ.
    std::optional<FirstDifference> firstDifference;
};

/// Why a function could not run under XLA.
struct XlaRefusal {
    std::string type;    ///< The exception's class.
    std::string message; ///< Its own words, which can hold the script's values.
    std::string file;
    int line = 0;
    std::string place;
    std::string op; ///< With `node`: empty unless the error names one node of the graph.
    std::string node;
};

struct XlaContest : Contest {
    bool written = false; ///< The script has XLA on already.
    bool model = false;   ///< The switch is a Keras model's.
    std::string inner;    ///< The function that was compiled, if it is one inside this.
    std::optional<XlaRefusal> refusal;
    Verdict verdict = Verdict::Tie;
    std::string sentence;
};

/// As a Contest, it is the graph against eager, which is empty unless the function ran in both.
struct FunctionComparison : Contest {
    std::string name; ///< Its title.
    std::string file;
    int line = 0;
    bool library = false;
    session::Id function = 0; ///< In the first run.
    bool tried = false;       ///< It has no decorator: tfscope added one.
    bool replayed = false;    ///< Some samples are of calls that tfscope repeated after the script's end.

    std::vector<Mode> modes{Mode::Graph, Mode::Eager}; ///< Those that it has times for.
    ModeTimes graph;
    ModeTimes underXla;
    ModeTimes eager;
    Center center = Center::Median;
    std::optional<XlaContest> xla;

    int64_t traces = 0;
    double tracingNs = 0;
    double dispatchNs = 0; ///< Per cached call.
    std::optional<OptimizedOps> optimized;
    std::string traceError; ///< Why it cannot be traced, in the words of the exception.
    std::vector<std::string> notes;

    Verdict verdict = Verdict::Tie; ///< Over all the modes.
    std::string sentence;
    std::string decoratorSentence; ///< The end of `sentence`, if that begins with advice against XLA.

    bool ranIn(Mode mode) const;
    ModeTimes& times(Mode mode) { return mode == Mode::Graph ? graph : mode == Mode::Xla ? underXla : eager; }
    const ModeTimes& times(Mode mode) const {
        return mode == Mode::Graph ? graph : mode == Mode::Xla ? underXla : eager;
    }
    /// The contest to show first: XLA's, if it ran.
    const Contest& leading() const;
};

struct Comparison {
    /// 0 for a mode that was not run.
    session::Id graphRun = 0;
    session::Id xlaRun = 0;
    session::Id eagerRun = 0;
    std::string label; ///< The backend and device that every figure belongs to.
    bool embedded = false;
    std::vector<FunctionComparison> functions; ///< Those with the most time at stake first.
    std::vector<std::string> notes;            ///< On the runs as a whole, such as why the eager one failed.
    std::map<Mode, int64_t> peakBytes;         ///< Of each run that recorded memory.
    bool eagerFailed = false;                  ///< The first note then explains.
    std::string eagerError;                    ///< The exception's own words, which can hold the script's values.

    session::Id firstRun() const { return graphRun ? graphRun : xlaRun; }
    /// "Eager against graph", or "Eager, graph and XLA".
    std::string title() const;
    /// "Peak memory: 612 MB in the graph run, 590 MB in the eager run." Empty if none was recorded.
    std::string memoryText() const;
    /// By its id in the first run.
    const FunctionComparison* find(session::Id function) const;
};

/// None unless the session holds runs in at least two modes.
std::optional<Comparison> compareModes(const session::Session& session);

/// Whether `run` ended with an error that `other` did not.
bool failedAlone(const session::Run& run, const session::Run& other);

} // namespace tfscope::analysis
