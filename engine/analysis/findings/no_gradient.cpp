#include "analysis/findings/rules.h"

#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

struct CutWording {
    std::string_view cause;
    std::string_view why; ///< {0} is the op's type.
    std::string_view cure;
};

constexpr CutWording cutWordings[] = {
    {"outside", "what this line computes on the way is computed outside the tape, to which it is a constant",
     "Move this computation inside the `with tf.GradientTape()` block, so that it runs at every step."},
    {"integer", "the way to the target leads through `{0}` here, which gives integers or booleans",
     "Use a smooth stand-in, such as a softmax for `argmax` or a sigmoid for a threshold, or pass the gradient "
     "straight through: `soft + tf.stop_gradient(hard - soft)`."},
    {"flat", "the way to the target leads through `{0}` here, for which TensorFlow defines no gradient",
     "Use a smooth stand-in, or pass the gradient straight through: `x + tf.stop_gradient(f(x) - x)`."},
    {"python", "this line takes a value out of TensorFlow, and the tape cannot follow it there",
     "Compute this with TensorFlow's ops, or give it a `tf.custom_gradient`."},
    {"assignment", "the way to the target leads through an assignment to a variable here, which passes no gradient",
     "Use the computed tensor itself, in place of the variable that it is assigned to."},
    {"boundary",
     "both it and the target come out of the `tf.function` that this line calls, and a tape outside sees nothing "
     "between them",
     "Take the gradient inside the function, or split the function in two at this tensor."},
    {"copy", "this line makes it with `{0}`, and the target was computed from the original",
     "Ask for the gradient of the tensor that the target was computed from, and apply the op to that gradient."},
    {"unwatched", "the tape was not watching it when the target was computed",
     "Call `tape.watch` on it before it is first used, or keep it in a `tf.Variable` and change that with `assign`."},
    {"integer_source", "it is no floating-point tensor", "Cast it to a float before the tape begins, and watch that."},
    {"unused", "no op that the tape recorded leads from it to the target",
     "Make sure that the target is computed from it, inside the tape. If it is meant to stay as it is, freeze it or "
     "leave it out of the request."},
};

constexpr CutWording unknownCut{
    "", "the way to the target is cut inside a function, a branch or a loop",
    "Look there for an op that gives integers, or for Python that a graph calls, and replace it by smooth ops."};

std::string listOfSources(const std::vector<facts::NoGradient>& group) {
    constexpr size_t mostNamed = 3;
    std::vector<std::string> names;
    for (const facts::NoGradient& fact : group) {
        if (!fact.name.empty() && names.size() < mostNamed)
            names.push_back('`' + fact.name + '`');
    }
    if (names.empty())
        return group.size() == 1 ? "A tensor that was asked for gets" : "Tensors that were asked for get";
    const auto others = static_cast<int64_t>(group.size() - names.size());
    return fmt::format("{}{} get{}", fmt::join(names, ", "), others ? fmt::format(" and {} more", others) : "",
                       group.size() == 1 ? "s" : "");
}

/// The worker does not see into a function that an eager tape calls.
bool mayBeStoppedOnPurpose(const RuleInput& input, const facts::NoGradient& fact) {
    if (fact.trace && !fact.cause.empty())
        return false;
    return std::ranges::any_of(input.run.traces, [&](const auto& each) {
        return input.diagnosis.trace(each.first).number == 1 &&
               input.session.graphDef(input.run.id, each.first).find("StopGradient") != std::string::npos;
    });
}

void findMissingGradients(const RuleInput& input, std::vector<Finding>& findings) {
    std::map<std::pair<Id, std::string>, std::vector<facts::NoGradient>> byCut;
    std::set<std::pair<Id, int64_t>> served;
    for (const facts::GradientFound& fact : input.facts<facts::GradientFound>())
        served.emplace(fact.process, fact.number);
    for (const facts::NoGradient& fact : input.facts<facts::NoGradient>()) {
        if (served.contains({fact.process, fact.number}))
            continue;
        std::vector<facts::NoGradient>& group = byCut[{fact.cut ? fact.cut : fact.site, fact.cause}];
        if (group.empty() || group.front().process == fact.process)
            group.push_back(fact);
    }
    for (const auto& [cut, group] : byCut) {
        const facts::NoGradient& fact = group.front();
        const auto* known = std::ranges::find(cutWordings, fact.cause, &CutWording::cause);
        const CutWording& wording = known == std::end(cutWordings) ? unknownCut : *known;
        const bool isUnexplained = fact.cause.empty() || fact.cause == "unused";
        if (isUnexplained && mayBeStoppedOnPurpose(input, fact))
            continue;
        Finding finding = findingAt(input.diagnosis, kinds::noGradient, Severity::WrongResult, fact.trace, cut.first);
        finding.subject = fact.name;
        finding.node = fact.node;
        finding.message = fmt::format("{} no gradient, only `None`: {}.", listOfSources(group),
                                      fmt::format(fmt::runtime(wording.why), fact.op));
        if (fact.variable)
            finding.message += " Training leaves such a variable as it is.";
        finding.fix = wording.cure;
        if (isUnexplained && fact.expected) {
            finding.severity = Severity::Note;
            finding.message += " The code tests for `None`, so this is probably meant.";
        }
        if (const session::Site& request = input.run.site(fact.site); fact.cut && request.line != finding.line)
            finding.related.push_back({request.file, request.line, "The gradient is asked for here."});
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::noGradient{
    .name = "no_gradient",
    .title = "No gradient",
    .rule = findMissingGradients,
    .redactedMessage = "A variable that is being trained, or a tensor that was asked for, gets no gradient.",
    .redactedFix = "Compute the target from it inside the tape, with ops that have gradients.",
};

} // namespace tfscope::analysis
