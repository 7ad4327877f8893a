#include "analysis/fixes/trial.h"

#include "analysis/printed_output.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using Fault = TrialVerdict::Fault;

std::string quotedLine(const std::vector<PrintedLine>& lines, size_t index) {
    constexpr size_t longest = 100;
    return index < lines.size() ? fmt::format("\"{}\"", lines[index].whole.substr(0, longest)) : "nothing";
}

TrialVerdict judgeOutput(const SessionDiff& trial, const SessionDiff* control) {
    const std::vector<PrintedLine> before = printedLines(trial.outputBefore);
    const std::vector<PrintedLine> after = printedLines(trial.outputAfter);
    const std::vector<PrintedLine> again = control ? printedLines(control->outputAfter) : before;
    // A run that was cut short ends anywhere.
    const bool endsAlike = trial.before.run->complete() && again.size() == before.size();
    const size_t count =
        endsAlike ? std::max(before.size(), after.size()) : std::min({before.size(), after.size(), again.size()});

    int64_t unsteady = 0;
    size_t firstUnsteady = 0;
    bool isRounded = false;
    for (size_t index = 0; index < count; ++index) {
        bool differs = index >= before.size() || index >= after.size();
        bool varies = !differs && !before[index].hasFormOf(again[index]);
        differs = differs || (!varies && !before[index].hasFormOf(after[index]));
        const size_t numbers = differs || varies ? 0 : before[index].numbers.size();
        for (size_t number = 0; number < numbers; ++number) {
            const bool isSteady = before[index].numbers[number] == again[index].numbers[number];
            varies |= !isSteady;
            differs |= isSteady && !before[index].agreesIn(number, after[index]);
            isRounded |= isSteady && before[index].numbers[number] != after[index].numbers[number];
        }
        // Once the runs have parted in their very lines, nothing after that can be lined up.
        if (differs && (!unsteady || again.size() == before.size())) {
            return {Fault::OtherResults,
                    fmt::format("The copy prints other results: line {} was {}, and is now {}.", index + 1,
                                quotedLine(before, index), quotedLine(after, index)),
                    true};
        }
        if (differs || varies || (before[index].hasTimes && before[index].whole != after[index].whole))
            firstUnsteady = unsteady++ ? firstUnsteady : index;
    }

    std::vector<std::string> sentences;
    if (unsteady) {
        sentences.push_back(fmt::format("{} of output could not be compared in full, first line {}: times and unseeded "
                                        "random numbers change from run to run.",
                                        support::countOf(unsteady, "line"), firstUnsteady + 1));
    }
    if (!endsAlike && before.size() != after.size())
        sentences.push_back(fmt::format("The output could not be compared after line {}, where a run ended.", count));
    if (isRounded)
        sentences.emplace_back("Some printed numbers differ by rounding alone.");
    if (before.empty() && after.empty())
        sentences.emplace_back("The script prints nothing, so its results could not be compared.");
    return {Fault::None, fmt::format("{}", fmt::join(sentences, " ")), isRounded};
}

std::string failureOf(const SessionDiff& trial) {
    const session::Run& before = *trial.before.run;
    const session::Run& after = *trial.after.run;
    const bool endedEarly = !after.complete() && after.ending != session::Ending::MaxCalls;
    if (after.error || endedEarly || (after.complete() && after.status != (before.complete() ? before.status : 0)))
        return fmt::format("The copy fails{}. {}", before.error ? ", as the script itself did" : "", after.outcome());
    for (const Finding& finding : trial.introduced) {
        if (finding.severity == Severity::Error || finding.severity == Severity::WrongResult)
            return "The copy has a new fault: " + finding.message;
    }
    return {};
}

/// A fix that saves tracing can lose in every call, which a longer run would show.
std::string slowerCalls(const SessionDiff& trial) {
    constexpr double noticeableNs = 200'000;
    constexpr int64_t enoughCalls = 10;
    for (const FunctionDiff& function : trial.functions) {
        if (!function.before || !function.after || function.before->calls < function.before->traces + enoughCalls)
            continue;
        const double before = function.before->cachedCallNs.value_or(0);
        const double after = function.after->cachedCallNs.value_or(0);
        if (before > 0 && after > 2 * before + noticeableNs) {
            return fmt::format("A cached call of `{}` now takes {} instead of {}, so a longer run may lose.",
                               function.name, support::formatDuration(after), support::formatDuration(before));
        }
    }
    return {};
}

} // namespace

TrialVerdict judgeTrial(const Fix& fix, const SessionDiff& trial, const SessionDiff* control) {
    if (std::string failure = failureOf(trial); !failure.empty())
        return {Fault::Fails, std::move(failure)};
    if (fix.movesOutput)
        return {Fault::None, "This fix is meant to change what is printed, so output and time were not compared."};
    TrialVerdict verdict = judgeOutput(trial, control);
    if (verdict.fault != Fault::None)
        return verdict;

    constexpr double noiseShare = 0.15;
    constexpr double noiseNs = 100e6;
    const auto usualNs = static_cast<double>(std::max(trial.before.workNs, control ? control->after.workNs : 0));
    if (static_cast<double>(trial.after.workNs) > usualNs * (1 + noiseShare) + noiseNs) {
        return {Fault::Slower,
                fmt::format("The copy is slower: {} instead of {} on {}, without the import of TensorFlow.",
                            support::formatDuration(trial.after.workNs), support::formatDuration(trial.before.workNs),
                            trial.after.run->label()),
                true};
    }
    if (const std::string warning = slowerCalls(trial); !warning.empty())
        verdict.text += (verdict.text.empty() ? "" : " ") + warning;
    return verdict;
}

} // namespace tfscope::analysis
