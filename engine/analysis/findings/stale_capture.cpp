#include "analysis/findings/rules.h"

#include "session/session.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

std::string staleCure(const Fact& fact, const std::string& function) {
    const std::string name = fact.text("name");
    const std::string sort = fact.text("sort");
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
    if (sort == "object") {
        return fmt::format("Pass `{}` to `{}` as an argument, so that another object gets its own trace, or make a new "
                           "`tf.function` when you replace it.",
                           name, function);
    }
    const std::string was = fact.text("was");
    if (was == "True" || was == "False" || was == "None" || was.starts_with('\'') || name.starts_with("len(")) {
        return fmt::format("Pass `{}` to `{}` as an argument, so that each value gets its own trace.", name, function);
    }
    return fmt::format("Keep `{0}` in a `tf.Variable(..., trainable=False)` and change it with `assign`, or pass it to "
                       "`{1}` as a tensor argument.",
                       name, function);
}

} // namespace

void findStaleCaptures(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings) {
    for (const Fact& fact : factsOf(session, *diagnosis.run, "stale_read")) {
        Finding finding = findingAt(diagnosis, FindingKind::StaleCapture, Severity::WrongResult, fact.trace, fact.site);
        const std::string function = tracedName(diagnosis, fact.trace, fact.site);
        const std::string holder = fact.text("holder");
        const std::string_view noun = holder == "global"    ? "The global "
                                      : holder == "closure" ? "The closure variable "
                                                            : "";
        const std::string was = fact.text("was");
        const std::string now = fact.text("now");
        finding.subject = fact.text("name");
        finding.message =
            was == now
                ? fmt::format("{}`{}` ({}) has changed since `{}` was traced, but the graph still uses the old one.",
                              noun, finding.subject, was, function)
                : fmt::format("{}`{}` was {} when `{}` was traced and is {} at a later call, but the graph still "
                              "uses the old value.",
                              noun, finding.subject, was, function, now);
        finding.fix = staleCure(fact, function);
        if (const auto call = fact.call ? session.call(diagnosis.run->id, fact.call) : std::nullopt) {
            if (const session::Site& site = diagnosis.run->site(call->site); site.line)
                finding.related.push_back({site.file, site.line, "This call used the old value."});
        }
        findings.push_back(std::move(finding));
    }
}

} // namespace tfscope::analysis
