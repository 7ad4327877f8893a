#include "analysis/fixes/trial.h"

#include "analysis/fixes/syntax.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tfscope::analysis {
namespace {

using Fault = TrialVerdict::Fault;

/// A printed line: its numbers, and the text around them without blanks, which pad numbers of different widths.
struct PrintedLine {
    std::string_view whole;
    std::string words;
    std::vector<double> numbers;
    std::vector<double> lastDigits; ///< What a change of one in each number's last digit amounts to; 0 for an integer.
    bool hasTimes = false;

    explicit PrintedLine(std::string_view line) : whole(line) {
        for (size_t at = 0; at < line.size();) {
            double number = 0;
            const bool starts = std::isdigit(static_cast<unsigned char>(line[at])) || line[at] == '-';
            const size_t end =
                starts ? std::from_chars(&line[at], line.data() + line.size(), number).ptr - line.data() : at;
            if (end == at || !std::isfinite(number)) {
                words += line.substr(at, std::isspace(static_cast<unsigned char>(line[at])) ? 0 : 1);
                ++at;
                continue;
            }
            const std::string_view digits = line.substr(at, end - at);
            const size_t unit = std::min(line.find_first_not_of(' ', end), line.size());
            const size_t afterUnit = std::min(line.find_first_of(" ,.;:)]/", unit), line.size());
            const bool isTime = isAmong(line.substr(unit, afterUnit - unit), "ns us µs ms s sec secs seconds");
            words += '#';
            hasTimes |= isTime;
            at = isTime ? afterUnit : end;
            if (isTime)
                continue;
            const bool isFixed = digits.find('.') != digits.npos && digits.find_first_of("eE") == digits.npos;
            numbers.push_back(number);
            lastDigits.push_back(isFixed ? std::pow(10.0, 1.0 + digits.find('.') - digits.size()) : 0);
        }
    }

    bool hasFormOf(const PrintedLine& other) const {
        return words == other.words && numbers.size() == other.numbers.size();
    }

    /// Up to the rounding of float32, whose sums a graph may order differently.
    bool agreesIn(size_t index, const PrintedLine& other) const {
        constexpr double relative = 1e-5;
        constexpr double flippedDigit = 1e-3;
        const double size = std::abs(numbers[index]);
        const double gap = std::abs(numbers[index] - other.numbers[index]);
        const bool isWhole = numbers[index] == std::floor(numbers[index]) && lastDigits[index] == 0;
        return gap == 0 ||
               (!isWhole && gap <= std::max(relative * size, std::min(1.5 * lastDigits[index], flippedDigit * size)));
    }
};

/// Of a line that a progress bar wrote over, only what stays.
std::vector<PrintedLine> printedLines(std::string_view text) {
    std::vector<PrintedLine> lines;
    while (!text.empty()) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line.remove_suffix(line.ends_with('\r'));
        lines.emplace_back(line.substr(line.find_last_of("\r\b") + 1));
    }
    return lines;
}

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
