#pragma once

// What a script printed, read so that rounding and times do not count as differences.

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::analysis {

/// A printed line: its numbers, and the text around them without blanks, which pad numbers of different widths.
struct PrintedLine {
    std::string_view whole;
    std::string words;
    std::vector<double> numbers;    ///< Without those that have a unit of time.
    std::vector<double> lastDigits; ///< What a change of one in each number's last digit amounts to; 0 for an integer.
    bool hasTimes = false;

    explicit PrintedLine(std::string_view line);

    bool hasFormOf(const PrintedLine& other) const {
        return words == other.words && numbers.size() == other.numbers.size();
    }
    /// Up to the rounding of float32, whose sums a graph may order differently.
    bool agreesIn(size_t index, const PrintedLine& other) const;
};

/// Of a line that a progress bar wrote over, only what stays.
std::vector<PrintedLine> printedLines(std::string_view text);

/// The number of the first line that differs, from 1. 0 if none does.
size_t firstDifferingLine(std::string_view first, std::string_view second);

} // namespace tfscope::analysis
