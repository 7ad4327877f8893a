#include "analysis/printed_output.h"

#include "analysis/fixes/syntax.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tfscope::analysis {

PrintedLine::PrintedLine(std::string_view line) : whole(line) {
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

bool PrintedLine::agreesIn(size_t index, const PrintedLine& other) const {
    constexpr double relative = 1e-5;
    constexpr double flippedDigit = 1e-3;
    const double size = std::abs(numbers[index]);
    const double gap = std::abs(numbers[index] - other.numbers[index]);
    const bool isWhole = numbers[index] == std::floor(numbers[index]) && lastDigits[index] == 0;
    return gap == 0 ||
           (!isWhole && gap <= std::max(relative * size, std::min(1.5 * lastDigits[index], flippedDigit * size)));
}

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

size_t firstDifferingLine(std::string_view first, std::string_view second) {
    const std::vector<PrintedLine> ours = printedLines(first);
    const std::vector<PrintedLine> theirs = printedLines(second);
    const auto differing = std::ranges::mismatch(ours, theirs, [](const PrintedLine& one, const PrintedLine& other) {
        bool agrees = one.hasFormOf(other);
        for (size_t index = 0; agrees && index < one.numbers.size(); ++index)
            agrees = one.agreesIn(index, other);
        return agrees;
    });
    return differing.in1 == ours.end() && differing.in2 == theirs.end() ? 0 : differing.in1 - ours.begin() + 1;
}

} // namespace tfscope::analysis
