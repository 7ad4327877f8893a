#include "analysis/fixes/notebook_file.h"

#include "support/json_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tfscope::analysis {
namespace {

/// The start and size of each line of a cell. A last line end begins no line.
std::vector<std::pair<size_t, size_t>> cellLines(std::string_view text) {
    text.remove_suffix(text.ends_with('\n') ? 1 : 0);
    std::vector<std::pair<size_t, size_t>> lines;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        lines.emplace_back(start, end - start);
        start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

template <class Pieces>
std::string cellSource(const Pieces& pieces) {
    std::string text;
    for (const auto& piece : pieces)
        text += piece.text;
    return text;
}

} // namespace

NotebookFile::NotebookFile(std::string content, const std::string& name) : m_content(std::move(content)) {
    using Event = support::Json::parse_event_t;
    constexpr int cellDepth = 2;
    std::string section;
    std::string field;
    std::vector<Piece> pieces;
    bool isCode = false;
    size_t end = 0;
    // The parser tells no positions, but it meets the strings in the order of their quotes.
    const auto visit = [&](int depth, Event event, const support::Json& value) {
        if (event == Event::object_end && depth == cellDepth && section == "cells") {
            if (std::vector<Piece> cell = std::exchange(pieces, {}); std::exchange(isCode, false))
                m_cells.push_back(std::move(cell));
        }
        if ((event != Event::key && event != Event::value) || !value.is_string())
            return true;
        const size_t start = m_content.find('"', end);
        for (end = start + 1; m_content[end] != '"';)
            end += m_content[end] == '\\' ? 2 : 1;
        ++end;
        if (event == Event::key && depth == 1)
            section = value;
        else if (event == Event::key && depth == cellDepth + 1)
            field = value;
        else if (event == Event::value && section == "cells" && field == "source")
            pieces.push_back({start, end - start, value});
        else if (event == Event::value && section == "cells" && field == "cell_type")
            isCode = value == "code";
        return true;
    };
    if (support::Json::parse(m_content, visit, false).is_discarded())
        throw std::runtime_error(fmt::format("{} is not valid JSON. Open it in Jupyter and save it again.", name));
}

std::string NotebookFile::code() const {
    std::string code;
    for (const std::vector<Piece>& cell : m_cells) {
        const std::string text = cellSource(cell);
        for (const auto& [start, size] : cellLines(text))
            code += text.substr(start, size) + '\n';
    }
    return code;
}

void NotebookFile::replaceLine(int line, const std::string& text) {
    for (std::vector<Piece>& cell : m_cells) {
        const std::vector<std::pair<size_t, size_t>> lines = cellLines(cellSource(cell));
        if (line > std::ssize(lines)) {
            line -= static_cast<int>(lines.size());
            continue;
        }
        auto [start, size] = lines[line - 1];
        std::string unwritten = text;
        for (auto piece = cell.begin(); piece != cell.end() && size > 0; ++piece) {
            if (start >= piece->text.size()) {
                start -= piece->text.size();
                continue;
            }
            const size_t here = std::min(size, piece->text.size() - start);
            piece->text.replace(std::exchange(start, 0), here, std::exchange(unwritten, {}));
            piece->changed = true;
            size -= here;
        }
        return;
    }
}

std::string NotebookFile::content() const {
    std::string content;
    size_t copied = 0;
    for (const std::vector<Piece>& cell : m_cells) {
        for (const Piece& piece : cell) {
            if (piece.changed) {
                content += m_content.substr(copied, piece.start - copied) + support::dumpJson(piece.text);
                copied = piece.start + piece.size;
            }
        }
    }
    return content + m_content.substr(copied);
}

} // namespace tfscope::analysis
