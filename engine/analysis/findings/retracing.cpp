#include "analysis/findings/rules.h"

#include "analysis/fixes/what_if.h"
#include "analysis/retrace_groups.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::countOf;

constexpr int64_t manyTraces = 5;

/// The retraces that one line set off.
struct RetracingLine {
    std::vector<const RetraceGroup*> groups; ///< The largest first.
    int64_t retraces = 0;
    int64_t traceNs = 0;
};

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
    if (function.file.find("keras") != std::string::npos) {
        return "Build and compile the model once, and reuse it: Keras makes new functions for each new model and after "
               "each `compile`. For a model that is used once, call `model(x)` instead of `predict`.";
    }
    if (function.file.find("saved_model") != std::string::npos)
        return "Load the SavedModel once, and reuse the loaded object.";
    return "The library makes a new `tf.function` on each eager call. Put `@tf.function` on your function that makes "
           "this call, so that it is traced only once, or create the object that owns it once.";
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
    const Prediction signature = predict(diagnosis, *diagnosis.function(group.function), Remedy::InputSignature);
    if (diagnosis.run->function(group.function).library)
        return "Pad or bucket the inputs to a few shapes, or feed them through a `tf.data.Dataset` that leaves them "
               "open.";
    if (signature.traces)
        return fmt::format("Add `{}`, or `reduce_retracing=True`, to the decorator of `{}`.", signature.code, name);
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

std::string retracingCure(const Diagnosis& diagnosis, const RetraceGroup& group) {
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
    case Cause::FailedBefore:
        return fmt::format("Mend what makes `{}` raise while it is traced, or stop calling it once it has: a failed "
                           "trace is never cached.",
                           name);
    default: return rebirthCure(*diagnosis.run, group);
    }
}

/// Whether the cache stopped growing well before the calls ended, or each new model was traced once and then used.
bool hasLevelledOff(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const RetraceGroup& largest) {
    const session::Run& run = *diagnosis.run;
    const auto traces = std::ssize(function.traces);
    if (largest.cause == Cause::NewFunction)
        return function.calls >= 3 * traces;
    const auto lastTraceNs = static_cast<double>(run.trace(function.traces.back()).startNs);
    double callsAfter = 0;
    for (const session::CallTotal& total : run.callTotals) {
        if (run.object(total.object).function == function.id && !(total.flags & protocol::CallMiss)) {
            const double span = std::max<double>(total.lastNs - total.firstNs, 1);
            callsAfter += total.count * std::clamp((total.lastNs - lastTraceNs) / span, 0.0, 1.0);
        }
    }
    return callsAfter >= std::max<double>(2 * traces, function.calls / 3.0);
}

std::vector<RetracingLine> linesThatRetraced(const std::vector<RetraceGroup>& groups) {
    std::vector<RetracingLine> lines;
    std::map<std::pair<std::string, int>, size_t> positions;
    for (const RetraceGroup& group : groups) {
        if (group.cause == Cause::VariableCreation)
            continue;
        const auto [position, added] = positions.try_emplace({group.file, group.line}, lines.size());
        RetracingLine& line = added ? lines.emplace_back() : lines[position->second];
        line.groups.push_back(&group);
        line.retraces += std::ssize(group.traces);
        line.traceNs += group.traceNs;
    }
    std::ranges::stable_sort(lines, std::greater(), &RetracingLine::retraces);
    return lines;
}

void findRetracingOf(const Diagnosis& diagnosis, const FunctionDiagnosis& function, std::vector<Finding>& findings) {
    constexpr int64_t unnoticeableNs = 500'000'000;
    constexpr size_t relatedShown = 5;
    const session::Run& run = *diagnosis.run;
    const std::vector<RetraceGroup> groups = groupRetraces(diagnosis, function);
    const std::vector<RetracingLine> lines = linesThatRetraced(groups);
    int64_t retraces = 0;
    int64_t retraceNs = 0;
    for (const RetracingLine& line : lines) {
        retraces += line.retraces;
        retraceNs += line.traceNs;
    }
    if (retraces + 1 < manyTraces)
        return;
    const bool isFine = hasLevelledOff(diagnosis, function, *lines.front().groups.front()) &&
                        (costsLittle(diagnosis, retraceNs) || retraceNs < unnoticeableNs);

    const size_t first = findings.size();
    for (const RetracingLine& line : lines) {
        const RetraceGroup& group = *line.groups.front();
        const bool asBadAsTheWorst = line.retraces > 1 && line.retraces == lines.front().retraces;
        if (&line != &lines.front() && line.retraces + 1 < manyTraces && !asBadAsTheWorst) {
            Finding& worst = findings[first];
            *worst.costNs += line.traceNs;
            if (worst.related.size() < relatedShown && group.line)
                worst.related.push_back({group.file, group.line, "Also, " + group.summary(run) + "."});
            continue;
        }
        const Id trace = group.traces.front();
        Finding finding = findingAt(diagnosis, kinds::retracing, isFine ? Severity::Note : Severity::Slow, trace,
                                    run.trace(trace).site);
        finding.subject = group.argument;
        finding.costNs = line.traceNs;
        finding.message = fmt::format("`{}` was traced {} in {}: {}", run.function(function.id).name,
                                      countOf(std::ssize(function.traces), "time"), countOf(function.calls, "call"),
                                      group.summary(run));
        finding.message += line.groups.size() > 1 ? ", and " + line.groups[1]->summary(run) + "." : ".";
        if (isFine)
            finding.message += " That has levelled off and cost little, so it is probably fine.";
        finding.fix = retracingCure(diagnosis, group);
        const session::Site& made = run.site(run.object(run.trace(trace).object).site);
        if (group.cause == Cause::NewFunction && made.line && (made.line != finding.line || made.file != finding.file))
            finding.related.push_back({made.file, made.line, "The new `tf.function` is made here."});
        findings.push_back(std::move(finding));
    }
}

void findRetracing(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    for (const FunctionDiagnosis& function : diagnosis.functions) {
        if (std::ssize(function.traces) >= manyTraces)
            findRetracingOf(diagnosis, function, findings);
    }
}

} // namespace

const FindingKind kinds::retracing{
    .name = "retracing",
    .title = "Retracing",
    .rule = findRetracing,
    .redactedMessage = "The function was traced again and again.",
    .redactedFix = "Pass changing values as tensors, give it an `input_signature`, and create it only once.",
};

} // namespace tfscope::analysis
