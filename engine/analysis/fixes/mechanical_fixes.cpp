#include "analysis/fixes/fix.h"

#include "analysis/findings/kinds.h"
#include "analysis/fixes/what_if.h"
#include "analysis/outline.h"
#include "analysis/source_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// Gathers replacements in the recorded files. None may span or add a line end.
class Splices {
public:
    explicit Splices(const session::Run& run) : m_run(run), m_outlines(run) {}

    /// The text of a file that can be edited, else empty. A notebook's is not the file's own.
    std::string_view textOf(const std::string& file) const {
        const session::Source* source = m_run.source(file);
        return source && source->cells.empty() ? std::string_view(source->text) : std::string_view();
    }

    /// The only call of one of the names on the line, in a file that can be edited. Else null.
    const Outline::Call* callOn(const std::string& file, int line, const std::set<std::string, std::less<>>& names) {
        std::vector<const Outline::Call*> calls = m_outlines.of(file).callsOn(line);
        std::erase_if(calls, [&](const Outline::Call* call) { return !names.contains(call->name()); });
        return calls.size() == 1 && !textOf(file).empty() ? calls.front() : nullptr;
    }

    /// TensorFlow's name where the call stands.
    std::optional<std::string> tensorflowAt(const std::string& file, const Outline::Call* call) {
        const Outline& outline = m_outlines.of(file);
        for (const char* module : {"tensorflow", "tensorflow.compat.v2"}) {
            if (auto name = call ? outline.nameOfModule(module, call->scope) : std::nullopt)
                return name;
        }
        return std::nullopt;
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
    Outlines m_outlines;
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
        const Outline::Call* call = splices.callOn(file, line, {"function"});
        const std::optional<std::string> tf = splices.tensorflowAt(file, call);
        if (!tf)
            return {};
        const std::string option = predict(diagnosis, function, remedy, *tf).code;
        if (!call->hasBrackets) {
            splices.replace(file, call->end, 0, "(" + option + ")");
        } else if (const auto old = std::ranges::find(call->arguments, nameOf(remedy), &Outline::Argument::keyword);
                   old != call->arguments.end()) {
            if (text.substr(old->start, old->end - old->start).find('\n') != std::string_view::npos)
                return {};
            splices.replace(file, old->start, old->end - old->start, option);
        } else if (call->arguments.empty()) {
            splices.replace(file, call->end - 1, 0, option);
        } else {
            splices.replace(file, call->arguments.back().end, 0, ", " + option);
        }
    }
    return splices.edits();
}

/// The function's own name, and those that `name = tf.function(...)` gave it.
std::set<std::string, std::less<>> namesOfFunction(Splices& splices, const session::Run& run,
                                                   const FunctionDiagnosis& function) {
    std::set<std::string, std::less<>> names{run.function(function.id).name};
    for (const auto& [file, line] : wrappingLines(run, function)) {
        if (const Outline::Call* call = splices.callOn(file, line, {"function"}); call && !call->assignedTo.empty())
            names.insert(call->assignedTo);
    }
    return names;
}

const Outline::Argument* argumentFor(const Outline::Call& call, const session::Key& key, const std::string& name) {
    const auto parameter = std::ranges::find(key.parameters, name, &session::KeyParameter::name);
    if (parameter == key.parameters.end())
        return nullptr;
    const auto position = static_cast<size_t>(parameter - key.parameters.begin());
    for (size_t index = 0; index < call.arguments.size(); ++index) {
        const Outline::Argument& argument = call.arguments[index];
        if (argument.starred)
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
    std::set<FileLine> callLines;
    for (const session::CallTotal& total : run.callTotals) {
        if (run.object(total.object).function == function.id)
            callLines.emplace(run.site(total.site).file, run.site(total.site).line);
    }

    Splices splices(run);
    const auto names = namesOfFunction(splices, run, function);
    for (const auto& [file, line] : callLines) {
        const Outline::Call* call = splices.callOn(file, line, names);
        const std::optional<std::string> tf = splices.tensorflowAt(file, call);
        for (const std::string& name : arguments) {
            const Outline::Argument* argument = tf ? argumentFor(*call, key, name) : nullptr;
            if (!argument)
                return {};
            splices.replace(file, argument->valueStart, 0, *tf + ".convert_to_tensor(");
            splices.replace(file, argument->valueEnd, 0, ")");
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

std::vector<LineEdit> useTensorFlowsOwn(const session::Run& run, const Finding& finding, const std::string& builtin) {
    Splices splices(run);
    const Outline::Call* call = splices.callOn(finding.file, finding.line, {builtin});
    const std::optional<std::string> tf = splices.tensorflowAt(finding.file, call);
    if (!tf || call->callee != builtin)
        return {};
    splices.replace(finding.file, call->start, 0, *tf + ".");
    for (const Outline::Argument& argument : builtin == "print" ? call->arguments : std::vector<Outline::Argument>()) {
        // An f-string is formatted once, at tracing, so its fields become arguments of their own.
        if (!argument.pieces.empty() && call->arguments.size() == 1)
            splices.replace(finding.file, argument.start, argument.end - argument.start,
                            fmt::format("{}, sep=\"\"", fmt::join(argument.pieces, ", ")));
        else if (argument.makesText || argument.keyword == "file" || argument.keyword == "flush")
            return {};
    }
    return splices.edits();
}

bool beginsForLoop(const session::Run& run, const Finding& finding) {
    Outlines outlines(run);
    const std::vector<const Outline::Loop*> loops = outlines.of(finding.file).loopsAround(finding.line);
    return !loops.empty() && loops.back()->line == finding.line && loops.back()->keyword == "for";
}

std::vector<Fix> fixesOfFinding(const Diagnosis& diagnosis, const Finding& finding) {
    Fix fix{.function = finding.function};
    if (finding.kind == &kinds::retracing)
        return retracingFixes(diagnosis, *diagnosis.function(finding.function));
    if (finding.kind == &kinds::unrolledLoop && finding.subject.starts_with("range(") &&
        beginsForLoop(*diagnosis.run, finding)) {
        fix.title = "Loop over `tf.range`";
        fix.edits = useTensorFlowsOwn(*diagnosis.run, finding, "range");
    } else if (finding.kind == &kinds::traceTimeEffect && finding.subject == "print") {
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
        if (finding.kind == &kinds::retracing && !cured.insert(finding.function).second)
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
