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

/// The statement that broke a rule, and the name that it stored to.
struct CulpritStatement {
    Id trace = 0;
    Id site = 0;
    std::string name;
};

/// Of the statements that stored a graph tensor, the one whose tensor or name the error is about, else the latest.
std::optional<CulpritStatement> storeBehind(const RuleInput& input, const ScriptError& error) {
    const std::string_view statement = sourceLine(input.run, error.file, error.line);
    std::optional<CulpritStatement> best;
    int bestScore = -1;
    for (const facts::TensorEscaped& store : input.facts<facts::TensorEscaped>()) {
        const std::string& name = store.name;
        const std::string lastName = name.substr(name.rfind('.') + 1, name.find('[') - name.rfind('.') - 1);
        const int score = 2 * containsWord(error.message, store.tensor) + containsWord(statement, lastName);
        if (score >= bestScore) {
            best = {store.trace, store.site, name};
            bestScore = score;
        }
    }
    return best;
}

template <class Kind>
std::optional<CulpritStatement> lastFactOf(const RuleInput& input, Id function) {
    std::optional<CulpritStatement> last;
    for (const Kind& fact : input.facts<Kind>()) {
        if (input.diagnosis.trace(fact.trace).function != function)
            continue;
        last = {fact.trace, fact.site};
        if constexpr (requires { fact.name; })
            last->name = fact.name;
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
void moveToCreation(const RuleInput& input, const Failure& failure, Finding& finding) {
    const session::Run& run = input.run;
    std::vector<session::StackFrame> frames(run.error->frames.rbegin(), run.error->frames.rend());
    if (failure.stage != InTrace) {
        const auto creation = lastFactOf<facts::VariableCreated>(input, failure.function);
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

void findError(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = *diagnosis.run;
    if (!run.error || run.ending != session::Ending::Exited)
        return;
    const ScriptError& error = *run.error;
    const Failure failure = locateFailure(diagnosis, error);
    const TracingRule* rule = ruleBrokenBy(error, failure.stage);
    if (!rule)
        return;
    Finding finding{.kind = &kinds::error,
                    .severity = Severity::Error,
                    .function = failure.function,
                    .trace = failure.trace,
                    .file = error.file,
                    .line = error.line};

    std::optional<CulpritStatement> culprit;
    switch (rule->culprit) {
    case Culprit::Constructor: moveToCreation(input, failure, finding); break;
    case Culprit::TensorStore: culprit = storeBehind(input, error); break;
    case Culprit::Return: culprit = lastFactOf<facts::LastStatement>(input, failure.function); break;
    case Culprit::ArgumentChange: culprit = lastFactOf<facts::ListChanged>(input, failure.function); break;
    case Culprit::Method: finding.function = methodNamedOnLine(diagnosis, error); break;
    case Culprit::Raiser: break;
    }
    if (culprit) {
        moveTo(finding, run.site(culprit->site).file, run.site(culprit->site).line);
        finding.trace = culprit->trace;
        finding.function = diagnosis.trace(culprit->trace).function;
        finding.subject = culprit->name;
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

} // namespace

const FindingKind kinds::error{
    .name = "error",
    .title = "Tracing error",
    .rule = findError,
    .redactedMessage = "The script broke a rule of tracing, and ended.",
    .redactedFix = "The report with source has the rule and its cure.",
};

} // namespace tfscope::analysis
