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

/// The time per call in each mode, the speed-up and the break-even.
std::vector<Tile> headlineFigures(const analysis::FunctionComparison& function);
/// What is measured, then its value as a graph and eagerly.
TextRows modeRows(const analysis::FunctionComparison& function);
/// What the graph saved and what it cost, each with an amount.
TextRows savedRows(const analysis::FunctionComparison& function);
TextRows costRows(const analysis::FunctionComparison& function);
/// The result check, why it cannot be traced, and the notes, as paragraphs.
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
