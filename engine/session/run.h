#pragma once

// What one execution of a script did, as plain values. docs/contributors/protocol.md explains the fields.
// Times are nanoseconds from the start of the run.

#include "protocol/records.h"
#include "session/key.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tfscope::session {

/// Counts from 1 within a run; 0 means none.
using Id = int64_t;

struct StackFrame {
    std::string file;
    int line = 0;
    std::string function;
};

struct ScriptError {
    std::string type; ///< The exception's class, or the name of the signal that ended the script.
    std::string message;
    std::string file; ///< With `line`: the innermost place in the user's code, if there is one.
    int line = 0;
    std::string traceback;
    std::vector<StackFrame> frames; ///< The user's frames, outermost first.
    std::string missingName;
};

enum class Ending {
    Running,   ///< A recorder is still writing it.
    Exited,    ///< The script ended by itself, with any status.
    MaxCalls,  ///< The window of calls closed.
    Crashed,   ///< A signal killed the worker.
    Stopped,   ///< By the user.
    TimedOut,  ///< By --timeout.
    Failed,    ///< Recording broke down; a notice says why.
    Abandoned, ///< The recorder was killed, or this is a copy made while it ran.
};

/// "exited", "max_calls" and so on, as the session and the JSON report spell it.
std::string_view endingName(Ending ending);
Ending endingNamed(std::string_view name);

struct RunInfo {
    Id id = 0;
    std::string mode = "graph"; ///< "graph", "xla", "eager", or "profile" for one that was imported.
    std::string script;         ///< An absolute path, or the name given to -m.
    std::vector<std::string> arguments;
    std::string directory; ///< The working directory.
    std::string options;   ///< The recorder's options as JSON, for running it again.
    std::string startedAt; ///< ISO 8601, UTC.
    int64_t originNs = 0;  ///< The protocol's clock at the start of the run.
    std::string backend;
    std::string version;
    std::string device;
    std::string python;
    std::map<std::string, std::string> environment;

    int64_t durationNs = 0; ///< So far, while it runs.
    Ending ending = Ending::Running;
    bool paused = false;
    std::optional<int> status; ///< 128 + N for signal N.
    std::optional<ScriptError> error;
    std::string endFile; ///< With `endLine`: where the script raised, crashed, called sys.exit or was stopped.
    int endLine = 0;

    bool complete() const { return ending == Ending::Exited; }
    bool imported() const { return mode == "profile"; }
};

/// The script's own process is the first. Every row that tells its `process` belongs to one of these.
struct Process {
    Id id = 0;
    Id parent = 0;
    int64_t pid = 0; ///< 0 in a session of format 1, which has no host either.
    std::string host;
    std::string name;
    std::optional<int> status;
    int64_t startNs = 0; ///< The span for which it was recorded.
    int64_t endNs = 0;
};

struct Source {
    std::string file;
    std::string text; ///< UTF-8 with \n line ends, whatever the file has.
    bool main = false;
    std::vector<int> cells; ///< The first line of each cell of a notebook.
    std::string outline;    ///< As JSON, for analysis/outline.h. Empty unless the worker lived to send it.
};

struct Site {
    Id id = 0;
    std::string file;
    int line = 0;
    std::string function;
    Id caller = 0;
};

struct Track {
    Id id = 0;
    std::string name;
    std::string kind;
    Id process = 1;
};

struct Function {
    Id id = 0;
    std::string name;
    std::string qualifiedName;
    std::string file;
    int line = 0;
    bool library = false;
    /// "training", "test" or "prediction", for what Keras makes to run a step. Its steps share their code.
    std::string kerasStep;
    std::vector<std::string> models; ///< The names of those whose step it is, each once.

    /// "fit: training step" and the like for a step of Keras, else empty.
    std::string label() const;
    /// The label with its model if it has one, else the name.
    std::string title() const;
};

struct FunctionObject {
    Id id = 0;
    Id function = 0;
    Id site = 0;
    std::string origin;
    std::string role;
    bool reduceRetracing = false;
    bool jitCompile = false;
    std::string inputSignature;
    Id process = 1;
    std::string model; ///< The name of the Keras model whose step it runs.
};

struct Trace {
    Id id = 0;
    Id object = 0;
    Id key = 0;
    Id tracedKey = 0;
    std::string reason;
    Id site = 0;
    Id call = 0;
    Id parent = 0;
    Id track = 0;
    int64_t startNs = 0;

    bool finished = false; ///< The rest is known only once it is.
    int64_t endNs = 0;
    std::optional<ScriptError> error;
    std::string signature;
    int64_t nodes = 0;
    int64_t retainedBytes = 0;
    int64_t createdVariables = 0;
    Id process = 1;
    int64_t ownNs = 0; ///< What tfscope spent between its start and its end.

    int64_t durationNs() const { return finished ? endNs - startNs - ownNs : 0; }
    /// It was in the cache when `tfscope.record()` began.
    bool isEarlier() const { return reason == "earlier"; }
};

/// XLA compiled a program for one set of argument shapes and constants.
struct Compilation {
    Id id = 0;
    Id trace = 0;     ///< Whose graph, or a part of it, was compiled. 0 if no trace is known to hold it.
    std::string kind; ///< "function", "gradient", "inner", "cluster" or "unknown".
    std::string name; ///< TensorFlow's, which the HLO module has too.
    Id program = 0;   ///< Shared, within a process, by the compilations that differ only in their `key`.
    Id key = 0;       ///< A parameter for each input: a tensor, or a literal for one that had to be a constant.
    Id caller = 0;    ///< The trace that `call` ran.
    Id call = 0;      ///< The call from Python that waited for it, if any.
    Id site = 0;
    Id track = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t runs = 0; ///< How often it was asked for, the first time included.
    Id process = 1;

    int64_t durationNs() const { return endNs - startNs; }
};

struct OpName {
    Id id = 0;
    std::string type;
    std::string kind = "op";
    Id trace = 0;
    std::string node;
    std::vector<std::string> nodes;
    Id site = 0;
    Id program = 0; ///< Under XLA, where `node` is an instruction of this program.
    Id process = 1;
};

/// All calls that agree in the first five fields, the aggregated and skipped ones included.
struct CallTotal {
    Id object = 0;
    Id trace = 0;
    Id key = 0;
    Id site = 0;
    uint32_t flags = 0; ///< Of protocol::CallFlag.
    int64_t count = 0;
    int64_t totalNs = 0;
    int64_t executeNs = 0; ///< The part of the total spent running the graph or body.
    int64_t minNs = 0;
    int64_t firstNs = 0; ///< The start of the first call.
    int64_t lastNs = 0;  ///< The end of the last.
    int64_t maxElements = 0;
};

/// The timed executions of one op name.
struct OpTotal {
    int64_t count = 0;
    int64_t totalNs = 0;
    int64_t bytes = 0;
};

struct PhaseTotal {
    protocol::PhaseKind kind{};
    Id site = 0;
    Id trace = 0;
    bool inCall = false;
    int64_t count = 0;
    int64_t totalNs = 0;
    Id process = 1;
};

struct EagerTotal {
    Id site = 0;
    int64_t count = 0;
    int64_t busyNs = 0;
    int64_t firstNs = 0;
    int64_t lastNs = 0;
    int64_t elements = 0;
    Id process = 1;
};

/// A snapshot of everything but the bulky parts of a run. An id may name a row that is absent, in a damaged session.
struct Run : RunInfo {
    std::map<Id, Process> processes;
    std::vector<Source> sources;
    std::map<Id, Site> sites;
    std::map<Id, Track> tracks;
    std::map<Id, Function> functions;
    std::map<Id, FunctionObject> objects;
    std::map<Id, std::shared_ptr<const Key>> keys;
    std::map<Id, Trace> traces;
    std::map<Id, Compilation> compilations;
    std::map<Id, OpName> opNames;
    std::vector<CallTotal> callTotals;
    std::map<Id, OpTotal> opTotals; ///< By op name.
    std::vector<PhaseTotal> phaseTotals;
    std::vector<EagerTotal> eagerTotals;
    std::vector<std::string> notices;
    /// What was left out: "aggregated_calls", "console_bytes_omitted", "dropped_ops" and whatever a backend counts.
    std::map<std::string, int64_t> counters;

    // These give an empty row for an unknown id.
    const Site& site(Id id) const;
    const Function& function(Id id) const;
    const FunctionObject& object(Id id) const;
    const Trace& trace(Id id) const;
    const Compilation& compilation(Id id) const;
    const Key& key(Id id) const;
    const OpName& opName(Id id) const;
    const Track& track(Id id) const;
    const Process& process(Id id) const;

    const Function& functionOf(const Trace& trace) const { return function(object(trace.object).function); }
    const Source* source(const std::string& file) const;
    /// The site and its callers, innermost first.
    std::vector<const Site*> stack(Id site) const;
    int64_t droppedEvents() const;
    /// The durations of all its processes together.
    int64_t recordedNs() const;

    /// The path from the script's folder, for a file below it; else unchanged.
    std::string shortPath(const std::string& file) const;
    /// "train.py:20", or "study.ipynb, cell 3, line 2".
    std::string place(const std::string& file, int line) const;
    /// "embedded 0.1.0 · cpu": what every timing has to be labelled with.
    std::string label() const;
    /// How the run ended, as one sentence with the line if there is one.
    std::string outcome() const;
};

} // namespace tfscope::session
