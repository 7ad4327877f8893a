#include "analysis/findings/findings.h"

#include "analysis/findings/rules.h"
#include "analysis/source_text.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// `# tfscope: ignore[kind, kind]`, or `# tfscope: ignore` for every kind.
bool commentSilences(std::string_view line, FindingKind kind) {
    constexpr std::string_view marker = "tfscope:";
    constexpr std::string_view verb = "ignore";
    const size_t at = line.rfind(marker);
    if (at == std::string_view::npos || line.substr(0, at).find('#') == std::string_view::npos)
        return false;
    const std::string_view order = trimmed(line.substr(at + marker.size()));
    if (!order.starts_with(verb))
        return false;
    const std::string_view kinds = trimmed(order.substr(verb.size()));
    return kinds.empty() || (kinds.front() == '[' && containsWord(kinds.substr(0, kinds.find(']')), nameOf(kind)));
}

bool isSilenced(const session::Run& run, const Finding& finding) {
    const auto silences = [&](const std::string& file, int line) {
        const std::string_view above = trimmed(sourceLine(run, file, line - 1));
        return commentSilences(sourceLine(run, file, line), finding.kind) ||
               (above.starts_with('#') && commentSilences(above, finding.kind));
    };
    if (silences(finding.file, finding.line))
        return true;
    // On a decorator or the `def`, it covers the whole function.
    const session::Function& function = run.function(finding.function);
    for (int line = function.line;; ++line) {
        if (silences(function.file, line))
            return true;
        if (!trimmed(sourceLine(run, function.file, line)).starts_with('@'))
            return false;
    }
}

} // namespace

Finding findingAt(const Diagnosis& diagnosis, FindingKind kind, Severity severity, Id trace, Id site) {
    const session::Site& place = diagnosis.run->site(site);
    return {.kind = kind,
            .severity = severity,
            .function = diagnosis.trace(trace).function,
            .trace = trace,
            .file = place.file,
            .line = place.line};
}

std::string tracedName(const Diagnosis& diagnosis, Id trace, Id site) {
    const session::Function& function = diagnosis.run->function(diagnosis.trace(trace).function);
    return function.library && site ? diagnosis.run->site(site).function : function.name;
}

bool costsLittle(const Diagnosis& diagnosis, int64_t costNs) {
    return costNs * 10 < diagnosis.workNs;
}

void raiseFindings(const session::Session& session, Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    std::vector<Finding> findings;
    for (const auto rule : {findError, findStaleCaptures, findTraceTimeEffects, findRetracing, findUnrolledLoops,
                            findLargeConstants, findCallOverhead, findTimeSinks})
        rule(session, diagnosis, findings);
    std::ranges::stable_sort(
        findings, {}, [](const Finding& finding) { return std::pair(finding.severity, -finding.costNs.value_or(0)); });
    for (Finding& finding : findings) {
        if (finding.functionName.empty())
            finding.functionName = run.function(finding.function).name;
        (isSilenced(run, finding) ? diagnosis.ignored : diagnosis.findings).push_back(std::move(finding));
    }
}

} // namespace tfscope::analysis
