#include "analysis/findings/tracing_rules.h"

#include "analysis/source_text.h"
#include "session/error_text.h"

#include <algorithm>
#include <cctype>

namespace tfscope::analysis {
namespace {

constexpr unsigned anyStage = BeforeTrace | InTrace | InGraph | OutsideCalls;
constexpr std::string_view escapedMessage =
    "`{1}` was given a tensor of the graph of `{0}`. That is only a placeholder, and has no value outside its graph.";
constexpr std::string_view escapedFix =
    "Return the value from `{0}` and store it outside, or keep `{1}` in a `tf.Variable` and `assign` to it.";

constexpr std::string_view misfitMessage = "The arguments of this call do not fit the signature of `{0}`.";
constexpr std::string_view misfitFix =
    "Cast or reshape the argument to the dtype and shape of its `tf.TensorSpec`, or widen the signature of `{0}` "
    "with `None` for each dimension that varies.";

/// The first that applies wins.
const std::vector<TracingRule>& tracingRules() {
    static const std::vector<TracingRule> rules{
        {anyStage,
         {"inaccessibletensorerror"},
         Culprit::TensorStore,
         "A tensor made inside a graph loop or branch of `{0}` was kept in `{1}` and used outside it.",
         "Collect the values of a graph loop in a `tf.TensorArray`, or assign the result to a local variable that is "
         "set before the loop or branch."},
        {anyStage,
         {"out of scope", "outside its graph", "another graph", "\"graph\" tensor", "leaked"},
         Culprit::TensorStore,
         escapedMessage,
         escapedFix},
        {BeforeTrace | OutsideCalls, {"symbolic", "graph tensor"}, Culprit::TensorStore, escapedMessage, escapedFix},
        {InTrace | InGraph | BeforeTrace,
         {"singleton", "first call", "non-first", "first trace"},
         Culprit::Constructor,
         "This statement creates a variable each time that `{0}` is traced, or in a trace after its first. A "
         "`tf.function` may create variables only once, in its first call.",
         "Create the variable, or build the layer, model or optimizer that owns it, before the first call to `{0}` "
         "(`optimizer.build(variables)`); or make a new `tf.function` for each model."},
        {InTrace | InGraph,
         {"unliftable", "unable to lift", "initial_value"},
         Culprit::Constructor,
         "A variable in `{0}` gets its first value from a tensor that is not known until the graph runs.",
         "Create the variable outside `{0}` and `assign` to it, or use a plain tensor or a `tf.TensorArray`."},
        {BeforeTrace,
         {"hashable", "tracetype", "trace type"},
         Culprit::Raiser,
         "An argument of `{0}` cannot be hashed, so it cannot be part of a cache key. A plain `@dataclass` and a set "
         "are like that.",
         "Make the class a `NamedTuple`, or `@dataclass(frozen=True)` if it holds no tensors or arrays; or pass its "
         "fields. Pass a set as a tuple."},
        {OutsideCalls,
         {"unhashable type"},
         Culprit::Method,
         "`{0}` is a method of an object that cannot be hashed, as a plain `@dataclass` cannot, and `tf.function` "
         "keeps a cache for each instance.",
         "Declare the class with `@dataclass(eq=False)`, and keep the fields that change in `tf.Variable`s."},
        {anyStage,
         {"binding inputs", "input_signature", "matching concrete", "concretefunction", "as input #",
          "signature_wrapper"},
         Culprit::Raiser,
         misfitMessage,
         misfitFix},
        {InTrace,
         {"modify its python input", "changed its argument", "modified"},
         Culprit::ArgumentChange,
         "`{0}` changes a list or dict that it was passed. It only ever sees a copy, so the caller would not.",
         "Change a copy (`dict(x)`, `list(x)`) and return it."},
        {InTrace,
         {"must return", "return value of type", "cannot return", "can return only"},
         Culprit::Return,
         "`{0}` returns an object that a graph cannot give back.",
         "Return tensors, in a tuple, dict, `NamedTuple` or `tf.experimental.ExtensionType`, and build your object "
         "outside `{0}`."},
        {InTrace,
         {"python loop", "started as non-tensor"},
         Culprit::Raiser,
         "This loop of `{0}` began as a Python loop, but whether it goes on came to depend on a tensor.",
         "Let a tensor decide from the start: loop over `tf.range`, or make the values in the condition tensors before "
         "the loop."},
        {InTrace,
         {"numpy"},
         Culprit::Raiser,
         "This statement needs the value of a tensor, for NumPy or `.numpy()`, but while `{0}` is traced its tensors "
         "have none.",
         "Use TensorFlow's ops on the tensor, return it from `{0}` and convert it outside, or wrap the NumPy code in "
         "`tf.numpy_function`. Call a model as `model(x)`, not through `predict`."},
        {InTrace,
         {"iterating", "iterate", "unpack"},
         Culprit::Raiser,
         "Python cannot iterate over or unpack a tensor here, because its length and values are not known while `{0}` "
         "is traced.",
         "Use a plain `for` statement over the tensor, `tf.unstack`, indexing or `tf.map_fn`."},
        {InTrace,
         {"operatornotallowed", "python `bool`"},
         Culprit::Raiser,
         "Python needs to know whether a tensor is true here, but while `{0}` is traced it has no value.",
         "Use `tf.where`, `tf.cond`, `tf.maximum` or `tf.logical_and`, or a plain `if` in code that AutoGraph "
         "converts."},
        {InTrace,
         {"before the loop", "after one iteration", "shape invariant", "shape_invariant", "loop variable",
          "loop on a tensor"},
         Culprit::Raiser,
         "This loop became a graph loop in `{0}`, whose variables must exist before it and keep their dtype and shape.",
         "Start each variable of the loop as a tensor of its final dtype and shape. For one that grows, use a "
         "`tf.TensorArray`, or `tf.autograph.experimental.set_loop_options(shape_invariants=...)`."},
        {InTrace,
         {"branch", "true_fn"},
         Culprit::Raiser,
         "This condition is a tensor, so both branches are in the graph of `{0}`, and they must give the same "
         "variables with the same dtypes.",
         "Set, or return, each value in both branches, or give it a tensor value before the `if`."},
        {InTrace,
         {"tensor' object does not support item assignment"},
         Culprit::Raiser,
         "This statement assigns to a part of a tensor, and tensors cannot be changed.",
         "Build the new tensor with `tf.tensor_scatter_nd_update` or `tf.where`, or collect its rows in a "
         "`tf.TensorArray`."},
        {InTrace,
         {"symbolic", "tensor is unhashable", "got a tensor", "graph tensor"},
         Culprit::Raiser,
         "This statement needs a Python value, but has a tensor, which has none while `{0}` is traced.",
         "Use the TensorFlow op (`tf.gather` for indexing, `tf.math`, `tf.cast`, `tf.stack`, `tf.strings.format`), or "
         "pass the value to `{0}` as a Python argument."},
        {InTrace,
         {"'nonetype' object has no attribute"},
         Culprit::Raiser,
         "This statement met `None` while `{0}` was traced. A `tf.function` does not keep its instance alive, so "
         "`self` is `None` in `Model().method()`; and a gradient is `None` where the tape saw no path.",
         "Keep the instance in a variable while you call its method, and check what else is `None` here with `tfscope "
         "run --eager`."},
        {InTrace,
         {"nonetype", "got none", "none values", "partially known", "unknown tensorshape", "unknown rank"},
         Culprit::Raiser,
         "This statement met `None` while `{0}` was traced, as `x.shape` gives for a dimension that the trace leaves "
         "open.",
         "Use `tf.shape(x)[i]` for a size that is known only when the graph runs, or state it with `tf.ensure_shape`."},
        {InTrace,
         {"recursion"},
         Culprit::Raiser,
         "`{0}` calls itself under a tensor condition. Both branches are traced, so the recursion never ends.",
         "Rewrite the recursion as a `while` loop."},
        {InTrace,
         {"eager", "inside a tf.function", "inside a `tf.function`", "graph mode"},
         Culprit::Raiser,
         "This statement works only eagerly, and cannot be traced into `{0}`.",
         "Move it out of `{0}`."},
        {InGraph,
         {"tensorarray", "tensorlist"},
         Culprit::Raiser,
         "A `tf.TensorArray` in `{0}` was read or written out of turn. In a graph, `write` changes nothing, and "
         "returns a new array.",
         "Keep the result of each write, as in `array = array.write(i, value)`, and give the array a size or "
         "`dynamic_size=True`."},
        {InGraph,
         {"_jit", "xla compil", "compile-time constant"},
         Culprit::Raiser,
         "XLA cannot compile the graph of `{0}`.",
         "Move the op out of `{0}`, give it shapes that are known when compiling, or drop `jit_compile=True`."},
        {BeforeTrace | InGraph,
         {"deleted", "garbage", "uninitialized", "does not exist"},
         Culprit::Raiser,
         "The graph of `{0}` uses a variable that no longer exists. A graph does not keep its variables alive.",
         "Keep a reference to the variable, or to the model that owns it, and `assign` to it instead of replacing it."},
        {BeforeTrace, {""}, Culprit::Raiser, misfitMessage, misfitFix},
        {InTrace,
         {""},
         Culprit::Raiser,
         "This statement raised while `{0}` was traced. Tracing runs the Python of both branches of a tensor `if`, "
         "on tensors that have no values.",
         "Check data with `tf.debugging` ops instead of `raise` or `assert`, and keep Python logic that needs values "
         "out of `{0}`. `tfscope run --eager` shows whether it fails eagerly too."},
    };
    return rules;
}

bool isPlainBug(const session::ScriptError& error, std::string_view text) {
    constexpr std::string_view types[] = {"NameError",   "ZeroDivisionError",   "KeyError",          "IndexError",
                                          "ImportError", "ModuleNotFoundError", "FileNotFoundError", "MemoryError",
                                          "SystemExit",  "SyntaxError"};
    constexpr std::string_view signs[] = {
        "dimensions must be equal", "incompatible shapes",   "cannot broadcast",    "module '",
        "zerodivisionerror",        "no gradients provided", "positional argument", "keyword argument"};
    const auto isIn = [&](std::string_view sign) { return text.find(sign) != std::string_view::npos; };
    const bool lacksAttribute = error.type == "AttributeError" && !isIn("tensor") && !isIn("nonetype");
    return lacksAttribute || std::ranges::count(types, error.type) > 0 || std::ranges::any_of(signs, isIn);
}

} // namespace

const TracingRule* ruleBrokenBy(const session::ScriptError& error, ErrorStage stage) {
    std::string text = error.type + ": " + std::string(session::ownWordsOf(error.message));
    std::ranges::transform(text, text.begin(), [](unsigned char byte) { return std::tolower(byte); });
    if (!error.missingName.empty() || (stage == InTrace && isPlainBug(error, text)) ||
        error.type == "KeyboardInterrupt")
        return nullptr;
    for (const TracingRule& rule : tracingRules()) {
        const auto isIn = [&](std::string_view sign) { return text.find(sign) != std::string::npos; };
        if (rule.stages & stage && std::ranges::any_of(rule.signs, isIn))
            return &rule;
    }
    return nullptr;
}

} // namespace tfscope::analysis
