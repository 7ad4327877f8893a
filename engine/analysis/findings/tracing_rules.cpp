#include "analysis/findings/tracing_rules.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

constexpr TracingRule tracingRules[] = {
    // Tensors and variables that outlive their graphs.
    {"inner_tensor_escaped", Culprit::TensorStore,
     "A tensor made inside a graph loop or branch of {0} was kept in {1} and used outside it.",
     "Collect the values of a graph loop in a `tf.TensorArray`, or assign the result to a local variable that is set "
     "before the loop or branch."},
    {"tensor_escaped", Culprit::TensorStore,
     "A tensor of the graph of {0} was kept in {1}. That is only a placeholder, and has no value outside its graph.",
     "Return the value from {0} and store it outside, or keep it in a `tf.Variable` and `assign` to that."},
    {"variable_created_late", Culprit::Constructor,
     "This statement creates a variable each time that {0} is traced, or in a trace after its first. A `tf.function` "
     "may create variables only once, in its first call.",
     "Create the variable, or build the layer, model or optimizer that owns it, before the first call to {0} "
     "(`optimizer.build(variables)`); or make a new `tf.function` for each model."},
    {"variable_from_graph_tensor", Culprit::Constructor,
     "A variable in {0} gets its first value from a tensor that is not known until the graph runs.",
     "Create the variable outside {0} and `assign` to it, or use a plain tensor or a `tf.TensorArray`."},
    {"variable_deleted", Culprit::Raiser,
     "The graph of {0} uses a variable that no longer exists. A graph does not keep its variables alive.",
     "Keep a reference to the variable, or to the model that owns it, and `assign` to it instead of replacing it."},

    // Calls.
    {"unhashable_argument", Culprit::Raiser,
     "An argument of {0} cannot be hashed, so it cannot be part of a cache key. A plain `@dataclass` and a set are "
     "like that.",
     "Make the class a `NamedTuple`, or `@dataclass(frozen=True)` if it holds no tensors or arrays; or pass its "
     "fields. Pass a set as a tuple."},
    {"unhashable_instance", Culprit::Method,
     "{0} is a method of an object that cannot be hashed, as a plain `@dataclass` cannot, and `tf.function` keeps a "
     "cache for each instance.",
     "Declare the class with `@dataclass(eq=False)`, or give it a `__hash__`, and keep the fields that change in "
     "`tf.Variable`s."},
    {"instance_deleted", Culprit::Raiser,
     "`self` is `None` here. A `tf.function` does not keep its instance alive, and in `Model().method()` nothing else "
     "does.",
     "Keep the instance in a variable while you call its method."},
    {"signature_misfit", Culprit::Raiser, "An argument of this call does not fit the `input_signature` of {0}.",
     "Cast or reshape the argument to the dtype and shape of its `tf.TensorSpec`, or widen the signature with `None` "
     "for each dimension that varies."},
    {"concrete_misfit", Culprit::Raiser,
     "This calls a concrete function, which is one trace, with other arguments than it was traced for.",
     "Pass the dtypes, the structure and the Python values of its `structured_input_signature`, or get a concrete "
     "function for these arguments."},
    {"no_saved_trace", Culprit::Raiser,
     "A loaded function has no Python body, only the traces that it had when it was saved, and none of them takes "
     "these arguments.",
     "Before saving, give the function an `input_signature` with `None` for each dimension that varies, or call it "
     "once with each sort of argument. Or convert these arguments to fit a saved trace."},
    {"argument_changed", Culprit::ArgumentChange,
     "{0} changes a list or dict that it was passed. It only ever sees a copy, so the caller would not.",
     "Change a copy (`dict(x)`, `list(x)`) and return it."},
    {"unreturnable", Culprit::Return, "{0} returns an object that a graph cannot give back.",
     "Return tensors, in a tuple, dict, `NamedTuple` or `tf.experimental.ExtensionType`, and build your object outside "
     "{0}."},

    // Python that needs what a trace does not know.
    {"tensor_as_array", Culprit::Raiser,
     "This statement needs the value of a tensor, for NumPy or `.numpy()`, but while {0} is traced its tensors have "
     "none.",
     "Use TensorFlow's ops on the tensor, convert it outside the traced code, or wrap the NumPy code in "
     "`tf.numpy_function`."},
    {"tensor_as_value", Culprit::Raiser,
     "This statement needs a Python value, but has a tensor, which has none while {0} is traced.",
     "Use the TensorFlow op (`tf.gather` for indexing, `tf.shape`, `tf.math`, `tf.print`, `tf.io.read_file`), wrap the "
     "Python code in `tf.numpy_function`, or pass the value as a Python argument."},
    {"tensor_as_bool", Culprit::Raiser,
     "Python needs to know whether a tensor is true here, but while {0} is traced it has no value.",
     "Use `tf.where`, `tf.cond`, `tf.maximum`, `tf.boolean_mask` or `tf.logical_and`."},
    {"tensor_iterated", Culprit::Raiser,
     "Python cannot iterate over or unpack a tensor here, because its values are not known while {0} is traced.",
     "Use a plain `for` statement over the tensor, `tf.unstack`, indexing or `tf.map_fn`."},
    {"item_assignment", Culprit::Raiser,
     "This statement assigns to a part of a tensor or variable, which TensorFlow does not allow, in a graph or "
     "eagerly.",
     "Build the new tensor with `tf.tensor_scatter_nd_update` or `tf.where`, or collect its rows in a "
     "`tf.TensorArray`. For a variable, write `v[i].assign(value)`."},
    {"open_dimension", Culprit::Raiser,
     "This statement needs a size that the trace of {0} leaves open, and that `x.shape` therefore gives as `None`.",
     "Use `tf.shape(x)` for a size that is known only when the graph runs, or state it with `tf.ensure_shape`."},
    {"unknown_rank", Culprit::Raiser,
     "The number of axes of a tensor is needed here, but is not known in the trace of {0}, as after `tf.py_function` "
     "or `tf.numpy_function`.",
     "State the shape with `tf.ensure_shape` where the tensor is made, or in the `tf.TensorSpec` that describes it."},
    {"eager_only", Culprit::Raiser, "This statement works only eagerly, and cannot be traced into {0}.",
     "Move it out of {0}. Inside, call a model as `model(x)` and not through `predict`, and loop over a dataset "
     "itself."},
    {"keras_placeholder", Culprit::Raiser,
     "This statement uses a `KerasTensor`, which only describes how layers connect, as if it were a tensor.",
     "Use `keras.ops`, or move the code into the `call` of a layer or into a `keras.layers.Lambda`."},

    // Control flow.
    {"not_converted", Culprit::Unconvertible,
     "AutoGraph could not convert {0}{1}. So it ran as plain Python, with all that it calls, and Python cannot branch "
     "or loop on a tensor that has no value yet.",
     ""},
    {"autograph_off", Culprit::Raiser,
     "This statement branches or loops on a tensor, in code that AutoGraph does not convert, such as a constructor, "
     "what Keras 3 calls, or a function with `autograph=False`.",
     "Use `tf.cond`, `tf.where` or `tf.while_loop`, or move the statement into a `tf.function` of its own."},
    {"condition_not_boolean", Culprit::Raiser,
     "This condition is a tensor, and in the graph of {0} it must be a single `tf.bool`.",
     "Compare it with something, reduce it with `tf.reduce_any` or `tf.reduce_all`, or choose element by element with "
     "`tf.where`. To test for `None`, write `is not None`."},
    {"branches_disagree", Culprit::Raiser,
     "This condition is a tensor, so both branches are in the graph of {0}, and they must give the same variables with "
     "the same dtypes.",
     "Set, or return, each value in both branches and with one dtype, or give it a tensor value before the `if`."},
    {"raise_in_branch", Culprit::Raiser,
     "This `raise` is under a condition that is a tensor. Tracing {0} runs the Python of both branches, so it raises "
     "whatever the data are.",
     "Check the data with a `tf.debugging` op, which runs in the graph, or check them before the call."},
    {"endless_recursion", Culprit::Raiser,
     "{0} recurses under a condition that is a tensor. Both branches are traced, so the recursion never ends.",
     "Rewrite the recursion as a `while` loop."},
    {"loop_became_tensor", Culprit::Raiser,
     "This loop of {0} began as a Python loop, but whether it goes on came to depend on a tensor.",
     "Let a tensor decide from the start: loop over `tf.range`, or make the values in the condition tensors before the "
     "loop."},
    {"loop_variable_unset", Culprit::Raiser,
     "This loop became a graph loop in {0}, and a variable that it carries has no value before it.",
     "Start the variable as a tensor of the dtype and shape that it will have, or collect values in a "
     "`tf.TensorArray`."},
    {"loop_variable_changed", Culprit::Raiser,
     "This is a graph loop in {0}, whose variables must keep their dtype, shape and structure.",
     "Start each variable of the loop as a tensor of its final dtype and shape. For one that grows, use a "
     "`tf.TensorArray`, or `tf.autograph.experimental.set_loop_options(shape_invariants=...)`."},
    {"return_in_loop", Culprit::Raiser, "This loop became a graph loop in {0}, and a graph loop cannot `return`.",
     "Assign the result to a variable that is set before the loop, `break`, and return after it."},

    // While the graph runs.
    {"except_cannot_catch", Culprit::Raiser,
     "This `try` ran only while {0} was traced, and is no part of its graph. The op inside it failed later, as the "
     "graph ran, where the `except` cannot catch it.",
     "Test for the condition with ops and a tensor `if`, or put the `try` and `except` around the call."},
    {"tensor_array_index", Culprit::Raiser,
     "A `tf.TensorArray` in {0} was used at an index that it does not have, or with elements that are missing or "
     "differ in shape.",
     "Give the array a larger `size` or `dynamic_size=True`, keep its elements of one shape, and keep the result of "
     "each write, as in `array = array.write(i, value)`."},
    {"xla_lacks_op", Culprit::Raiser, "{0} is compiled with XLA, which has no kernel for the op {1} of this statement.",
     "Move the op out of the compiled function, replace it by ops that XLA has, or set `jit_compile=False`."},
};

constexpr Obstacle obstacles[] = {
    {"match", ", because of this `match` statement",
     "Replace the `match` by `if` and `elif`, or move it into a function of its own."},
    {"loop_else", ", because this loop has an `else`", "Replace the `else` by a flag that the loop sets."},
    {"yield", ", because this `yield` makes it a generator",
     "Build a list and return it, or use `tf.cond` or `tf.where`."},
    {"assignment_expression", ", because of the `:=` in this statement", "Assign the value in a statement of its own."},
    {"annotation", ", because this statement annotates a variable inside a branch or a loop",
     "Remove the annotation, or move it before the branch or loop."},
    {"private_name", ", because this statement uses a name that begins with two underscores",
     "Begin the name with one underscore."},
};

} // namespace

const TracingRule* ruleNamed(std::string_view name) {
    const auto* rule = std::ranges::find(tracingRules, name, &TracingRule::name);
    return rule == std::end(tracingRules) ? nullptr : rule;
}

Obstacle obstacleNamed(std::string_view name) {
    const auto* obstacle = std::ranges::find(obstacles, name, &Obstacle::name);
    if (obstacle != std::end(obstacles))
        return *obstacle;
    return {
        .fix = "Remove what AutoGraph's warning, in the script's output, names; or use `tf.cond` and `tf.while_loop`."};
}

} // namespace tfscope::analysis
