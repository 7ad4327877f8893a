#pragma once

// The figures of a comparison and a breakdown, worded once for the terminal, the window and the reports.

#include "analysis/timing/breakdown.h"
#include "analysis/timing/comparison.h"

namespace tfscope::report {

/// The first row holds the titles.
using TextRows = std::vector<std::vector<std::string>>;

/// A figure with what it measures under it.
struct Tile {
    std::string value;
    std::string label;
};

/// The time per call in each mode, the speed-up, the cost of compiling and the break-even.
std::vector<Tile> headlineFigures(const analysis::FunctionComparison& function);
/// The call times in each mode, then what the graph saved and what it cost. Empty if it never ran as a graph.
std::vector<TextRows> detailTables(const analysis::FunctionComparison& function);
/// For one of those: a title on the left, and figures on the right.
std::string alignmentOf(const TextRows& table);
/// The result checks, why it cannot be traced or compiled, and the notes, as paragraphs.
std::vector<std::string> remarksOn(const analysis::FunctionComparison& function);
/// The notes on the runs as a whole, as paragraphs.
std::vector<std::string> remarksOn(const analysis::Comparison& comparison);

/// The activity, function, line, count, time and share of the longest entries.
TextRows breakdownRows(const session::Run& run, const analysis::Breakdown& breakdown, size_t limit);
/// What a reader has to know about those figures; may be empty.
std::string breakdownCaveat(const analysis::Breakdown& breakdown);

inline constexpr std::string_view embeddedCaveat =
    "These times are the embedded engine's. TensorFlow's calls and eager ops cost far more, so its verdict may differ.";

} // namespace tfscope::report
