#pragma once

// Steps, layers and input, worded once for the terminal, the window and the reports.

#include "analysis/steps/study.h"
#include "report/timing_tables.h"

namespace tfscope::report {

/// A tree of text, each of whose rows may lead to a line.
struct PlacedTable {
    struct Row {
        std::vector<std::string> cells;
        int depth = 0;
        std::string file;
        int line = 0;
        bool marked = false;
    };

    std::vector<std::string> titles;
    std::string alignment; ///< An 'l' or an 'r' for each column.
    std::vector<Row> rows;

    /// With its titles, and the depth as an indent.
    TextRows flat() const;
};

/// For a table with no room to spare: a line of the script itself is only its number.
std::string shortPlace(const session::Run& run, const std::string& file, int line);
/// "2.72 G".
std::string formatLarge(double count);

std::vector<Tile> stepFigures(const analysis::FunctionSteps& steps);
/// "Graph 3.10 ms (78%), dispatch 0.40 ms (10%)", without what is next to nothing.
std::string sharesText(const std::vector<analysis::StepShare>& shares);
/// What a reader has to know about the figures.
std::string stepCaveat(const session::Run& run, const analysis::FunctionSteps& steps);

/// Without `every`, a model of many layers is cut down to the dearest and their parents.
PlacedTable layerTable(const session::Run& run, const analysis::ModelStep& step, bool every);
/// The function and model: "fit: training step of sequential".
std::string titleOf(const session::Run& run, const analysis::ModelStep& step);
std::string layerCaption(const session::Run& run, const analysis::ModelStep& step);

/// Each loop with the stages of its pipeline under it.
PlacedTable inputTable(const session::Run& run, const std::vector<analysis::InputLoop>& loops);
std::string inputCaption(const session::Run& run);

/// The dearest step's split, its top layers and the slow stage. Empty if no function had warm calls.
std::string stepsText(const session::Run& run, const analysis::StepStudy& study);

} // namespace tfscope::report
