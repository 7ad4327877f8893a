#include "source/line_diff.h"

#include <dtl/dtl.hpp>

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
    using Lines = std::vector<QString>;
    dtl::Diff<QString> diff(Lines(before.begin(), before.end()), Lines(after.begin(), after.end()));
    diff.compose();

    std::vector<LineHunk> hunks;
    int oldLine = 0;
    int newLine = 0;
    dtl::edit_t last = dtl::SES_COMMON;
    for (const auto& [line, edit] : diff.getSes().getSequence()) {
        if (edit.type != dtl::SES_COMMON) {
            if (last == dtl::SES_COMMON)
                hunks.push_back({.oldFirst = oldLine, .newFirst = newLine});
            ++(edit.type == dtl::SES_ADD ? hunks.back().newCount : hunks.back().oldCount);
        }
        oldLine += edit.type != dtl::SES_ADD;
        newLine += edit.type != dtl::SES_DELETE;
        last = edit.type;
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
