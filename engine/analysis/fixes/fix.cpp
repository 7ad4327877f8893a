#include "analysis/fixes/fix.h"

#include "analysis/source_text.h"
#include "session/output_file.h"
#include "support/files.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {

std::string unifiedDiff(const session::Run& run, const Fix& fix) {
    constexpr int context = 2;
    std::string diff;
    for (auto first = fix.edits.begin(); first != fix.edits.end();) {
        const std::string& file = first->file;
        if (first == fix.edits.begin() || std::prev(first)->file != file)
            diff += fmt::format("--- {0}\n+++ {0}\n", run.shortPath(file));
        auto last = first;
        while (last + 1 != fix.edits.end() && last[1].file == file && last[1].line <= last->line + 2 * context + 1)
            ++last;
        const std::string& text = run.source(file)->text;
        const int lines = static_cast<int>(std::ranges::count(text, '\n')) + !text.ends_with('\n');
        const int from = std::max(first->line - context, 1);
        const int to = std::min(last->line + context, lines);
        diff += fmt::format("@@ -{0},{1} +{0},{1} @@\n", from, to - from + 1);
        for (int line = from; line <= to; ++line) {
            if (first <= last && first->line == line) {
                diff += fmt::format("-{}\n+{}\n", first->before, first->after);
                ++first;
            } else {
                diff += fmt::format(" {}\n", sourceLine(run, file, line));
            }
        }
    }
    return diff;
}

std::string applyFix(const Fix& fix, const std::string& file, std::string content) {
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    for (const LineEdit& edit : fix.edits) {
        if (edit.file != file)
            continue;
        size_t start = offsetOfLine(content, edit.line);
        start += start == 0 && content.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
        const size_t length = std::min(content.find_first_of("\r\n", start), content.size()) - start;
        if (content.compare(start, length, edit.before) != 0) {
            throw std::runtime_error(fmt::format(
                "line {} of {} is not what was recorded. Run the script again, then try the fix.", edit.line, file));
        }
        content.replace(start, length, edit.after);
    }
    return content;
}

void writeFix(const Fix& fix) {
    std::map<std::string, std::string> contents;
    for (const LineEdit& edit : fix.edits) {
        if (!contents.contains(edit.file))
            contents[edit.file] = applyFix(fix, edit.file, support::readFile(edit.file));
    }
    for (const auto& [file, content] : contents)
        session::writeOutputFile(file, content);
}

} // namespace tfscope::analysis
