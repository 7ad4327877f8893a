#include "analysis/source_text.h"

#include <algorithm>
#include <cctype>

namespace tfscope::analysis {
namespace {

bool isNameCharacter(char character) {
    const auto byte = static_cast<unsigned char>(character);
    return std::isalnum(byte) || byte == '_' || byte >= 0x80;
}

} // namespace

size_t offsetOfLine(std::string_view text, int line) {
    size_t offset = 0;
    for (; line > 1 && offset < text.size(); --line)
        offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
    return offset;
}

std::string_view sourceLine(const session::Run& run, const std::string& file, int line) {
    const session::Source* source = run.source(file);
    if (!source || line < 1)
        return {};
    const std::string_view rest = std::string_view(source->text).substr(offsetOfLine(source->text, line));
    return rest.substr(0, rest.find('\n'));
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? text.substr(0, 0)
                                           : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

bool containsWord(std::string_view text, std::string_view word) {
    for (size_t at = text.find(word); !word.empty() && at != std::string_view::npos; at = text.find(word, at + 1)) {
        const size_t end = at + word.size();
        if ((at == 0 || !isNameCharacter(text[at - 1])) && (end == text.size() || !isNameCharacter(text[end])))
            return true;
    }
    return false;
}

} // namespace tfscope::analysis
