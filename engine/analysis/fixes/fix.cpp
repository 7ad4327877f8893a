#include "analysis/fixes/fix.h"

#include "analysis/fixes/notebook_file.h"
#include "analysis/source_text.h"
#include "session/output_file.h"
#include "support/child_program.h"
#include "support/engine_python.h"
#include "support/files.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// The bytes of the text in the file's encoding, which only Python knows by that name.
std::string inEncoding(const std::string& text, const std::string& encoding) {
    constexpr unsigned seconds = 20;
    const auto isAscii = [](unsigned char byte) { return byte < 0x80; };
    if (encoding.empty() || encoding.starts_with("utf-8") || std::ranges::all_of(text, isAscii))
        return text;
    const std::string code =
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().decode().encode(sys.argv[1]))";
    std::string bytes =
        support::runProgram({support::enginePython(), "-I", "-S", "-c", code, encoding}, text, seconds).output;
    if (bytes.empty())
        throw std::runtime_error(fmt::format("the fix cannot be spelled in {}. Make the edit by hand.", encoding));
    return bytes;
}

/// Where each line starts and ends, by any of Python's three line ends.
std::vector<std::pair<size_t, size_t>> lineSpans(std::string_view content) {
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    std::vector<std::pair<size_t, size_t>> spans;
    for (size_t start = content.starts_with(byteOrderMark) ? byteOrderMark.size() : 0; start <= content.size();) {
        const size_t end = std::min(content.find_first_of("\r\n", start), content.size());
        spans.emplace_back(start, end - start);
        start = end + (content.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return spans;
}

std::string fixedNotebook(const Fix& fix, const std::string& file) {
    NotebookFile notebook(support::readFile(file), file);
    applyFix(fix, file, notebook.code()); // Throws if it has changed.
    for (const LineEdit& edit : fix.edits) {
        if (edit.file == file)
            notebook.replaceLine(edit.line, edit.after);
    }
    return notebook.content();
}

} // namespace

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
        diff += fmt::format("@@ -{0},{1} +{0},{1} @@{2}\n", from, to - from + 1,
                            first->inNotebook ? " " + run.place(file, first->line) : "");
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
    const std::vector<std::pair<size_t, size_t>> spans = lineSpans(content);
    for (const auto* lines : {&fix.edits, &fix.premises}) {
        for (const LineEdit& each : *lines) {
            const auto index = static_cast<size_t>(each.line - 1);
            if (each.file == file &&
                (index >= spans.size() || content.compare(spans[index].first, spans[index].second, each.before) != 0)) {
                throw std::runtime_error(
                    fmt::format("line {} of {} is not what was recorded. Run the script again, then try the fix.",
                                each.line, file));
            }
        }
    }
    for (auto edit = fix.edits.rbegin(); edit != fix.edits.rend(); ++edit) {
        if (edit->file == file)
            content.replace(spans[edit->line - 1].first, spans[edit->line - 1].second, edit->after);
    }
    return content;
}

std::string fixedFile(const Fix& fix, const std::string& file) {
    const auto isInNotebook = [&](const LineEdit& line) { return line.file == file && line.inNotebook; };
    if (std::ranges::any_of(fix.edits, isInNotebook) || std::ranges::any_of(fix.premises, isInNotebook))
        return fixedNotebook(fix, file);
    Fix encoded = fix;
    for (auto* lines : {&encoded.edits, &encoded.premises}) {
        for (LineEdit& each : *lines) {
            each.before = inEncoding(each.before, each.encoding);
            each.after = inEncoding(each.after, each.encoding);
        }
    }
    return applyFix(encoded, file, support::readFile(file));
}

std::vector<std::string> writeFix(const Fix& fix) {
    std::map<std::string, std::string> contents;
    for (const auto* lines : {&fix.edits, &fix.premises}) {
        for (const LineEdit& each : *lines) {
            if (!contents.contains(each.file))
                contents[each.file] = fixedFile(fix, each.file);
        }
    }
    std::vector<std::string> written;
    for (const auto& [file, content] : contents) {
        if (std::ranges::count(fix.edits, file, &LineEdit::file) > 0) {
            session::writeOutputFile(file, content);
            written.push_back(file);
        }
    }
    return written;
}

} // namespace tfscope::analysis
