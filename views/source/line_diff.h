#pragma once

#include <QStringList>

#include <vector>

namespace tfscope::views {

/// Lines that were replaced by others. Indices count from 0.
struct LineHunk {
    int oldFirst = 0;
    int oldCount = 0;
    int newFirst = 0;
    int newCount = 0;
};

/// In order.
std::vector<LineHunk> diffLines(const QStringList& before, const QStringList& after);

/// Where a line, counted from 1, has gone. 0 if it was deleted.
int lineAfter(const std::vector<LineHunk>& hunks, int line);
/// Where a line, counted from 1, came from. 0 if it is new.
int lineBefore(const std::vector<LineHunk>& hunks, int line);

} // namespace tfscope::views
