#include "analysis/xla/advice.h"

#include "analysis/xla/padding.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::analysis {

std::string paddingAdvice(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const std::string& argument,
                          const std::string& subject) {
    const PaddingStudy study = studyPadding(diagnosis, function);
    if (study.predictions.empty())
        return {};
    const VaryingAxis* worst = nullptr;
    for (const VaryingAxis& axis : study.axes) {
        if (axis.argument == argument && (!worst || axis.sizes > worst->sizes))
            worst = &axis;
    }
    const std::string range =
        worst ? fmt::format(", whose axis {} ran from {} to {},", worst->axis, worst->smallest, worst->largest) : "";
    const PaddingPrediction& fixed = study.predictions[0];
    const auto briefly = [](const PaddingPrediction& prediction) {
        return fmt::format("{} would leave {} with {}", prediction.target(),
                           support::formatCount(prediction.compilations), support::formatShare(prediction.waste));
    };
    return fmt::format("Pad {}{} and mask the padding. A fixed size would leave {} with {} of padding, {}, and {}.",
                       subject, range, support::countOf(fixed.compilations, "compilation"),
                       support::formatShare(fixed.waste), briefly(study.predictions[1]), briefly(study.predictions[2]));
}

std::string wayOutOfXla(const session::Run& run, const session::Compilation& example) {
    const session::Trace& trace = run.trace(example.trace);
    const session::Function& function = run.functionOf(trace);
    if (example.kind == "cluster")
        return "turn auto-clustering off";
    if (example.kind != "function" || function.file.empty())
        return "make the function without `jit_compile`";
    if (function.library && run.object(trace.object).origin != "user")
        return "pass `jit_compile=False` where the model or the function is set up";
    return fmt::format("keep `tf.function` on `{}` but drop `jit_compile`", function.name);
}

std::string cureUnderXla(const Diagnosis& diagnosis, const FunctionDiagnosis& function, Cause cause,
                         const std::string& argument, std::string plainCure) {
    if (function.compilations.size() < 2)
        return plainCure;
    if (cause == Cause::PythonValue)
        return fmt::format("{} If `{}` sets a shape, XLA will still compile for each value.", plainCure, argument);
    const std::string padding =
        cause == Cause::Shape ? paddingAdvice(diagnosis, function, argument, "`" + argument + "`") : "";
    if (padding.empty())
        return plainCure;
    return padding + " An `input_signature` or `reduce_retracing` alone would only spare the tracing: XLA compiles "
                     "for each shape all the same.";
}

} // namespace tfscope::analysis
