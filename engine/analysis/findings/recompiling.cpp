#include "analysis/findings/rules.h"

#include "analysis/xla/advice.h"
#include "analysis/xla/constant_use.h"
#include "analysis/xla/padding.h"
#include "analysis/xla/recompile_groups.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::countOf;

constexpr int64_t manyCompilations = 5;
/// So many shapes are buckets if each is used again. Twice as many are if they go in even steps.
constexpr int64_t fewShapes = 8;

/// How a function's most compiled program was used.
struct ProgramUse {
    int64_t compilations = 0;
    int64_t runs = 0;
    int64_t usedOnce = 0;

    /// The share of the runs that met a shape of their own is the chance that the next one will compile.
    bool hasLevelledOff() const { return usedOnce * 5 <= runs; }
};

ProgramUse useOfMostCompiled(const session::Run& run, const FunctionDiagnosis& function) {
    ProgramUse most;
    for (const std::vector<Id>& program : programsOf(run, function)) {
        ProgramUse use{std::ssize(program)};
        for (const Id id : program) {
            use.runs += run.compilation(id).runs;
            use.usedOnce += run.compilation(id).runs <= 1;
        }
        most = use.compilations > most.compilations ? use : most;
    }
    return most;
}

bool areBuckets(const ProgramUse& use, const PaddingStudy& padding, const FunctionDiagnosis& function) {
    constexpr int64_t roundStep = 5;
    if (use.compilations > 2 * fewShapes)
        return false;
    // Sizes that lie far apart, as in a sweep, are chosen ones, however seldom they are used.
    if (!padding.predictions.empty() && padding.predictions.front().compilations < std::ssize(function.compilations) &&
        padding.predictions.back().compilations == std::ssize(function.compilations))
        return true;
    // Each bucket may have a short last batch.
    const bool areRound = std::ranges::any_of(padding.axes, [&](const VaryingAxis& axis) {
        return axis.step >= roundStep && 2 * axis.sizes >= use.compilations;
    });
    return use.hasLevelledOff() && (use.compilations <= fewShapes || areRound);
}

std::string paddingCure(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const RecompileGroup& group) {
    const session::Run& run = *diagnosis.run;
    const session::Compilation& example = run.compilation(group.compilations.front());
    std::string text = paddingAdvice(diagnosis, function, group.arguments.front(), group.subject());
    if (text.empty()) // Only the rank changed.
        text = fmt::format("Give {} the same rank in every call.", group.subject());
    if (example.caller != example.trace && !run.function(group.function).library && example.kind == "function")
        text += " If `tf.boolean_mask`, `tf.where` or their like makes it, pass the whole tensor and the mask instead.";
    return fmt::format("{} Or {}.", text, wayOutOfXla(run, example));
}

/// Points the finding at the op that needs the constant, if that can be found.
void explainConstant(const RuleInput& input, const RecompileGroup& group, Finding& finding) {
    const session::Run& run = input.run;
    const session::Compilation& example = run.compilation(group.compilations.front());
    const size_t place = input.diagnosis.compilation(example.id).changes.front().input;
    const std::string& placeholder = run.key(example.key).parameters[place].type.step;
    const std::optional<ConstantUse> use = findConstantUse(input.session, run.id, example.trace, placeholder);
    finding.message +=
        use ? fmt::format(" XLA needs that value as a constant, because it sets a shape in `{}`.", use->op)
            : " XLA needs that value as a constant.";
    if (const session::Site& site = run.site(use ? use->site : 0);
        site.line && (site.line != finding.line || site.file != finding.file)) {
        finding.related.push_back({finding.file, finding.line, fmt::format("{} is passed here.", group.subject())});
        finding.file = site.file;
        finding.line = site.line;
    }
    finding.fix = fmt::format("Keep {0} out of shapes: work at the largest size, and let {0} only mask the rest, as in "
                              "`tf.range(LARGEST) < n`. Or round it to a few values, or {1}.",
                              group.subject(), wayOutOfXla(run, example));
}

void findRecompilingOf(const RuleInput& input, const FunctionDiagnosis& function, std::vector<Finding>& findings) {
    constexpr int64_t unnoticeableNs = 500'000'000;
    constexpr size_t relatedShown = 5;
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = input.run;
    const ProgramUse use = useOfMostCompiled(run, function);
    if (use.compilations < manyCompilations)
        return;
    if (areBuckets(use, studyPadding(diagnosis, function), function))
        return;

    const std::vector<RecompileGroup> groups = groupRecompilations(diagnosis, function);
    const RecompileGroup& group = groups.front();
    int64_t costNs = 0;
    for (const RecompileGroup& each : groups)
        costNs += each.compileNs;
    const bool isFine = costsLittle(diagnosis, costNs) || (use.hasLevelledOff() && costNs < unnoticeableNs);
    Finding finding = findingAt(diagnosis, kinds::recompiling, isFine ? Severity::Note : Severity::Slow,
                                run.compilation(group.compilations.front()).trace, group.site);
    finding.subject = group.arguments.empty() ? "" : group.arguments.front();
    finding.costNs = costNs;
    const auto compiledTraces =
        std::ranges::count_if(function.traces, [&](Id id) { return !diagnosis.trace(id).compilations.empty(); });
    finding.message =
        fmt::format("XLA compiled `{}` {} under {}, which took {} on {}: {}.", run.function(function.id).title(),
                    countOf(std::ssize(function.compilations), "time"), countOf(compiledTraces, "trace"),
                    support::formatDuration(static_cast<double>(function.compileNs)), run.label(), group.summary(run));

    if (group.cause == CompileCause::ConstantValue)
        explainConstant(input, group, finding);
    else if (group.cause == CompileCause::Shape)
        finding.fix = paddingCure(diagnosis, function, group);
    else
        finding.fix = "The shapes and constants were the same each time. Each device compiles for itself, so see "
                      "whether the function runs on many.";
    if (isFine)
        finding.message += " That is little of this run, so it is probably fine.";
    for (size_t index = 1; index < std::min(groups.size(), relatedShown + 1); ++index) {
        const session::Site& site = run.site(groups[index].site);
        if (site.line && groups[index].part != "gradient")
            finding.related.push_back({site.file, site.line, "Also, " + groups[index].summary(run) + "."});
    }
    findings.push_back(std::move(finding));
}

void findRecompiling(const RuleInput& input, std::vector<Finding>& findings) {
    for (const auto* functions : {&input.diagnosis.functions, &input.diagnosis.internalFunctions}) {
        for (const FunctionDiagnosis& function : *functions)
            findRecompilingOf(input, function, findings);
    }
}

} // namespace

const FindingKind kinds::recompiling{
    .name = "recompiling",
    .title = "Recompiling",
    .rule = findRecompiling,
    .redactedMessage = "XLA compiled the function again and again.",
    .redactedFix = "Pad its inputs to a few shapes, and keep changing values out of shapes.",
};

} // namespace tfscope::analysis
