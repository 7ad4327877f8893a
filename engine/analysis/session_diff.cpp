#include "analysis/session_diff.h"

#include "analysis/findings/kinds.h"
#include "analysis/memory/usage.h"
#include "session/session.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

FunctionFigures figuresOf(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    FunctionFigures figures{std::ssize(function.traces), function.calls, 0, function.traceNs, function.callNs};
    figures.compilations = std::ssize(function.compilations);
    figures.compileNs = function.compileNs;
    for (const Id trace : function.traces)
        figures.nodes = std::max(figures.nodes, run.trace(trace).nodes);
    int64_t count = 0;
    int64_t totalNs = 0;
    for (const session::CallTotal& total : run.callTotals) {
        if (run.object(total.object).function == function.id && !(total.flags & ~protocol::CallDirect)) {
            count += total.count;
            totalNs += total.totalNs;
        }
    }
    if (count)
        figures.cachedCallNs = static_cast<double>(totalNs) / static_cast<double>(count);
    return figures;
}

std::vector<FunctionDiff> matchFunctions(const Diagnosis& before, const Diagnosis& after) {
    const auto identity = [](const Diagnosis& diagnosis, const FunctionDiagnosis& entry, bool exact) {
        const session::Run& run = *diagnosis.run;
        const session::Function& function = run.function(entry.id);
        const session::Source* source = run.source(function.file);
        const std::string file = source && source->main ? "" : run.shortPath(function.file);
        return exact ? file + ':' + function.qualifiedName + ':' + function.kerasStep : function.name;
    };
    std::vector<FunctionDiff> rows;
    for (const FunctionDiagnosis& entry : before.functions) {
        const session::Function& function = before.run->function(entry.id);
        rows.push_back({function.name, figuresOf(before, entry), std::nullopt, function.title()});
    }
    std::vector<const FunctionDiagnosis*> unmatched;
    for (const FunctionDiagnosis& entry : after.functions)
        unmatched.push_back(&entry);
    for (const bool exact : {true, false}) {
        for (size_t index = 0; index < rows.size(); ++index) {
            const std::string wanted = identity(before, before.functions[index], exact);
            const auto match = std::ranges::find_if(
                unmatched, [&](const FunctionDiagnosis* entry) { return identity(after, *entry, exact) == wanted; });
            if (!rows[index].after && match != unmatched.end()) {
                rows[index].after = figuresOf(after, **match);
                unmatched.erase(match);
            }
        }
    }
    for (const FunctionDiagnosis* entry : unmatched) {
        const session::Function& function = after.run->function(entry->id);
        rows.push_back({function.name, std::nullopt, figuresOf(after, *entry), function.title()});
    }
    return rows;
}

/// Lines move when a file is edited, so a finding is known by its kind, function and subject. A retrace that
/// has become a recompilation is the same fault.
void matchFindings(SessionDiff& diff) {
    diff.resolved = diff.before.findings;
    for (const Finding& finding : diff.after.findings) {
        const auto old = std::ranges::find_if(diff.resolved, [&](const Finding& other) {
            const auto rebuilds = [](const Finding& each) {
                return each.kind == &kinds::retracing || each.kind == &kinds::recompiling;
            };
            const bool isAlike = other.kind == finding.kind && other.subject == finding.subject;
            return other.functionName == finding.functionName && (isAlike || (rebuilds(other) && rebuilds(finding)));
        });
        (old == diff.resolved.end() ? diff.introduced : diff.remaining).push_back(finding);
        if (old != diff.resolved.end())
            diff.resolved.erase(old);
    }
}

std::vector<std::string> linesOf(const session::Session& session, Id run, session::ConsoleChunk::Stream stream) {
    std::string text;
    for (const session::ConsoleChunk& chunk : session.console(run)) {
        if (chunk.stream == stream)
            text += chunk.bytes;
    }
    std::vector<std::string> lines;
    for (size_t start = 0; start < text.size(); start += lines.back().size())
        lines.push_back(text.substr(start, std::min(text.find('\n', start), text.size()) - start + 1));
    return lines;
}

/// As TensorFlow's runtime and its Python side write them, with a time or an address that no two runs share.
bool isLogLine(const std::string& line) {
    const auto startsLike = [&](std::string_view form) {
        return line.size() >= form.size() && std::equal(form.begin(), form.end(), line.begin(), [](char a, char b) {
                   return a == '#' ? b >= '0' && b <= '9' : a == '?' || a == b;
               });
    };
    return std::ranges::any_of(std::initializer_list<std::string_view>{"####-##-## ##:##:##.######: ? ", "?#### ##:##:",
                                                                       "WARNING:tensorflow:", "INFO:tensorflow:"},
                               startsLike);
}

std::optional<OutputDifference> firstDifferenceOf(std::string_view before, std::string_view after) {
    if (before == after)
        return std::nullopt;
    const std::string_view common = before.substr(0, std::ranges::mismatch(before, after).in1 - before.begin());
    const size_t start = common.rfind('\n') + 1;
    const auto lineOf = [&](std::string_view text) -> std::optional<std::string> {
        if (start >= text.size())
            return std::nullopt;
        return std::string(text.substr(start, text.find('\n', start) - start));
    };
    return OutputDifference{1 + static_cast<int>(std::ranges::count(common, '\n')), lineOf(before), lineOf(after)};
}

} // namespace

std::string standardOutputOf(const session::Session& session, Id run, const session::Session& other, Id otherRun) {
    using Stream = session::ConsoleChunk::Stream;
    const bool mayBeMerged = linesOf(session, run, Stream::Error).empty();
    const std::vector<std::string> otherErrors = linesOf(other, otherRun, Stream::Error);
    std::multiset<std::string_view> errors(otherErrors.begin(), otherErrors.end());
    std::string text;
    for (const std::string& line : linesOf(session, run, Stream::Out)) {
        if (!mayBeMerged || !(errors.extract(line) || isLogLine(line)))
            text += line;
    }
    return text;
}

bool SessionDiff::timesComparable() const {
    return before.run->backend == after.run->backend && before.run->device == after.run->device;
}

std::string SessionDiff::summary() const {
    std::string text = fmt::format("Traces {} → {}, tracing {} → {}.", support::formatCount(before.traceCount()),
                                   support::formatCount(after.traceCount()), support::formatDuration(before.traceNs),
                                   support::formatDuration(after.traceNs));
    if (hasCompilations()) {
        text += fmt::format(" Compilations {} → {}, compiling {} → {}.",
                            support::formatCount(std::ssize(before.compilations)),
                            support::formatCount(std::ssize(after.compilations)),
                            support::formatDuration(before.compileNs), support::formatDuration(after.compileNs));
    }
    if (peakBytesBefore && peakBytesAfter)
        text += fmt::format(" Peak memory {} → {}.", support::formatBytes(peakBytesBefore),
                            support::formatBytes(peakBytesAfter));
    if (after.run->error && !before.run->error)
        text += fmt::format(" The script now fails with {}.", after.run->error->type);
    else if (!resolved.empty())
        text += fmt::format(" {} resolved.", support::countOf(std::ssize(resolved), "finding"));
    if (!introduced.empty())
        text += fmt::format(" {}.", support::countOf(std::ssize(introduced), "new finding"));
    return text + (firstOutputDifference ? fmt::format(" The output differs from line {}.", firstOutputDifference->line)
                                         : " The output is the same.");
}

SessionDiff diffSessions(const session::Session& before, const session::Session& after) {
    SessionDiff diff{diagnose(before), diagnose(after)};
    diff.functions = matchFunctions(diff.before, diff.after);
    matchFindings(diff);
    diff.peakBytesBefore = peakMemoryOf(before, 1);
    diff.peakBytesAfter = peakMemoryOf(after, 1);
    diff.outputBefore = standardOutputOf(before, 1, after, 1);
    diff.outputAfter = standardOutputOf(after, 1, before, 1);
    diff.firstOutputDifference = firstDifferenceOf(diff.outputBefore, diff.outputAfter);
    return diff;
}

} // namespace tfscope::analysis
