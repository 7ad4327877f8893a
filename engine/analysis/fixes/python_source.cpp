#include "analysis/fixes/python_source.h"

#include "analysis/source_text.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

size_t endOfName(std::string_view text, size_t at) {
    while (at < text.size() && isNameCharacter(text[at]))
        ++at;
    return at;
}

/// The end of the string, comment, name or single character that begins at `at`.
size_t endOfToken(std::string_view text, size_t at) {
    const char first = text[at];
    if (first == '#')
        return std::min(text.find('\n', at), text.size());
    if (first == '\\')
        return std::min(at + 2, text.size());
    if (first != '"' && first != '\'')
        return std::max(endOfName(text, at), at + 1);
    const std::string quote(text.substr(at, 3) == std::string(3, first) ? 3 : 1, first);
    for (at += quote.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
        if (text.substr(at, quote.size()) == quote)
            return at + quote.size();
    }
    return text.size();
}

int bracketStep(char character) {
    return character == '(' || character == '[' || character == '{'   ? 1
           : character == ')' || character == ']' || character == '}' ? -1
                                                                      : 0;
}

bool isLayout(char character) {
    return character == ' ' || character == '\t' || character == '\n' || character == '#' || character == '\\';
}

bool isAssignment(std::string_view text, size_t at) {
    return text[at] == '=' && text.substr(at, 2) != "==" &&
           std::string_view("=!<>:").find(text[at - 1]) == std::string::npos;
}

} // namespace

size_t offsetOfLine(std::string_view text, int line) {
    size_t offset = 0;
    for (; line > 1 && offset < text.size(); --line)
        offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
    return offset;
}

std::vector<size_t> findNames(std::string_view text, size_t from, std::string_view name) {
    std::vector<size_t> found;
    int depth = 0;
    for (size_t at = from; at < text.size() && (depth > 0 || text[at] != '\n'); at = endOfToken(text, at)) {
        depth += bracketStep(text[at]);
        if (text.substr(at, endOfToken(text, at) - at) == name)
            found.push_back(at);
    }
    return found;
}

std::optional<SourceCall> parseCall(std::string_view text, size_t nameStart) {
    SourceCall call{.nameStart = nameStart, .open = text.find_first_not_of(' ', endOfName(text, nameStart))};
    if (call.open == std::string_view::npos || text[call.open] != '(')
        return std::nullopt;
    int depth = 0;
    bool inArgument = false;
    bool awaitsValue = false;
    for (size_t at = call.open + 1; at < text.size(); at = endOfToken(text, at)) {
        if (depth == 0 && text[at] == ')') {
            call.close = at;
            return call;
        }
        if (depth == 0 && text[at] == ',')
            inArgument = false;
        if (isLayout(text[at]) || (depth == 0 && text[at] == ','))
            continue;
        if (!inArgument)
            call.arguments.push_back({at, at});
        SourceArgument& argument = call.arguments.back();
        if (awaitsValue)
            argument.valueStart = at;
        awaitsValue = depth == 0 && argument.keyword.empty() && isAssignment(text, at);
        if (awaitsValue)
            argument.keyword = text.substr(argument.start, endOfName(text, argument.start) - argument.start);
        argument.end = endOfToken(text, at);
        depth += bracketStep(text[at]);
        inArgument = true;
    }
    return std::nullopt;
}

std::optional<SourceCall> findCall(std::string_view text, size_t from, std::string_view name) {
    std::vector<SourceCall> calls;
    for (const size_t at : findNames(text, from, name)) {
        if (std::optional<SourceCall> call = parseCall(text, at))
            calls.push_back(std::move(*call));
    }
    return calls.size() == 1 ? std::optional(calls.front()) : std::nullopt;
}

std::optional<std::string> tensorflowAlias(std::string_view text) {
    constexpr std::string_view statement = "import tensorflow";
    for (size_t start = 0; start < text.size(); start = std::min(text.find('\n', start), text.size()) + 1) {
        const std::string_view line = trimmed(text.substr(start, text.find_first_of("#\n", start) - start));
        const size_t as = line.find(" as ");
        if (line == statement)
            return "tensorflow";
        if (line.starts_with(statement) && as != std::string_view::npos &&
            (as == statement.size() || line.substr(statement.size()).starts_with(".compat.v2 ")))
            return std::string(line.substr(as + 4, endOfName(line, as + 4) - as - 4));
    }
    return std::nullopt;
}

} // namespace tfscope::analysis
