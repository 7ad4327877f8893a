#include "source/line_diff.h"

namespace tfscope::views {
namespace {

int movedLine(const std::vector<LineHunk>& hunks, int line, bool forwards) {
    int shift = 0;
    for (const LineHunk& hunk : hunks) {
        const int offset = line - 1 - (forwards ? hunk.oldFirst : hunk.newFirst);
        const int removed = forwards ? hunk.oldCount : hunk.newCount;
        const int added = forwards ? hunk.newCount : hunk.oldCount;
        if (offset < 0)
            break;
        if (offset < removed)
            return offset < added ? line + shift : 0;
        shift += added - removed;
    }
    return line + shift;
}

} // namespace

std::vector<LineHunk> diffLines(const QStringList& before, const QStringList& after) {
    constexpr int widestSearch = 300;
    int oldEnd = int(before.size());
    int newEnd = int(after.size());
    int i = 0;
    int j = 0;
    const auto skipCommon = [&] {
        for (; i < oldEnd && j < newEnd && before[i] == after[j]; ++i)
            ++j;
    };
    skipCommon();
    for (; oldEnd > i && newEnd > j && before[oldEnd - 1] == after[newEnd - 1]; --oldEnd)
        --newEnd;

    // The nearest pair of equal lines ends a hunk. Blank lines are equal everywhere, so they end none.
    const auto nextHunk = [&]() -> LineHunk {
        for (int distance = 1; distance < widestSearch; ++distance) {
            for (int removed = 0; removed <= distance && i + removed < oldEnd; ++removed) {
                const int added = distance - removed;
                if (j + added < newEnd && !after[j + added].isEmpty() && before[i + removed] == after[j + added])
                    return {i, removed, j, added};
            }
        }
        return {i, oldEnd - i, j, newEnd - j};
    };

    std::vector<LineHunk> hunks;
    while (i < oldEnd || j < newEnd) {
        hunks.push_back(nextHunk());
        i += hunks.back().oldCount;
        j += hunks.back().newCount;
        skipCommon();
    }
    return hunks;
}

int lineAfter(const std::vector<LineHunk>& hunks, int line) {
    return movedLine(hunks, line, true);
}

int lineBefore(const std::vector<LineHunk>& hunks, int line) {
    return movedLine(hunks, line, false);
}

} // namespace tfscope::views
