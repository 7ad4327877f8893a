#include "analysis/findings/rules.h"

#include "session/session.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

std::string staleCure(const facts::StaleRead& fact, const std::string& function, bool createsVariables) {
    const std::string& name = fact.name;
    const std::string& sort = fact.sort;
    if (sort == "variable") {
        return fmt::format("Keep one variable in `{0}` and change its value with `{0}.assign(...)`, instead of putting "
                           "another in its place.",
                           name);
    }
    if (name.ends_with(".trainable_variables") || name.ends_with(".trainable_weights")) {
        return fmt::format("Make a new `tf.function` of `{}` after you freeze or unfreeze layers; with Keras, call "
                           "`compile` again.",
                           function);
    }
    if (sort == "object" && createsVariables) {
        return fmt::format("Make a new `tf.function` of `{1}` each time that you replace `{0}`: define it, or call "
                           "`tf.function({1})`, after the new `{0}` is made. Only a first call can create variables.",
                           name, function);
    }
    if (sort == "object") {
        return fmt::format("Pass `{}` to `{}` as an argument, so that another object gets its own trace, or make a new "
                           "`tf.function` when you replace it.",
                           name, function);
    }
    const std::string& was = fact.was;
    if (was == "True" || was == "False" || was == "None" || was.starts_with('\'') || name.starts_with("len(")) {
        return fmt::format("Pass `{}` to `{}` as an argument, so that each value gets its own trace.", name, function);
    }
    return fmt::format("Keep `{0}` in a `tf.Variable(..., trainable=False)` and change it with `assign`, or pass it to "
                       "`{1}` as a tensor argument.",
                       name, function);
}

/// Keras makes its steps, so nothing can be passed to them.
std::string staleCureUnderKeras(const facts::StaleRead& fact) {
    const bool isNumber =
        !fact.was.empty() && (std::isdigit(static_cast<unsigned char>(fact.was.front())) || fact.was.front() == '-');
    return isNumber && !fact.name.starts_with("len(")
               ? fmt::format("Keep `{}` in a variable that is not trainable, and change it with `assign`.", fact.name)
               : fmt::format("Call `compile` again after you change `{}`, so that Keras makes new steps.", fact.name);
}

bool createsVariables(const Diagnosis& diagnosis, Id trace) {
    const FunctionDiagnosis* function = diagnosis.functionOfTrace(trace);
    return function && std::ranges::any_of(function->traces,
                                           [&](Id each) { return diagnosis.run->trace(each).createdVariables > 0; });
}

/// The user assigned to it, and a library had read it.
bool isAssignment(const facts::StaleRead& fact) {
    return fact.holder == "part" || fact.holder == "seed";
}

/// Objects that were replaced together, such as a model and its optimiser, are one fault. So is all that was read
/// through one name.
bool isSameStaleness(const facts::StaleRead& first, const facts::StaleRead& later) {
    if (first.trace != later.trace || first.call != later.call)
        return false;
    if (isAssignment(first)) {
        const std::string attribute = '.' + first.name.substr(first.name.rfind('.') + 1);
        return later.holder == first.holder || later.name.find(attribute) != std::string::npos;
    }
    return (first.sort == "object" && later.sort == "object") || later.name == first.name ||
           later.name.starts_with(first.name + '.') || later.name.starts_with(first.name + '[');
}

void describeAssignment(const facts::StaleRead& fact, const session::Function& function, Finding& finding) {
    const std::string graph = function.kerasStep.empty() ? fmt::format("`{}`", function.name)
                                                         : fmt::format("Keras's {} step", function.kerasStep);
    if (fact.holder == "seed") {
        finding.message = fmt::format("This sets the global seed to {}, but the random ops of {} keep the seed that "
                                      "they were traced with ({}), so the new one has no effect on them.",
                                      fact.now, graph, fact.was);
        finding.fix = function.kerasStep.empty()
                          ? "Pass a seed to the function as a tensor and use a stateless op, such as "
                            "`tf.random.stateless_uniform`, or draw from a `tf.random.Generator` and reset that."
                          : "Set the seed before you build and compile the model.";
        return;
    }
    const std::string change = fact.was == fact.now ? "" : fmt::format(" from {} to {}", fact.was, fact.now);
    finding.message =
        fmt::format("This changes `{}`{} after {} was traced with it. Later calls still use the old value.", fact.name,
                    change, graph);
    finding.fix = function.kerasStep.empty()
                      ? fmt::format("Make a new `tf.function` of {} after you change `{}`.", graph, fact.name)
                      : fmt::format("Call `compile` again after you change `{}`, so that Keras makes new steps. That "
                                    "has no effect inside a running `fit`.",
                                    fact.name);
    if (!fact.was.empty() && std::isdigit(static_cast<unsigned char>(fact.was.front())))
        finding.fix += " A number that follows a schedule belongs in a variable, which `assign` can change.";
}

void describeRead(const Diagnosis& diagnosis, const facts::StaleRead& fact, Finding& finding) {
    const std::string function = tracedName(diagnosis, fact.trace, fact.site);
    const std::string_view noun = fact.holder == "global"    ? "The global "
                                  : fact.holder == "closure" ? "The closure variable "
                                                             : "";
    finding.message =
        fact.was == fact.now
            ? fmt::format("{}`{}` ({}) has changed since `{}` was traced, but the graph still uses the old one.", noun,
                          fact.name, fact.was, function)
            : fmt::format("{}`{}` was {} when `{}` was traced and is {} at a later call, but the graph still uses the "
                          "old value.",
                          noun, fact.name, fact.was, function, fact.now);
    const bool underKeras = !diagnosis.run->function(finding.function).kerasStep.empty() && fact.sort != "variable";
    finding.fix =
        underKeras ? staleCureUnderKeras(fact) : staleCure(fact, function, createsVariables(diagnosis, fact.trace));
}

void findStaleCaptures(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    std::vector<std::pair<facts::StaleRead, size_t>> reported; // With the place of its finding.
    std::vector<facts::StaleRead> all = input.facts<facts::StaleRead>();
    std::ranges::stable_sort(all, std::greater(), isAssignment);
    for (const facts::StaleRead& fact : all) {
        const auto call = fact.call ? input.session.call(diagnosis.run->id, fact.call) : std::nullopt;
        if (call && call->flags & protocol::CallFailed && fact.sort == "variable")
            continue; // The old one was deleted, and the error says so.
        const auto same =
            std::ranges::find_if(reported, [&](const auto& each) { return isSameStaleness(each.first, fact); });
        if (same != reported.end()) {
            const session::Site& site = input.run.site(fact.site);
            const size_t place = same->second;
            findings[place].related.push_back({site.file, site.line, fmt::format("`{}` is stale too.", fact.name)});
            reported.emplace_back(fact, place);
            continue;
        }
        reported.emplace_back(fact, findings.size());
        Finding finding = findingAt(diagnosis, kinds::staleCapture, Severity::WrongResult, fact.trace, fact.site);
        finding.subject = fact.name;
        if (isAssignment(fact))
            describeAssignment(fact, input.run.function(finding.function), finding);
        else
            describeRead(diagnosis, fact, finding);
        if (const session::Site& site = diagnosis.run->site(call ? call->site : 0); site.line)
            finding.related.push_back({site.file, site.line, "This call used the old value."});
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::staleCapture{
    .name = "stale_capture",
    .title = "Stale capture",
    .rule = findStaleCaptures,
    .redactedMessage = "A Python value that was read while tracing has changed, and the graph still uses the old one.",
    .redactedFix = "Pass the value as an argument, or keep it in a `tf.Variable`.",
};

} // namespace tfscope::analysis
