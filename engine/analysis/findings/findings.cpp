#include "analysis/findings/findings.h"

#include "analysis/findings/rules.h"
#include "analysis/outline.h"
#include "analysis/source_text.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// `# tfscope: ignore[kind, kind]`, or `# tfscope: ignore` for every kind.
bool commentSilences(std::string_view line, const FindingKind* kind) {
    constexpr std::string_view marker = "tfscope:";
    constexpr std::string_view verb = "ignore";
    const size_t at = line.rfind(marker);
    if (at == std::string_view::npos || line.substr(0, at).find('#') == std::string_view::npos)
        return false;
    const std::string_view order = trimmed(line.substr(at + marker.size()));
    if (!order.starts_with(verb))
        return false;
    const std::string_view named = trimmed(order.substr(verb.size()));
    return named.empty() || (named.front() == '[' && containsWord(named.substr(0, named.find(']')), kind->name));
}

bool isSilenced(const session::Run& run, Outlines& outlines, const Finding& finding) {
    const auto silences = [&](const std::string& file, int line) {
        const std::string_view above = trimmed(sourceLine(run, file, line - 1));
        return commentSilences(sourceLine(run, file, line), finding.kind) ||
               (above.starts_with('#') && commentSilences(above, finding.kind));
    };
    if (silences(finding.file, finding.line))
        return true;
    // On a decorator or the `def`, it covers the whole function.
    const session::Function& function = run.function(finding.function);
    if (const session::Source* source = run.source(function.file); !source || !containsWord(source->text, "tfscope"))
        return false;
    const Outline::Scope* definition = outlines.of(function.file).functionAt(function.line);
    const int lastLine = definition ? std::max(definition->line, function.line) : function.line;
    for (int line = function.line; line <= lastLine; ++line) {
        if (silences(function.file, line))
            return true;
    }
    return false;
}

/// A statement that kept a graph tensor is also an effect that the graph lacks, but it is one fault.
void dropEffectBehindError(std::vector<Finding>& findings) {
    const auto error = std::ranges::find(findings, &kinds::error, &Finding::kind);
    if (error == findings.end())
        return;
    std::erase_if(findings, [file = error->file, line = error->line](const Finding& finding) {
        return finding.kind == &kinds::traceTimeEffect && finding.file == file && finding.line == line;
    });
}

/// The arrays in an argument that retraces become constants, until that argument is passed as tensors.
void dropConstantsBehindRetracing(std::vector<Finding>& findings) {
    std::vector<std::pair<Id, std::string>> arguments;
    for (const Finding& finding : findings) {
        if (finding.kind == &kinds::retracing && !finding.subject.empty())
            arguments.emplace_back(finding.function, finding.subject + ".");
    }
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.kind == &kinds::largeConstant && std::ranges::any_of(arguments, [&](const auto& argument) {
                   return argument.first == finding.function && finding.subject.starts_with(argument.second);
               });
    });
}

/// The same fault in many processes is one.
void joinLikeFindings(std::vector<Finding>& findings) {
    std::vector<Finding> joined;
    for (Finding& finding : findings) {
        const auto same = std::ranges::find_if(joined, [&](const Finding& other) {
            return std::tie(other.kind, other.line, other.function, other.file, other.subject) ==
                   std::tie(finding.kind, finding.line, finding.function, finding.file, finding.subject);
        });
        if (same == joined.end()) {
            joined.push_back(std::move(finding));
            continue;
        }
        const int64_t costNs = same->costNs.value_or(0) + finding.costNs.value_or(0);
        if (finding.severity < same->severity)
            *same = std::move(finding);
        same->costNs = same->costNs ? std::optional(costNs) : std::nullopt;
    }
    findings = std::move(joined);
}

/// A run that was cut short shows only the start of a cost. A large constant, or a cache that keeps growing, costs
/// memory besides time.
void excuseIfNegligible(const session::Run& run, Finding& finding) {
    constexpr int64_t negligibleNs = 10'000'000;
    if (finding.severity == Severity::Slow && finding.costNs && *finding.costNs < negligibleNs &&
        run.ending != session::Ending::MaxCalls && finding.kind != &kinds::largeConstant &&
        finding.kind != &kinds::retracing) {
        finding.severity = Severity::Note;
        finding.message += " In this run that cost next to nothing.";
    }
}

} // namespace

void raiseFindings(const session::Session& session, Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    std::vector<Finding> findings;
    const RuleInput input{session, diagnosis, run, breakDown(session, run.id)};
    for (const FindingKind* kind : kinds::all)
        kind->rule(input, findings);
    if (run.processes.size() > 1)
        joinLikeFindings(findings);
    dropEffectBehindError(findings);
    dropConstantsBehindRetracing(findings);
    for (Finding& finding : findings)
        excuseIfNegligible(run, finding);
    std::ranges::stable_sort(
        findings, {}, [](const Finding& finding) { return std::pair(finding.severity, -finding.costNs.value_or(0)); });
    Outlines outlines(run);
    for (Finding& finding : findings) {
        if (finding.functionName.empty())
            finding.functionName = run.function(finding.function).name;
        (isSilenced(run, outlines, finding) ? diagnosis.ignored : diagnosis.findings).push_back(std::move(finding));
    }
}

} // namespace tfscope::analysis
