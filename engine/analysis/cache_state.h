#pragma once

// A function's cache as a matrix of entries by arguments, at one moment, and how it grew.

#include "analysis/diagnosis.h"
#include "session/spans.h"

namespace tfscope::analysis {

enum class EntryState {
    Live,
    Tracing,
    Failed,
    Replaced,    ///< It created variables, and the trace after it serves the calls.
    Unmatchable, ///< An object in its key has died. It stays in memory all the same.
    Released,    ///< Its tf.function object has died.
};

struct CacheCell {
    std::string text;
    bool differs = false; ///< From the chosen call; with none, from the entry that it was compared with.
};

/// The second level of the cache: a program that XLA compiled under a trace.
struct CompiledEntry {
    Id compilation = 0;
    std::vector<CacheCell> cells; ///< `differs` is against the compilation that it was compared with.
    bool served = false;          ///< It was compiled for the chosen call.
    std::optional<int64_t> hits;  ///< Known only for the end of the run.
    std::string remark;
};

struct CacheEntry {
    Id trace = 0;
    EntryState state = EntryState::Live;
    int64_t hits = 0;
    std::vector<CacheCell> cells;
    bool served = false;
    std::string remark; ///< Why it did or did not serve the chosen call; with none, its state or its cause.
    std::vector<CompiledEntry> compilations;
};

struct CacheState {
    /// Arguments, down to the leaves where these are few; then parts of the context, and XLA's other inputs.
    std::vector<std::string> columns;
    std::vector<CacheEntry> entries;
    std::vector<std::string> asked; ///< What the chosen call had in each column.
    int64_t retainedBytes = 0;
    int64_t unmatchable = 0;
    int64_t compilations = 0;
};

/// With a call, the cache as that call left it. Else as it stood at `momentNs`, or with neither, at the end.
CacheState cacheState(const session::Session& session, const Diagnosis& diagnosis, const FunctionDiagnosis& function,
                      std::optional<int64_t> momentNs, const std::optional<session::Call>& call);

struct GrowthPoint {
    int64_t calls = 0;
    int64_t traces = 0;
    int64_t retainedBytes = 0;
    Id trace = 0; ///< The latest so far.
    int64_t compilations = 0;
};

/// A point for each trace, release of one and compilation, and a last one at the function's last call. If it was
/// compiled inside other functions, their calls count.
std::vector<GrowthPoint> cacheGrowth(const session::Session& session, const Diagnosis& diagnosis,
                                     const FunctionDiagnosis& function);

} // namespace tfscope::analysis
