#include "analysis/findings/rules.h"

#include "analysis/findings/out_of_memory.h"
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
enum class ErrorStage { BeforeTrace, InTrace, InGraph, OutsideCalls };

/// All that is known of the exception that ended the script.
struct Failure {
    const ScriptError& error;
    facts::ErrorExplained seen;
    const TracingRule* rule = nullptr;
    ErrorStage stage = ErrorStage::OutsideCalls;
    Id function = 0;
    Id trace = 0;

    Culprit culprit() const { return rule ? rule->culprit : Culprit::Raiser; }
};

bool passedThrough(const ScriptError& error, const session::Site& site) {
    return std::ranges::any_of(error.frames, [&](const session::StackFrame& frame) {
        return frame.file == site.file && frame.line == site.line;
    });
}

void locateFailure(const Diagnosis& diagnosis, Failure& failure) {
    const session::Run& run = *diagnosis.run;
    const session::CallTotal* lastCall = nullptr;
    for (const session::CallTotal& total : run.callTotals) {
        const bool isOnTheStack =
            total.flags & protocol::CallFailed && passedThrough(failure.error, run.site(total.site));
        // Of calls inside one another, the innermost begins last.
        if (isOnTheStack && (!lastCall || total.firstNs > lastCall->firstNs))
            lastCall = &total;
    }
    for (auto entry = run.traces.rbegin(); entry != run.traces.rend(); ++entry) {
        const session::Trace& trace = entry->second;
        if (!trace.error || !passedThrough(failure.error, run.site(trace.site)))
            continue;
        if (lastCall && lastCall->firstNs > trace.startNs && !(lastCall->flags & protocol::CallMiss))
            break; // A call inside the trace was refused.
        if (run.object(trace.object).role == "initializer") {
            // TensorFlow's own function, which gives the variables of the trace before it their first values.
            const auto maker =
                std::find_if(entry, run.traces.rend(), [](const auto& each) { return each.second.createdVariables; });
            if (maker != run.traces.rend()) {
                failure.stage = ErrorStage::BeforeTrace;
                failure.function = diagnosis.trace(maker->first).function;
                return;
            }
        }
        failure.stage = ErrorStage::InTrace;
        failure.function = diagnosis.trace(trace.id).function;
        failure.trace = trace.id;
        return;
    }
    if (lastCall) {
        failure.stage = lastCall->trace ? ErrorStage::InGraph : ErrorStage::BeforeTrace;
        failure.function = run.object(lastCall->object).function;
        failure.trace = lastCall->trace;
    }
}

/// The statement that broke a rule, and the name that it stored to.
struct CulpritStatement {
    Id trace = 0;
    Id site = 0;
    std::string name;
};

/// The statement that stored the tensor which the error is about, or stored to a name that the failing statement has.
std::optional<CulpritStatement> storeBehind(const RuleInput& input, const Failure& failure) {
    const std::string_view statement = sourceLine(input.run, failure.error.file, failure.error.line);
    std::optional<CulpritStatement> best;
    int bestScore = 0;
    for (const facts::TensorEscaped& store : input.facts<facts::TensorEscaped>()) {
        const std::string& name = store.name;
        const std::string lastName = name.substr(name.rfind('.') + 1, name.find('[') - name.rfind('.') - 1);
        const int score = 2 * (store.tensor == failure.seen.subject) + containsWord(statement, lastName);
        // The latest trace's first store: later statements that touch the container seem to store it again.
        if (score > bestScore || (best && score == bestScore && store.trace != best->trace)) {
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
Id methodNamed(const Diagnosis& diagnosis, std::string_view name) {
    const auto found = std::ranges::find_if(diagnosis.functions, [&](const FunctionDiagnosis& entry) {
        return diagnosis.run->function(entry.id).name == name;
    });
    return found == diagnosis.functions.end() ? 0 : found->id;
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
    std::vector<session::StackFrame> frames(failure.error.frames.rbegin(), failure.error.frames.rend());
    if (failure.stage != ErrorStage::InTrace) {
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

/// Moves the finding from where the exception came out to the statement that is to blame.
void moveToCulprit(const RuleInput& input, const Failure& failure, Finding& finding) {
    const session::Run& run = input.run;
    std::optional<CulpritStatement> statement;
    switch (failure.culprit()) {
    case Culprit::Constructor: moveToCreation(input, failure, finding); break;
    case Culprit::TensorStore: statement = storeBehind(input, failure); break;
    case Culprit::Return: statement = lastFactOf<facts::LastStatement>(input, failure.function); break;
    case Culprit::ArgumentChange: statement = lastFactOf<facts::ListChanged>(input, failure.function); break;
    case Culprit::Method: finding.function = methodNamed(input.diagnosis, failure.seen.subject); break;
    case Culprit::Unconvertible:
    case Culprit::Raiser: break;
    }
    const session::Site& node = run.site(failure.seen.node);
    if (statement) {
        moveTo(finding, run.site(statement->site).file, run.site(statement->site).line);
        finding.trace = statement->trace;
        finding.function = input.diagnosis.trace(statement->trace).function;
        finding.subject = statement->name;
    } else if (failure.seen.site) {
        moveTo(finding, run.site(failure.seen.site).file, run.site(failure.seen.site).line);
        if (failure.seen.node)
            finding.related.push_back({node.file, node.line, "This failed as the graph ran."});
    } else if (failure.seen.node) {
        moveTo(finding, node.file, node.line);
    }
}

/// The tf.function if it is the user's. For a library's, such as a step of Keras, the user's code that ran in it.
std::string functionInWords(const session::Run& run, const Failure& failure, const Finding& finding) {
    const ScriptError& error = failure.error;
    const auto quoted = [](const std::string& name) { return "`" + name + "`"; };
    if (failure.culprit() == Culprit::Unconvertible && failure.seen.site)
        return quoted(run.site(failure.seen.site).function);
    if (finding.function && !run.function(finding.function).library)
        return quoted(run.function(finding.function).name);
    if (failure.culprit() == Culprit::TensorStore)
        return failure.seen.underKeras ? "a step of Keras" : "a traced function";
    if (const Id site = failure.seen.site ? failure.seen.site : failure.seen.node)
        return quoted(run.site(site).function);
    const session::Site& call = run.site(run.trace(finding.trace).site);
    const bool isInside = !error.frames.empty() && error.frames.back().function != "<module>" &&
                          (error.file != call.file || error.line != call.line);
    if (isInside)
        return quoted(error.frames.back().function);
    return failure.seen.underKeras ? "the model" : "the function";
}

/// "ValueError: the start of its own message".
std::string exceptionInWords(const Failure& failure) {
    constexpr size_t longest = 300;
    const std::string& own = failure.seen.ownMessage;
    std::string_view words = session::ownWordsOf(own.empty() ? failure.error.message : own);
    words = trimmed(words.substr(0, words.find('\n')));
    // Beside a rule, the advice that follows TensorFlow's first sentence would only compete with ours.
    if (failure.rule)
        words = words.substr(0, words.find(". "));
    const std::string_view kept = support::leadingCharacters(words, longest);
    return fmt::format("{}{}{}{}", failure.error.type, words.empty() ? "" : ": ", kept,
                       kept.size() < words.size() ? "…" : "");
}

void tellRule(const Failure& failure, const std::string& function, Finding& finding) {
    std::string detail = "`" + failure.seen.subject + "`";
    std::string_view fix = failure.rule->fix;
    if (failure.culprit() == Culprit::TensorStore) {
        detail = finding.subject.empty() ? "a Python object" : "`" + finding.subject + "`";
    } else if (failure.culprit() == Culprit::Unconvertible) {
        const Obstacle obstacle = obstacleNamed(failure.seen.subject);
        detail = obstacle.because;
        fix = obstacle.fix;
    }
    finding.message = fmt::format(fmt::runtime(failure.rule->message), function, detail);
    finding.message += " (" + exceptionInWords(failure) + ")";
    finding.fix = fmt::format(fmt::runtime(fix), function, detail);
}

std::string occasionOf(const Failure& failure, const std::string& function) {
    switch (failure.stage) {
    case ErrorStage::InTrace: return " while " + function + " was traced,";
    case ErrorStage::InGraph: return " while the graph of " + function + " ran,";
    case ErrorStage::BeforeTrace: return " in a call of " + function + ",";
    case ErrorStage::OutsideCalls: break;
    }
    return failure.seen.node || failure.seen.underKeras ? " in " + function + "," : "";
}

/// Says only what was seen: when the exception was raised, and its own words.
void tellNoStory(const Failure& failure, const std::string& function, Finding& finding) {
    finding.message =
        fmt::format("The script failed{} with {}", occasionOf(failure, function), exceptionInWords(failure));
    finding.fix = "tfscope has no explanation of its own, so go by the exception's message.";
    if (failure.stage != ErrorStage::OutsideCalls)
        finding.fix += " `tfscope run --eager` shows whether it fails eagerly too.";
}

void findError(const RuleInput& input, std::vector<Finding>& findings) {
    const session::Run& run = input.run;
    if (std::optional<Finding> killed = killedForMemory(input))
        findings.push_back(std::move(*killed));
    // A name that the embedded engine lacks is no fault of the script's.
    if (!run.error || run.ending != session::Ending::Exited || !run.error->missingName.empty())
        return;
    const std::vector<facts::ErrorExplained> explained = input.facts<facts::ErrorExplained>();
    Failure failure{.error = *run.error, .seen = explained.empty() ? facts::ErrorExplained() : explained.back()};
    failure.rule = ruleNamed(failure.seen.rule);
    locateFailure(input.diagnosis, failure);

    // An error that no graph and no model had a part in is not ours to judge. A format 1 session does not say.
    const bool isInvolved = failure.rule || failure.stage != ErrorStage::OutsideCalls || failure.seen.node ||
                            failure.seen.underKeras || (explained.empty() && !input.diagnosis.functions.empty());
    if (!isInvolved && !isMemoryError(failure.error))
        return;

    Finding finding{.kind = &kinds::error,
                    .severity = Severity::Error,
                    .function = failure.function,
                    .trace = failure.trace,
                    .file = run.error->file,
                    .line = run.error->line};
    moveToCulprit(input, failure, finding);
    const std::string function = functionInWords(run, failure, finding);
    (failure.rule ? tellRule : tellNoStory)(failure, function, finding);
    if (isMemoryError(failure.error))
        tellOutOfMemory(input, MemoryUse(input.session, run), finding);
    findings.push_back(std::move(finding));
}

} // namespace

const FindingKind kinds::error{
    .name = "error",
    .title = "Error",
    .rule = findError,
    .redactedMessage = "The script ended with an exception.",
    .redactedFix = "The report with source has its message, and the rule of tracing that it broke, if any.",
};

} // namespace tfscope::analysis
