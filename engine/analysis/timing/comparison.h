#pragma once

// Eager against graph, for a session that `tfscope compare` recorded. docs/compare.md explains the method.

#include "analysis/timing/statistics.h"
#include "session/session.h"

namespace tfscope::analysis {

enum class Verdict { Graph, Eager, Tie };

/// "graph", "eager" or "tie".
std::string_view verdictName(Verdict verdict);

/// A call that paid for something once: it traced, or was the first to run.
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
    double betweenOpsNs = 0; ///< In `timedCall`, the time in the body or graph during which no op ran.
};

struct CumulativePoint {
    int64_t calls = 0;
    double graphNs = 0;
    double eagerNs = 0;
};

/// What the optimiser did to the ops of the trace that served most calls.
struct OptimizedOps {
    int64_t traced = 0;
    int64_t pruned = 0; ///< Nothing used their results.
    int64_t folded = 0; ///< Computed once, or simplified away.
    int64_t fused = 0;  ///< Merged into another op.
};

enum class ResultCheck { NotChecked, Same, Differ, Random };

struct FunctionComparison {
    std::string name;
    std::string file;
    int line = 0;
    bool library = false;
    session::Id function = 0; ///< In the graph run.
    bool tried = false;       ///< It has no decorator: tfscope added one.
    bool replayed = false;    ///< The samples are of calls that tfscope repeated after the script's end.

    ModeTimes graph;
    ModeTimes eager;
    Center center = Center::Median;
    bool enoughSamples = false;
    double speedup = 0; ///< Eager over graph, per call; 0 when one of them never completed a call.
    Interval speedupInterval;

    int64_t traces = 0;
    double tracingNs = 0;
    double dispatchNs = 0;  ///< Per cached call.
    double retracingNs = 0; ///< Per call, in the second half of a run that was still tracing.
    std::optional<OptimizedOps> optimized;
    /// From this many calls on, the graph has taken less time in all. None if it never will.
    std::optional<int64_t> breakEvenCalls;
    /// Corners of the two curves. Those beyond `graph.calls` are projected.
    std::vector<CumulativePoint> cumulative;

    ResultCheck results = ResultCheck::NotChecked;
    std::string resultsText;   ///< A sentence that shows none of the script's values.
    std::string resultsDetail; ///< The values that differ.
    std::string traceError;    ///< Why it cannot be traced, in the words of the exception.
    std::vector<std::string> notes;

    Verdict verdict = Verdict::Tie;
    std::string sentence;
};

struct Comparison {
    session::Id graphRun = 0;
    session::Id eagerRun = 0;
    std::string label; ///< The backend and device that every figure belongs to.
    bool embedded = false;
    std::vector<FunctionComparison> functions; ///< Those with the most time at stake first.
    std::vector<std::string> notes;            ///< On the runs as a whole, such as why the eager one failed.
    bool eagerFailed = false;                  ///< The first note then explains.
    std::string eagerError;                    ///< The exception's own words, which can hold the script's values.

    /// By its id in the graph run.
    const FunctionComparison* find(session::Id function) const;
};

/// None unless the session holds a graph run and an eager one.
std::optional<Comparison> compareModes(const session::Session& session);

} // namespace tfscope::analysis
