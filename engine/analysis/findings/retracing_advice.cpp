#include "analysis/findings/retracing_advice.h"

#include "analysis/fixes/advice.h"
#include "analysis/xla/advice.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

const Change* exampleChange(const Diagnosis& diagnosis, const RetraceGroup& group) {
    const std::vector<Change>& changes = diagnosis.trace(group.traces.front()).changes;
    return changes.empty() ? nullptr : &changes.front();
}

std::string rebirthCure(const session::Run& run, const RetraceGroup& group) {
    const session::Function& function = run.function(group.function);
    const std::string& name = function.name;
    switch (group.rebirth) {
    case Rebirth::NestedDef:
        return fmt::format("Define `{}` once, outside the code that calls it, and pass in as arguments what it now "
                           "takes from its closure.",
                           name);
    case Rebirth::WrappedAgain:
        return fmt::format("Call `tf.function` on `{}` once, keep the result, and call that every time.", name);
    case Rebirth::NewInstance:
        return fmt::format("Reuse one instance and `assign` new values to its variables, or make `{}` a function "
                           "outside the class that takes the tensors as arguments.",
                           name);
    default: break;
    }
    if (function.kerasStep == "training")
        return "Compile the model once: each `compile` makes new functions. To change the learning rate, assign to "
               "`model.optimizer.learning_rate`, or use a schedule.";
    if (!function.kerasStep.empty() || function.file.find("keras/") != std::string::npos) {
        return "Build, load and compile the model once, and reuse it, with `set_weights` if its weights change: Keras "
               "makes new functions for each new model and after each `compile`. For a model that is used once, call "
               "`model(x)` instead of `predict`.";
    }
    if (function.file.empty() || function.file.find("/saved_model/") != std::string::npos)
        return "Load the SavedModel once, and reuse the loaded object.";
    // TensorFlow's own helpers can be traced in turn. Another library may call NumPy or SciPy around its function.
    if (function.file.find("/tensorflow/") != std::string::npos)
        return "TensorFlow makes a new `tf.function` each time that this runs eagerly. Put `@tf.function` on your "
               "function that makes this call, so that it is traced only once.";
    return "The library makes a new `tf.function` each time that this runs. Create the object that owns it, and what "
           "you pass to it, once and reuse them; or turn the library's own compiling off, if it has an option for "
           "that.";
}

std::string valueCure(const std::string& name, const std::string& argument, const Change* example) {
    const std::string type = example && example->after ? example->after->type : "";
    if (type == "str" || type == "bytes") {
        return fmt::format("If `{0}` is data, pass `tf.constant({0})`. If it only names or labels things, keep it out "
                           "of `{1}`.",
                           argument, name);
    }
    if (example && example->after && example->after->kind == session::KeyNode::Kind::Record)
        return fmt::format("Keep what changes in `{}` among its tensors, not in its static metadata.", argument);
    return fmt::format("Pass `{0}` as a tensor, as in `tf.constant({0})`, so that one graph serves every value.",
                       argument);
}

std::string shapeCure(const Diagnosis& diagnosis, const RetraceGroup& group) {
    const std::string& name = diagnosis.run->function(group.function).name;
    const session::Function& function = diagnosis.run->function(group.function);
    if (function.library && (function.file.empty() || name == "restored_function_body"))
        return "A loaded function is traced again for each shape, even if a saved trace fits them all. Give it an "
               "`input_signature` before you save it, or call it through a `tf.function` of yours that has one.";
    if (function.library)
        return "Pad or bucket the inputs to a few shapes, or feed them through a `tf.data.Dataset` that leaves them "
               "open.";
    return fmt::format("Add `reduce_retracing=True` to the decorator of `{}`, or pad `{}` to a few fixed shapes.", name,
                       group.argument);
}

std::string objectCure(const std::string& name, const std::string& argument, const Change* example) {
    const std::string type = example && example->after ? example->after->type : "";
    if (type == "function" || type == "method" || type == "partial" || type == "Function") {
        return fmt::format("Create the function that you pass as `{}` once, and pass what varies to `{}` as tensors.",
                           argument, name);
    }
    if (example && example->after && example->after->kind == session::KeyNode::Kind::Variable)
        return fmt::format("Pass the same variables in the same places of `{}`, or pass their values.", argument);
    return fmt::format("Pass the tensors inside `{0}` instead, or make `{1}` a `NamedTuple` or a "
                       "`tf.experimental.ExtensionType`; or keep one `{1}` and `assign` to variables in it.",
                       argument, type.empty() ? "its class" : type);
}

std::string usualCure(const Diagnosis& diagnosis, const RetraceGroup& group) {
    const std::string& name = diagnosis.run->function(group.function).name;
    const std::string& argument = group.argument;
    const Change* example = exampleChange(diagnosis, group);
    switch (group.cause) {
    case Cause::PythonValue: return valueCure(name, argument, example);
    case Cause::Shape: return shapeCure(diagnosis, group);
    case Cause::DType:
        return fmt::format("Convert `{0}` to one dtype before the call, as in `tf.cast({0}, tf.float32)`.", argument);
    case Cause::Kind:
        return fmt::format("Make `{}` a tensor from the first call on: start it with `tf.constant` or `tf.zeros`, not "
                           "with Python values or `None`.",
                           argument);
    case Cause::Structure:
        if (example && example->after && example->after->kind == session::KeyNode::Kind::Dict)
            return fmt::format("Give `{}` the same keys on every call, with defaults for those that are missing.",
                               argument);
        return fmt::format("Pass `{0}` as one tensor, as in `tf.stack({0})`, and leave its length open with "
                           "`reduce_retracing=True` or an `input_signature`.",
                           argument);
    case Cause::ObjectIdentity: return objectCure(name, argument, example);
    case Cause::Context:
        return fmt::format("Put `@tf.function` on the code that chooses the device or calls `strategy.run`, rather "
                           "than on `{}`; or call it in one context only.",
                           name);
    case Cause::Unknown: return "Record the script with `tfscope run`, which names the argument that changes.";
    case Cause::FailedBefore:
        return fmt::format("Mend what makes `{}` raise while it is traced, or stop calling it once it has: a failed "
                           "trace is never cached.",
                           name);
    default: return rebirthCure(*diagnosis.run, group);
    }
}

} // namespace

std::string retracingCure(const session::Session& session, const Diagnosis& diagnosis, const RetraceGroup& group) {
    std::string usual = usualCure(diagnosis, group);
    if (group.cause != Cause::PythonValue && group.cause != Cause::Shape)
        return usual;
    return cureUnderXla(diagnosis, *diagnosis.function(group.function), group.cause, group.argument,
                        retracingAdvice(session, diagnosis, group.function, group.cause, group.argument, usual));
}

} // namespace tfscope::analysis
