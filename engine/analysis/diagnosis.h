#pragma once

// What a run means: why each trace happened, and what is wrong. Views and reports only present this.

#include "analysis/finding.h"
#include "analysis/key_diff.h"
#include "analysis/not_seen.h"
#include "analysis/xla/compile_causes.h"

namespace tfscope::session {
class Session;
}

namespace tfscope::analysis {

/// Why the same code is in a new tf.function object. Each has its own cure.
enum class Rebirth { None, NestedDef, WrappedAgain, NewInstance, Library };

struct TraceDiagnosis {
    Id id = 0;
    Id function = 0;
    int number = 0; ///< Counts from 1 within its function.
    Cause cause = Cause::FirstCall;
    Rebirth rebirth = Rebirth::None;
    Id nearest = 0; ///< The earlier trace that it is compared with.
    std::vector<Change> changes;
    std::vector<Change> contextChanges;
    int64_t calls = 0;      ///< That it served, the one that made it included.
    int64_t hits = 0;       ///< Those that found it in the cache.
    int64_t durationNs = 0; ///< 0 while it is unfinished.
    /// When an object in its key died, so that it can never match again, and which argument that was.
    std::optional<int64_t> unmatchableNs;
    std::string deadArgument;
    /// When its tf.function object died, and the cache with it.
    std::optional<int64_t> releasedNs;
    std::vector<Id> compilations; ///< In order.
    int64_t compileNs = 0;
};

struct FunctionDiagnosis {
    Id id = 0;
    bool internal = false;
    std::vector<Id> objects;
    int64_t objectCount = 0;   ///< Without the object in a class, which only makes one for each instance.
    std::vector<Id> traces;    ///< In order.
    int64_t earlierTraces = 0; ///< Those of them that were made before the recording began.
    int64_t calls = 0;
    int64_t callNs = 0; ///< Tracing included.
    int64_t traceNs = 0;
    std::vector<Id> compilations; ///< Those of all its traces, in order.
    int64_t compileNs = 0;
};

struct Diagnosis {
    std::shared_ptr<const session::Run> run;
    /// In order of definition. Code that is both a tf.function and passed to tf.data is in both lists.
    std::vector<FunctionDiagnosis> functions;
    std::vector<FunctionDiagnosis> internalFunctions;
    std::map<Id, TraceDiagnosis> traces;
    std::map<Id, CompilationDiagnosis> compilations;
    std::vector<Finding> findings; ///< Errors, wrong results, then the rest by cost.
    std::vector<Finding> ignored;  ///< Silenced by `# tfscope: ignore[kind]`.
    std::vector<NotSeen> notSeen;
    int64_t traceNs = 0;   ///< All tracing, with nested traces counted once.
    int64_t compileNs = 0; ///< All of XLA's compilations.
    int64_t workNs = 0;    ///< The run's duration less the import of TensorFlow: what a cost is judged against.

    /// An empty row for an unknown id.
    const TraceDiagnosis& trace(Id id) const;
    const CompilationDiagnosis& compilation(Id id) const;
    /// The listed entry if there is one, else the internal one, else null.
    const FunctionDiagnosis* function(Id id) const;
    /// The entry that holds the trace, or null.
    const FunctionDiagnosis* functionOfTrace(Id trace) const;
    /// Of the listed functions.
    int64_t traceCount() const;
    int64_t callCount() const;

    /// "2 findings". "No findings" comes alone only if everything was seen.
    std::string tally() const;

    /// A few words for a tree or a table: "first call", "step: 0 → 1", "a new instance".
    std::string headline(Id trace) const;
    /// The cause as a whole sentence, with code between backticks.
    std::string explanation(Id trace) const;
};

/// Each process has its own cache, so it is judged by its own traces and the calls that they served.
std::vector<FunctionDiagnosis> splitByProcess(const Diagnosis& diagnosis, const FunctionDiagnosis& function);

/// Works on a session that is still growing. Takes time in proportion to the traces, so call it off the UI thread.
/// Throws SessionError.
Diagnosis diagnose(const session::Session& session, Id run = 1);

} // namespace tfscope::analysis
