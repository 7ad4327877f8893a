#include "analysis/fixes/fix.h"

#include "analysis/fixes/python_source.h"
#include "analysis/fixes/what_if.h"
#include "analysis/source_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// Gathers replacements in the recorded files. None may span or add a line end.
class Splices {
public:
    explicit Splices(const session::Run& run) : m_run(run) {}

    /// The text of a file that can be edited, else empty. A notebook's is not the file's own.
    std::string_view textOf(const std::string& file) const {
        const session::Source* source = m_run.source(file);
        return source && source->cells.empty() ? std::string_view(source->text) : std::string_view();
    }

    void replace(const std::string& file, size_t offset, size_t length, std::string text) {
        m_splices[{file, offset}] = {length, std::move(text)};
    }

    std::vector<LineEdit> edits() const {
        std::vector<LineEdit> edits;
        for (auto splice = m_splices.rbegin(); splice != m_splices.rend(); ++splice) {
            const auto& [file, offset] = splice->first;
            const std::string_view text = textOf(file);
            const int line = 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
            if (edits.empty() || edits.back().file != file || edits.back().line != line) {
                const std::string before(sourceLine(m_run, file, line));
                edits.push_back({file, line, before, before});
            }
            edits.back().after.replace(offset - offsetOfLine(text, line), splice->second.first, splice->second.second);
        }
        std::ranges::reverse(edits);
        return edits;
    }

private:
    const session::Run& m_run;
    std::map<std::pair<std::string, size_t>, std::pair<size_t, std::string>> m_splices;
};

using FileLine = std::pair<std::string, int>;

/// The lines on which the user's code applied `tf.function` to the function.
std::set<FileLine> wrappingLines(const session::Run& run, const FunctionDiagnosis& function) {
    std::set<FileLine> lines;
    for (const Id id : function.objects) {
        const session::FunctionObject& object = run.object(id);
        if (object.origin == "user")
            lines.emplace(run.site(object.site).file, run.site(object.site).line);
    }
    return lines;
}

std::vector<LineEdit> addOption(const Diagnosis& diagnosis, const FunctionDiagnosis& function, Remedy remedy) {
    Splices splices(*diagnosis.run);
    for (const auto& [file, line] : wrappingLines(*diagnosis.run, function)) {
        const std::string_view text = splices.textOf(file);
        const std::vector<size_t> names = findNames(text, offsetOfLine(text, line), "function");
        const std::optional<std::string> tf = tensorflowAlias(text);
        if (names.size() != 1 || !tf)
            return {};
        const std::string option = predict(diagnosis, function, remedy, *tf).code;
        const std::optional<SourceCall> call = parseCall(text, names.front());
        if (!call) {
            if (!trimmed(sourceLine(*diagnosis.run, file, line)).starts_with('@'))
                return {};
            splices.replace(file, names.front() + std::string_view("function").size(), 0, "(" + option + ")");
        } else if (const auto old = std::ranges::find(call->arguments, nameOf(remedy), &SourceArgument::keyword);
                   old != call->arguments.end()) {
            if (text.substr(old->start, old->end - old->start).find('\n') != std::string_view::npos)
                return {};
            splices.replace(file, old->start, old->end - old->start, option);
        } else if (call->arguments.empty()) {
            splices.replace(file, call->close, 0, option);
        } else {
            splices.replace(file, call->arguments.back().end, 0, ", " + option);
        }
    }
    return splices.edits();
}

/// The function's own name, and those that `name = tf.function(...)` gave it.
std::set<std::string> namesOfFunction(const session::Run& run, const FunctionDiagnosis& function) {
    std::set<std::string> names{run.function(function.id).name};
    for (const auto& [file, line] : wrappingLines(run, function)) {
        const std::string_view statement = sourceLine(run, file, line);
        const std::string_view target = trimmed(statement.substr(0, statement.find('=')));
        if (target.find('(') == std::string_view::npos)
            names.emplace(target.substr(target.rfind('.') + 1));
    }
    return names;
}

const SourceArgument* argumentFor(std::string_view text, const SourceCall& call, const session::Key& key,
                                  const std::string& name) {
    const auto parameter = std::ranges::find(key.parameters, name, &session::KeyParameter::name);
    if (parameter == key.parameters.end())
        return nullptr;
    const auto position = static_cast<size_t>(parameter - key.parameters.begin());
    for (size_t index = 0; index < call.arguments.size(); ++index) {
        const SourceArgument& argument = call.arguments[index];
        if (text[argument.start] == '*')
            return nullptr;
        if (argument.keyword == name || (argument.keyword.empty() && index == position))
            return &argument;
    }
    return nullptr;
}

std::vector<LineEdit> wrapArguments(const Diagnosis& diagnosis, const FunctionDiagnosis& function,
                                    const std::vector<std::string>& arguments) {
    const session::Run& run = *diagnosis.run;
    const session::Key& key = run.key(run.trace(function.traces.front()).key);
    const std::set<std::string> names = namesOfFunction(run, function);
    std::set<FileLine> callLines;
    for (const session::CallTotal& total : run.callTotals) {
        if (run.object(total.object).function == function.id)
            callLines.emplace(run.site(total.site).file, run.site(total.site).line);
    }

    Splices splices(run);
    for (const auto& [file, line] : callLines) {
        const std::string_view text = splices.textOf(file);
        const std::optional<std::string> tf = tensorflowAlias(text);
        std::optional<SourceCall> call;
        for (auto name = names.begin(); name != names.end() && !call; ++name)
            call = findCall(text, offsetOfLine(text, line), *name);
        for (const std::string& name : arguments) {
            const SourceArgument* argument = call && tf ? argumentFor(text, *call, key, name) : nullptr;
            if (!argument)
                return {};
            splices.replace(file, argument->valueStart, 0, *tf + ".convert_to_tensor(");
            splices.replace(file, argument->end, 0, ")");
        }
    }
    return splices.edits();
}

std::vector<Fix> retracingFixes(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    std::vector<Fix> fixes;
    for (const Prediction& prediction : predictAll(diagnosis, function)) {
        if (!prediction.traces || *prediction.traces >= std::ssize(function.traces))
            continue;
        const bool wraps = prediction.remedy == Remedy::PassAsTensor;
        Fix fix{.title =
                    fmt::format("{} for `{}`", titleOf(prediction.remedy), diagnosis.run->function(function.id).name),
                .function = function.id,
                .remedy = std::string(nameOf(prediction.remedy)),
                .predictedTraces = prediction.traces,
                .edits = wraps ? wrapArguments(diagnosis, function, prediction.arguments)
                               : addOption(diagnosis, function, prediction.remedy)};
        // Of two equal cures, converting one argument binds the function less than a signature does.
        if (!fix.edits.empty())
            fixes.insert(wraps ? fixes.begin() : fixes.end(), std::move(fix));
    }
    std::ranges::stable_sort(fixes, {}, &Fix::predictedTraces);
    return fixes;
}

/// The arguments for `tf.print` that give the text of a plain f-string. An f-string itself is formatted once, at
/// tracing.
std::optional<std::string> piecesOfFormatString(std::string_view literal) {
    const char quote = literal.back();
    if (literal.size() < 3 || literal[1] != quote || literal.find_first_of("\n\\") != std::string_view::npos ||
        literal.find(quote, 2) != literal.size() - 1 || literal.find("{{") != std::string_view::npos)
        return std::nullopt;
    std::string pieces;
    for (std::string_view rest = literal.substr(2, literal.size() - 3); !rest.empty();) {
        const bool isField = rest.front() == '{';
        const size_t end = std::min(rest.find(isField ? '}' : '{'), rest.size());
        const std::string_view piece = rest.substr(isField, end - isField);
        if (isField && piece.find_first_of("[(={") != std::string_view::npos &&
            piece.find_first_of(":={") != std::string_view::npos)
            return std::nullopt;
        pieces += isField ? fmt::format("{}, ", piece.substr(0, piece.find_first_of(":!")))
                          : fmt::format("{0}{1}{0}, ", quote, piece);
        rest.remove_prefix(std::min(end + isField, rest.size()));
    }
    return pieces + "sep=\"\"";
}

std::vector<LineEdit> useTensorFlowsOwn(const session::Run& run, const Finding& finding, std::string_view builtin) {
    Splices splices(run);
    const std::string_view text = splices.textOf(finding.file);
    const std::optional<SourceCall> call = findCall(text, offsetOfLine(text, finding.line), builtin);
    const std::optional<std::string> tf = tensorflowAlias(text);
    if (!call || !tf)
        return {};
    splices.replace(finding.file, call->nameStart, 0, *tf + ".");
    for (const SourceArgument& argument : builtin == "print" ? call->arguments : std::vector<SourceArgument>()) {
        const std::string_view code = text.substr(argument.start, argument.end - argument.start);
        if (code.starts_with("f\"") || code.starts_with("f'")) {
            const std::optional<std::string> pieces = piecesOfFormatString(code);
            if (!pieces || call->arguments.size() > 1)
                return {};
            splices.replace(finding.file, argument.start, code.size(), *pieces);
        } else if (containsWord(code, "format") || containsWord(code, "str") ||
                   code.find("\" %") != std::string::npos || code.find("' %") != std::string::npos ||
                   argument.keyword == "file" || argument.keyword == "flush") {
            return {};
        }
    }
    return splices.edits();
}

std::vector<Fix> fixesOfFinding(const Diagnosis& diagnosis, const Finding& finding) {
    Fix fix{.function = finding.function};
    if (finding.kind == FindingKind::Retracing)
        return retracingFixes(diagnosis, *diagnosis.function(finding.function));
    if (finding.kind == FindingKind::UnrolledLoop && finding.subject.starts_with("range(") &&
        trimmed(sourceLine(*diagnosis.run, finding.file, finding.line)).starts_with("for ")) {
        fix.title = "Loop over `tf.range`";
        fix.edits = useTensorFlowsOwn(*diagnosis.run, finding, "range");
    } else if (finding.kind == FindingKind::TraceTimeEffect && finding.subject == "print") {
        fix.title = "Use `tf.print`";
        fix.edits = useTensorFlowsOwn(*diagnosis.run, finding, "print");
    }
    return fix.edits.empty() ? std::vector<Fix>() : std::vector{fix};
}

} // namespace

std::vector<Fix> mechanicalFixes(const Diagnosis& diagnosis) {
    std::vector<Fix> fixes;
    std::set<Id> cured;
    for (size_t index = 0; index < diagnosis.findings.size(); ++index) {
        const Finding& finding = diagnosis.findings[index];
        if (finding.kind == FindingKind::Retracing && !cured.insert(finding.function).second)
            continue;
        for (Fix& fix : fixesOfFinding(diagnosis, finding)) {
            fix.finding = index;
            fixes.push_back(std::move(fix));
        }
    }
    for (const FunctionDiagnosis& function : diagnosis.functions) {
        if (function.traces.size() > 1 && !cured.contains(function.id))
            std::ranges::move(retracingFixes(diagnosis, function), std::back_inserter(fixes));
    }
    return fixes;
}

} // namespace tfscope::analysis
