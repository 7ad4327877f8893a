#include "analysis/timing/xla_verdict.h"

#include "analysis/timing/contest.h"
#include "analysis/timing/verdict.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

using support::countOf;
using support::formatDuration;

std::string xlaAdvice(const XlaContest& xla, bool wanted) {
    if (xla.written)
        return wanted ? "Keep XLA on" : "Turn XLA off";
    if (!wanted)
        return "Leave XLA off";
    if (xla.model)
        return "Pass jit_compile=True to the model's compile()";
    return xla.inner.empty() ? "Add jit_compile=True" : "Add jit_compile=True to " + xla.inner;
}

std::string refusalReason(const FunctionComparison& comparison, const XlaRefusal& refusal) {
    if (refusal.op.empty())
        return fmt::format("under XLA, {} raises {}{}", comparison.name, refusal.type,
                           refusal.place.empty() ? "" : " at " + refusal.place);
    return fmt::format("it cannot compile the {} op{}, in {}", refusal.op,
                       refusal.place.empty() ? "" : " at " + refusal.place, comparison.name);
}

std::string compilationsText(const FunctionComparison& comparison, const ModeTimes& times) {
    return fmt::format("XLA compiled {} {} in {}, which took {}", comparison.name, countOf(times.compilations, "time"),
                       countOf(times.calls, "call"), formatDuration(times.compileNs));
}

std::string xlaReason(const FunctionComparison& comparison, const XlaContest& xla) {
    const std::string& name = comparison.name;
    const std::string under = formatDuration(comparison.underXla.perCallNs);
    const std::string without = formatDuration(comparison.times(xla.baseline).perCallNs);
    const std::string_view manner = mannerOf(xla.baseline);
    const std::string compiling = formatDuration(comparison.underXla.compileNs);
    const std::string breakEven = countOf(xla.breakEvenCalls.value_or(0), "call");
    if (xla.verdict == Verdict::Xla)
        return fmt::format("{} is {} faster under XLA than {} ({} a call against {}), which pays for {} of compiling "
                           "after {}",
                           name, formatRatio(xla.speedup), manner, under, without, compiling, breakEven);
    if (xla.breakEvenCalls && xla.speedupInterval.low > clearMargin)
        return fmt::format("{} takes {} a call under XLA and {} {}, but {} of compiling pays off only after {} and "
                           "this run made {}",
                           name, under, without, manner, compiling, breakEven,
                           support::formatCount(comparison.underXla.calls));
    if (xla.speedupInterval.high < 1 / clearMargin)
        return fmt::format("{} is {} faster {} than under XLA ({} a call against {}), and compiling it took {}", name,
                           formatRatio(1 / xla.speedup), manner, without, under, compiling);
    return fmt::format("{} takes {} a call under XLA and {} {}, and compiling it took {}", name, under, without, manner,
                       compiling);
}

std::string xlaSentence(const FunctionComparison& comparison, const XlaContest& xla) {
    if (!xla.enoughSamples)
        return fmt::format("Too few calls to say: {} has {} under XLA and {} {}, and a verdict needs {} of each.",
                           comparison.name, countOf(comparison.underXla.steady.count, "warm call"),
                           support::formatCount(comparison.times(xla.baseline).steady.count), mannerOf(xla.baseline),
                           minimumSamples);
    if (xla.negligibleNs)
        return "As for XLA, i" + negligibleSentence(comparison, xla).substr(1);
    std::string advice = xlaAdvice(xla, xla.verdict == Verdict::Xla);
    if (xla.verdict == Verdict::Tie)
        advice = "XLA is too close to call";
    else if (xla.verdict == Verdict::Xla && xla.results == ResultCheck::Differ)
        advice = "XLA is faster, but check its results";
    else if (xla.verdict == Verdict::Xla && comparison.tried && xla.inner.empty())
        advice = "Add the decorator, with jit_compile=True";
    return fmt::format("{}: {}.", advice, xlaReason(comparison, xla));
}

} // namespace

std::string recompilingSentence(const FunctionComparison& comparison, Mode mode) {
    std::string sentence = fmt::format("Stop the recompiling: {}. Give it fewer different inputs, as by padding them, "
                                       "or turn jit_compile off",
                                       compilationsText(comparison, comparison.times(mode)));
    if (mode == Mode::Xla && comparison.ranIn(Mode::Graph) && comparison.graph.perCallNs > 0)
        sentence += fmt::format(": as a plain graph a call takes {}", formatDuration(comparison.graph.perCallNs));
    return sentence + ".";
}

void reachXlaVerdict(FunctionComparison& comparison, XlaContest& xla, bool wasCutShort) {
    const bool others = comparison.ranIn(Mode::Graph) && comparison.ranIn(Mode::Eager);
    const bool eagerIsBetter = others ? comparison.verdict == Verdict::Eager : comparison.ranIn(Mode::Eager);
    xla.baseline = eagerIsBetter ? Mode::Eager : Mode::Graph;
    const ModeTimes& baseline = comparison.times(xla.baseline);

    // XLA's own verdict.
    xla.verdict = xla.refusal ? verdictFor(xla.baseline)
                              : decide(xla, comparison.underXla, baseline, comparison.center, wasCutShort);
    if (xla.refusal) {
        xla.sentence = fmt::format("{}: {}.", xlaAdvice(xla, false), refusalReason(comparison, *xla.refusal));
    } else if (!lostByRecompiling(xla, xla.verdict, comparison.underXla, baseline, wasCutShort)) {
        xla.sentence = xlaSentence(comparison, xla);
    } else if (xla.written) {
        xla.verdict = Verdict::Recompiling;
        xla.sentence = recompilingSentence(comparison, Mode::Xla);
    } else {
        xla.verdict = verdictFor(xla.baseline);
        xla.sentence = fmt::format("Leave XLA off, unless you give it fewer different inputs: {}.",
                                   compilationsText(comparison, comparison.underXla));
    }

    // Where XLA is not the answer, the question of the decorator remains.
    if (others && xla.verdict != Verdict::Xla && xla.verdict != Verdict::Recompiling) {
        comparison.decoratorSentence = comparison.sentence;
        comparison.sentence = xla.sentence + " " + comparison.decoratorSentence;
    } else {
        comparison.verdict = xla.verdict;
        comparison.sentence = xla.sentence;
    }
}

} // namespace tfscope::analysis
