#pragma once

#include "common/source_marks.h"

namespace tfscope::views {

struct Snapshot;

/// Marks for the functions that were traced, the lines that made them trace, and the line where the script ended.
std::vector<LineMark> marksOfRun(const Snapshot& snapshot, Selection& selection);

} // namespace tfscope::views
