#include "report/terminal_text.h"

#include "support/utf8.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

constexpr size_t terminalColumns = 100;

} // namespace

std::string printable(std::string_view text) {
    std::string safe;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (character == '\t')
            safe += "    ";
        else if (character == '\n')
            safe += "\\n";
        else if (byte < 0x20 || byte == 0x7f)
            safe += fmt::format("\\x{:02x}", byte);
        else
            safe += character;
    }
    return safe;
}

std::string wrapped(std::string_view lead, std::string_view text) {
    const std::string safe = printable(text);
    const size_t margin = support::characterCount(lead);
    std::string lines(lead);
    size_t column = margin;
    for (size_t start = 0; start < safe.size();) {
        const size_t end = std::min(safe.find(' ', start), safe.size());
        const std::string_view word = std::string_view(safe).substr(start, end - start);
        if (column > margin && column + 1 + support::characterCount(word) > terminalColumns) {
            lines += "\n" + std::string(margin, ' ');
            column = margin;
        } else if (column > margin) {
            lines += ' ';
            ++column;
        }
        lines += word;
        column += support::characterCount(word);
        start = end + 1;
    }
    return lines + "\n";
}

std::string alignedTable(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                         std::string_view indent) {
    std::vector<size_t> widths(alignment.size());
    for (const std::vector<std::string>& row : rows) {
        for (size_t column = 0; column < row.size(); ++column)
            widths.at(column) = std::max(widths.at(column), support::characterCount(printable(row[column])));
    }
    std::string table;
    for (const std::vector<std::string>& row : rows) {
        std::string line(indent);
        for (size_t column = 0; column < row.size(); ++column) {
            const std::string cell = printable(row[column]);
            const std::string padding(widths[column] - support::characterCount(cell), ' ');
            line += (alignment[column] == 'r' ? padding + cell : cell + padding) + "  ";
        }
        table += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return table;
}

} // namespace tfscope::report
