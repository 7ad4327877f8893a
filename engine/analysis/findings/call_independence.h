#pragma once

#include "analysis/outline.h"

namespace tfscope::analysis {

/// The loop of the user's that repeats a function's calls.
struct RepeatingLoop {
    std::string file;
    int line = 0;
    int endLine = 0;
};

/// The loop, if the source shows that it could make all its calls of the trace's function from `site` at once. None if
/// a call needs the result of the one before, if a library makes the calls, or if that cannot be told.
std::optional<RepeatingLoop> loopOfIndependentCalls(const session::Run& run, Outlines& outlines, session::Id trace,
                                                    const session::Site& site);

} // namespace tfscope::analysis
