#pragma once

// Every kind of observation, declared once. The recorder refuses one that does not fit its declaration, and
// docs/contributors/session.md explains the fields. A released field keeps its name and type; new ones can be added.

#include "session/session.h"
#include "support/json_record.h"

namespace tfscope::session {

/// What every observation has.
struct Fact {
    Id id = 0; ///< Grows in the order of arrival.
    Id process = 0;
    Id trace = 0;
    Id call = 0;
    Id site = 0;
    int64_t timeNs = 0;
};

#define TFSCOPE_FACT(spelling, ...)                                                                                    \
    static constexpr std::string_view kind = spelling;                                                                 \
    TFSCOPE_FIELDS(__VA_ARGS__)

namespace facts {

// The life of the script and its objects

struct ScriptEnded : Fact {
    TFSCOPE_FACT("script_ended", )
};

struct LineSample : Fact {
    int64_t ns = 0;
    Id consumer = 0;
    TFSCOPE_FACT("line_sample", ns, consumer)
};

struct ObjectDied : Fact {
    int64_t eq = 0;
    TFSCOPE_FACT("object_died", eq)
};

struct FunctionDied : Fact {
    Id object = 0;
    TFSCOPE_FACT("function_died", object)
};

struct NotSeen : Fact {
    std::string what, message;
    TFSCOPE_FACT("not_seen", what, message)
};

struct UsedAfterFork : Fact {
    Id fork = 0;
    TFSCOPE_FACT("used_after_fork", fork)
};

struct Collective : Fact {
    int64_t ns = 0;
    TFSCOPE_FACT("collective", ns)
};

struct OwnWork : Fact {
    int64_t ns = 0;
    TFSCOPE_FACT("own_work", ns)
};

struct VariablesUsed : Fact {
    std::vector<int64_t> variables;
    std::string digest;
    TFSCOPE_FACT("variables_used", variables, digest)
};

// What the user's Python did while it was traced

struct StaleRead : Fact {
    std::string name, holder, sort, was, now;
    TFSCOPE_FACT("stale_read", name, holder, sort, was, now)
};

struct Effect : Fact {
    std::string effect, name;
    bool inGraphLoop = false;
    TFSCOPE_FACT("effect", effect, name, inGraphLoop)
};

struct PythonLoop : Fact {
    std::string keyword, over;
    int endLine = 0;
    int64_t copies = 0;
    int64_t longest = 0;
    bool overParts = false;
    TFSCOPE_FACT("python_loop", keyword, over, endLine, copies, longest, overParts)
};

struct ArrayRead : Fact {
    std::string name;
    int64_t bytes = 0;
    TFSCOPE_FACT("array_read", name, bytes)
};

struct TensorEscaped : Fact {
    std::string name, tensor;
    TFSCOPE_FACT("tensor_escaped", name, tensor)
};

struct VariableCreated : Fact {
    TFSCOPE_FACT("variable_created", )
};

struct ListChanged : Fact {
    std::string name;
    TFSCOPE_FACT("list_changed", name)
};

struct LastStatement : Fact {
    TFSCOPE_FACT("last_statement", )
};

// Gradients and random draws

struct Differentiated : Fact {
    TFSCOPE_FACT("differentiated", )
};

struct NoGradient : Fact {
    std::string name, cause, op, node;
    Id cut = 0, tape = 0;
    int64_t number = 0;
    bool variable = false, expected = false;
    TFSCOPE_FACT("no_gradient", number, name, cause, op, node, cut, tape, variable, expected)
};

struct GradientFound : Fact {
    int64_t number = 0;
    TFSCOPE_FACT("gradient_found", number)
};

struct SameSeed : Fact {
    int64_t calls = 0;
    TFSCOPE_FACT("same_seed", calls)
};

struct DatasetMade : Fact {
    std::string method;
    TFSCOPE_FACT("dataset_made", method)
};

struct WrittenStage {
    std::string name, seed, data;
    Id object = 0, site = 0;
    int reader = -1;
    int64_t count = -1;
    bool library = false, reshuffles = false;
    std::vector<Id> traces;
    TFSCOPE_FIELDS(name, seed, data, object, site, reader, count, library, reshuffles, traces)
};

struct DatasetPass : Fact {
    std::vector<WrittenStage> stages;
    int64_t spanNs = 0, gradientsBefore = 0;
    bool differentiated = false;
    TFSCOPE_FACT("dataset_pass", stages, spanNs, gradientsBefore, differentiated)
};

// Steps, layers and input

struct Layer : Fact {
    Id layer = 0, parent = 0;
    std::string name, type;
    bool library = false;
    int64_t parameters = 0;
    TFSCOPE_FACT("layer", layer, parent, name, type, library, parameters)
};

struct OpShapes : Fact {
    Id op = 0;
    std::string shapes;
    int64_t count = 0;
    TFSCOPE_FACT("op_shapes", op, shapes, count)
};

struct PipelineStage {
    std::string name, function, loader, python;
    Id site = 0, functionSite = 0, pythonSite = 0;
    bool library = false, parallel = false, fused = false;
    int64_t workers = 0, selfNs = 0, elements = 0, parallelism = 0, buffered = 0, capacity = 0, readings = 0;
    TFSCOPE_FIELDS(name, function, loader, site, functionSite, pythonSite, library, parallel, python, fused, workers,
                   selfNs, elements, parallelism, buffered, capacity, readings)
};

struct Pipeline : Fact {
    std::vector<PipelineStage> stages;
    std::vector<Id> readers;
    int64_t waitNs = 0, waits = 0, passes = 0;
    TFSCOPE_FACT("pipeline", stages, readers, waitNs, waits, passes)
};

struct TraceTimes : Fact {
    int64_t autographNs = 0, gradientsNs = 0;
    TFSCOPE_FACT("trace_times", autographNs, gradientsNs)
};

struct KerasEager : Fact {
    std::string name;
    Id compiledAt = 0;
    TFSCOPE_FACT("keras_eager", name, compiledAt)
};

struct NotVectorized : Fact {
    std::string op;
    bool direct = false;
    TFSCOPE_FACT("not_vectorized", op, direct)
};

struct Peak : Fact {
    double flops = 0, bytesPerSecond = 0;
    int64_t spentNs = 0;
    TFSCOPE_FACT("peak", flops, bytesPerSecond, spentNs)
};

// Memory

struct AllocatorUse {
    std::string device;
    int64_t bytes = 0;
    TFSCOPE_FIELDS(device, bytes)
};

struct Memory : Fact {
    int64_t resident = 0, low = 0, peak = 0, own = 0, available = 0;
    std::vector<AllocatorUse> allocators;
    TFSCOPE_FACT("memory", resident, low, peak, own, available, allocators)
};

struct MemoryHolder {
    std::string name, sort;
    Id site = 0;
    int64_t bytes = 0, items = 0;
    bool sampled = false, bounded = false, adds = false;
    TFSCOPE_FIELDS(name, sort, site, bytes, items, sampled, bounded, adds)
};

struct MemoryHolders : Fact {
    std::vector<MemoryHolder> holders;
    TFSCOPE_FACT("memory_holders", holders)
};

struct MemoryBlock {
    std::string node, shape;
    int64_t bytes = 0, bornNs = 0;
    std::optional<int64_t> diedNs;
    TFSCOPE_FIELDS(node, shape, bytes, bornNs, diedNs)
};

struct StepBlocks : Fact {
    std::string allocator;
    std::vector<MemoryBlock> blocks;
    TFSCOPE_FACT("step_blocks", allocator, blocks)
};

struct ModelsMade : Fact {
    int64_t count = 0, spanNs = 0;
    TFSCOPE_FACT("models_made", count, spanNs)
};

struct Epoch : Fact {
    TFSCOPE_FACT("epoch", )
};

// What failed

struct NotConverted : Fact {
    std::string obstacle;
    TFSCOPE_FACT("not_converted", obstacle)
};

struct ErrorExplained : Fact {
    std::string rule, subject, ownMessage;
    Id node = 0;
    bool underKeras = false;
    TFSCOPE_FACT("error_explained", rule, subject, ownMessage, node, underKeras)
};

// Comparing eager, graph and XLA

struct ResultLeaf {
    std::vector<int64_t> shape;
    std::optional<std::string> hash;
    double sum = 0;
    double weightedSum = 0;
    double magnitude = 0;
    int64_t notFinite = 0;
    TFSCOPE_FIELDS(shape, hash, sum, weightedSum, magnitude, notFinite)
};

struct Result : Fact {
    Id function = 0;
    int64_t number = 0;
    std::vector<std::optional<ResultLeaf>> leaves;
    bool last = false;
    TFSCOPE_FACT("result", function, number, leaves, last)
};

struct NamedValue {
    std::string name;
    Id site = 0;
    int64_t order = 0;
    bool parameter = false, python = false;
    std::optional<ResultLeaf> leaf;
    TFSCOPE_FIELDS(name, site, order, parameter, python, leaf)
};

struct CallValues : Fact {
    std::vector<NamedValue> values;
    TFSCOPE_FACT("call_values", values)
};

struct Parting : Fact {
    Id function = 0;
    std::string name, file;
    int line = 0;
    bool parameter = false, python = false;
    ResultLeaf graph, eager;
    TFSCOPE_FACT("parting", function, name, file, line, parameter, python, graph, eager)
};

struct Replay : Fact {
    Id function = 0;
    int64_t spentNs = 0;
    std::vector<double> graphNs, eagerNs;
    std::optional<std::string> refused;
    TFSCOPE_FACT("replay", function, spentNs, graphNs, eagerNs, refused)
};

struct Tried : Fact {
    std::string file, name;
    int line = 0;
    bool decorated = false;
    TFSCOPE_FACT("tried", file, name, line, decorated)
};

struct XlaFunction : Fact {
    Id function = 0;
    bool written = false;
    TFSCOPE_FACT("xla_function", function, written)
};

struct XlaModel : Fact {
    std::string name;
    bool written = false, declined = false;
    std::vector<std::string> layers;
    TFSCOPE_FACT("xla_model", name, written, declined, layers)
};

struct XlaRefusal : Fact {
    Id function = 0;
    std::string type, message;
    TFSCOPE_FACT("xla_refusal", function, type, message)
};

// Stepping

struct Step : Fact {
    std::string step, name, text, op, dtype, shape, value;
    int graph = 0, parent = 0, depth = 0, pass = 0, code = 0, codeLine = 0;
    bool paused = false, retrace = false, failed = false;
    std::vector<std::string> inputs, after;
    std::vector<std::vector<std::string>> locals;
    TFSCOPE_FACT("step", step, name, text, op, dtype, shape, value, graph, parent, depth, pass, code, codeLine, paused,
                 retrace, failed, inputs, after, locals)
};

struct NodeValue : Fact {
    std::string reason, node, op, dtype, shape, text, min, mean, max;
    int64_t output = 0, nans = 0, infinities = 0;
    TFSCOPE_FACT("node_value", reason, node, op, dtype, shape, text, min, mean, max, output, nans, infinities)
};

// clang-format off
using All = std::tuple<
    ScriptEnded, LineSample, ObjectDied, FunctionDied, NotSeen, UsedAfterFork, Collective, OwnWork, VariablesUsed,
    StaleRead, Effect, PythonLoop, ArrayRead, TensorEscaped, VariableCreated, ListChanged, LastStatement,
    Differentiated, NoGradient, GradientFound, SameSeed, DatasetMade, DatasetPass,
    Layer, OpShapes, Pipeline, TraceTimes, KerasEager, NotVectorized, Peak,
    Memory, MemoryHolders, StepBlocks, ModelsMade, Epoch,
    NotConverted, ErrorExplained,
    Result, CallValues, Parting, Replay, Tried, XlaFunction, XlaModel, XlaRefusal,
    Step, NodeValue>;
// clang-format on

} // namespace facts

/// Throws support::RecordError unless `kind` is declared and `data` fits it.
void checkFact(std::string_view kind, const support::Json& data);

/// A run's facts of one kind, in order, that came after the one with the id `after`. A damaged row is left out.
template <class Kind>
std::vector<Kind> factsOf(const Session& session, Id run, Id after = 0) {
    std::vector<Kind> found;
    for (const Observation& row : session.observations(run, Kind::kind, after)) {
        Kind fact{{row.id, row.process, row.trace, row.call, row.site, row.timeNs}};
        try {
            support::readRecord(support::parseJson(row.data), fact);
            found.push_back(std::move(fact));
        } catch (const support::RecordError&) {
            // The recorder checked it, so the file has been damaged since. That spoils only this row.
        }
    }
    return found;
}

} // namespace tfscope::session

namespace tfscope {
namespace facts = session::facts;
}
