#include "analysis/findings/rules.h"

#include "analysis/findings/tracing_rules.h"
#include "analysis/source_text.h"
#include "session/error_text.h"
#include "support/utf8.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using session::ScriptError;

/// Where in the life of a call the script's exception was raised.
struct Failure {
    ErrorStage stage = OutsideCalls;
    Id function = 0;
    Id trace = 0;
};

bool passedThrough(const ScriptError& error, const session::Site& site) {
    return std::ranges::any_of(error.frames, [&](const session::StackFrame& frame) {
        return frame.file == site.file && frame.line == site.line;
    });
}

Failure locateFailure(const Diagnosis& diagnosis, const ScriptError& error) {
    const session::Run& run = *diagnosis.run;
    const session::CallTotal* lastCall = nullptr;
    for (const session::CallTotal& total : run.callTotals) {
        const bool isOnTheStack = total.flags & protocol::CallFailed && passedThrough(error, run.site(total.site));
        // Of calls inside one another, the innermost begins last.
        if (isOnTheStack && (!lastCall || total.firstNs > lastCall->firstNs))
            lastCall = &total;
    }
    for (auto entry = run.traces.rbegin(); entry != run.traces.rend(); ++entry) {
        const session::Trace& trace = entry->second;
        if (!trace.error || !passedThrough(error, run.site(trace.site)))
            continue;
        const bool refusedInside =
            lastCall && lastCall->firstNs > trace.startNs && !(lastCall->flags & protocol::CallMiss);
        if (!refusedInside)
            return {InTrace, diagnosis.trace(trace.id).function, trace.id};
        break;
    }
    if (lastCall)
        return {lastCall->trace ? InGraph : BeforeTrace, run.object(lastCall->object).function, lastCall->trace};
    return {};
}

/// Of the statements that stored a graph tensor, the one whose tensor or name the error is about, else the latest.
std::optional<Fact> storeBehind(const session::Session& session, const session::Run& run, const ScriptError& error) {
    const std::string_view statement = sourceLine(run, error.file, error.line);
    std::optional<Fact> best;
    int bestScore = -1;
    for (Fact& store : factsOf(session, run, "tensor_escaped")) {
        const std::string name = store.text("name");
        const std::string lastName = name.substr(name.rfind('.') + 1, name.find('[') - name.rfind('.') - 1);
        const int score = 2 * containsWord(error.message, store.text("tensor")) + containsWord(statement, lastName);
        if (score >= bestScore) {
            best = std::move(store);
            bestScore = score;
        }
    }
    return best;
}

std::optional<Fact> lastFactOf(const session::Session& session, const Diagnosis& diagnosis, std::string_view kind,
                               Id function) {
    std::optional<Fact> last;
    for (Fact& fact : factsOf(session, *diagnosis.run, kind)) {
        if (diagnosis.trace(fact.trace).function == function)
            last = std::move(fact);
    }
    return last;
}

/// Looking up a method on an unhashable instance fails before there is any call.
Id methodNamedOnLine(const Diagnosis& diagnosis, const ScriptError& error) {
    const session::Run& run = *diagnosis.run;
    for (const FunctionDiagnosis& entry : diagnosis.functions) {
        const session::Function& function = run.function(entry.id);
        const std::string owner = function.qualifiedName.substr(0, function.qualifiedName.rfind('.'));
        if (owner != function.qualifiedName && containsWord(error.message, owner.substr(owner.rfind('.') + 1)) &&
            (function.name == "__call__" || containsWord(sourceLine(run, error.file, error.line), function.name)))
            return entry.id;
    }
    return 0;
}

void moveTo(Finding& finding, const std::string& file, int line) {
    if (finding.line && (finding.line != line || finding.file != file))
        finding.related.push_back({finding.file, finding.line, "The exception was raised here."});
    finding.file = file;
    finding.line = line;
}

/// The statement that made a variable, or the object whose constructor did. A late variable can be refused only after
/// the trace has ended, and then the exception's own frames stop at the call.
void moveToCreation(const session::Session& session, const Diagnosis& diagnosis, const Failure& failure,
                    Finding& finding) {
    const session::Run& run = *diagnosis.run;
    std::vector<session::StackFrame> frames(run.error->frames.rbegin(), run.error->frames.rend());
    if (failure.stage != InTrace) {
        const std::optional<Fact> creation = lastFactOf(session, diagnosis, "variable_created", failure.function);
        frames.clear();
        if (creation && run.trace(creation->trace).createdVariables) {
            finding.trace = creation->trace;
            for (const session::Site* site : run.stack(creation->site))
                frames.push_back({site->file, site->line, site->function});
        }
    }
    const auto frame = std::ranges::find_if(frames, [](const session::StackFrame& each) {
        return !each.function.ends_with("__init__") && each.function != "build";
    });
    if (frame != frames.end())
        moveTo(finding, frame->file, frame->line);
}

std::string firstSentenceOf(std::string_view message) {
    constexpr size_t longest = 240;
    message = message.substr(0, std::min(message.find('\n'), message.find(". ")));
    const std::string_view kept = support::leadingCharacters(message, longest);
    return std::string(kept) + (kept.size() < message.size() ? "…" : "");
}

} // namespace

void findError(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings) {
    const session::Run& run = *diagnosis.run;
    if (!run.error || run.ending != session::Ending::Exited)
        return;
    const ScriptError& error = *run.error;
    const Failure failure = locateFailure(diagnosis, error);
    const TracingRule* rule = ruleBrokenBy(error, failure.stage);
    if (!rule)
        return;
    Finding finding{.kind = FindingKind::Error,
                    .severity = Severity::Error,
                    .function = failure.function,
                    .trace = failure.trace,
                    .file = error.file,
                    .line = error.line};

    std::optional<Fact> culprit;
    switch (rule->culprit) {
    case Culprit::Constructor: moveToCreation(session, diagnosis, failure, finding); break;
    case Culprit::TensorStore: culprit = storeBehind(session, run, error); break;
    case Culprit::Return: culprit = lastFactOf(session, diagnosis, "last_statement", failure.function); break;
    case Culprit::ArgumentChange: culprit = lastFactOf(session, diagnosis, "list_changed", failure.function); break;
    case Culprit::Method: finding.function = methodNamedOnLine(diagnosis, error); break;
    case Culprit::Raiser: break;
    }
    if (culprit) {
        moveTo(finding, run.site(culprit->site).file, run.site(culprit->site).line);
        finding.trace = culprit->trace;
        finding.function = diagnosis.trace(culprit->trace).function;
        finding.subject = culprit->text("name");
    }
    // Outside any call, the same words can come from code that has nothing to do with tf.function.
    if (!finding.function && (rule->culprit == Culprit::Method || run.traces.empty()))
        return;

    const std::string name = finding.function ? run.function(finding.function).name : "a tf.function";
    const std::string subject = finding.subject.empty() ? "a Python variable" : finding.subject;
    finding.message = fmt::format(fmt::runtime(rule->message), name, subject);
    finding.message += fmt::format(" ({}: {})", error.type, firstSentenceOf(session::ownWordsOf(error.message)));
    finding.fix = fmt::format(fmt::runtime(rule->fix), name, subject);
    findings.push_back(std::move(finding));
}

} // namespace tfscope::analysis
