#include "analysis/findings/rules.h"

#include "analysis/outline.h"
#include "analysis/source_text.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace tfscope::analysis {
namespace {

/// How the graph of a trace went on running without its Python, or nothing if it did not.
std::string describeReuse(const Diagnosis& diagnosis, const facts::Effect& fact) {
    const session::Run& run = *diagnosis.run;
    // The bound is for a damaged session, whose parents may go round in a circle.
    for (Id id = fact.trace, previous = id + 1; id && id < previous; previous = id, id = run.trace(id).parent) {
        const session::Trace& trace = run.trace(id);
        if (trace.error)
            return {};
        if (run.object(trace.object).role == "dataset")
            return "tf.data runs that graph for every element";
        const TraceDiagnosis& row = diagnosis.trace(id);
        if (row.calls > 1)
            return fmt::format("its graph served {}", support::countOf(row.calls, "call"));
    }
    return fact.inGraphLoop ? "the graph loop around it runs without it" : "";
}

struct EffectWording {
    std::string_view effect;
    std::string_view happened; ///< {0} is the name.
    std::string_view cure;     ///< {0} is the name and {1} the function.
};

constexpr EffectWording effectWordings[] = {
    {"print", "`{0}` wrote its output",
     "Use `tf.print`, which runs with the graph, or return the value from `{1}` and report it outside."},
    {"random", "`{0}` drew its numbers",
     "Draw with `tf.random` inside `{1}`, or draw outside and pass the numbers in as a tensor."},
    {"clock", "`{0}` used the clock", "Time the call to `{1}` from outside, or use `tf.timestamp()` inside."},
    {"next", "An item was taken from `{0}`",
     "Take the item from `{0}` outside and pass it to `{1}` as a tensor, or use a `tf.data` iterator."},
    {"append", "`{0}` was added to",
     "Return the value from `{1}` and add it to `{0}` outside; within a graph loop, use a `tf.TensorArray`."},
    {"counter", "`{0}` was updated", "Keep `{0}` in a `tf.Variable` and update it with `assign_add` or `assign`."},
    {"state", "`{0}` got its new value",
     "Keep `{0}` in a `tf.Variable` and set it with `assign`, or return the new value from `{1}`."},
    {"store", "`{0}` was set, to a graph tensor that holds no value,",
     "Return the value from `{1}`, or keep `{0}` in a `tf.Variable` and set it with `assign`."},
};

bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> words) {
    const auto sameLetter = [](unsigned char a, unsigned char b) { return std::tolower(a) == b; };
    return std::ranges::any_of(words, [&](auto word) {
        return std::search(text.begin(), text.end(), word.begin(), word.end(), sameLetter) != text.end();
    });
}

/// The text of a call's argument up to its first field, if it is a string literal.
std::string_view literalStart(const session::Source& source, const Outline::Argument& argument) {
    std::string_view text = source.text;
    text = text.substr(std::min(argument.valueStart, text.size()), argument.valueEnd - argument.valueStart);
    const size_t quote = text.find_first_of("\"'");
    return quote > 1 ? "" : text.substr(0, std::min(text.find('{'), text.find(text[quote], quote + 1)));
}

/// `print("Tracing")` and `trace_count += 1` are how people see traces, and do just what they are meant to. No word
/// excuses any other effect, since that loses data.
bool showsTracing(const session::Run& run, Outlines& outlines, const facts::Effect& fact) {
    const session::Site& site = run.site(fact.site);
    if (fact.effect == "counter") {
        const std::string_view line = sourceLine(run, site.file, site.line);
        return mentionsAny(fact.name, {"trac"}) && !mentionsAny(fact.name, {"track", "tract"}) &&
               trimmed(line.substr(0, line.find('#'))).ends_with("+= 1");
    }
    const session::Source* source = run.source(site.file);
    if (fact.effect != "print" || !source)
        return false;
    return std::ranges::any_of(outlines.of(site.file).callsOn(site.line), [&](const Outline::Call* call) {
        if (call->arguments.empty())
            return false;
        const std::string_view text = literalStart(*source, call->arguments.front());
        const bool printsNoValue = call->arguments.size() == 1 && !call->arguments.front().makesText;
        return mentionsAny(text, {"tracing", "traced", "retrac"}) || (printsNoValue && mentionsAny(text, {"trace"}));
    });
}

void findTraceTimeEffects(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = *diagnosis.run;
    std::set<std::pair<std::string, int>> reported;
    Outlines outlines(run);
    for (const facts::Effect& fact : input.facts<facts::Effect>()) {
        // What a trace does while it creates variables is set-up; the trace after it shows what is left.
        const std::string reuse = run.trace(fact.trace).createdVariables ? "" : describeReuse(diagnosis, fact);
        const auto wording = std::ranges::find(effectWordings, fact.effect, &EffectWording::effect);
        Finding finding = findingAt(diagnosis, kinds::traceTimeEffect, Severity::WrongResult, fact.trace, fact.site);
        if (reuse.empty() || wording == std::end(effectWordings) ||
            !reported.emplace(finding.file, finding.line).second)
            continue;
        const std::string function = tracedName(diagnosis, fact.trace, fact.site);
        finding.subject = fact.name;
        finding.message = fmt::format("{} only while `{}` was traced, but {}.",
                                      fmt::format(fmt::runtime(wording->happened), finding.subject), function, reuse);
        finding.fix = fmt::format(fmt::runtime(wording->cure), finding.subject, function);
        if (wording->effect == "random")
            finding.message += " Every run of it uses the same numbers.";
        if (showsTracing(run, outlines, fact)) {
            finding.severity = Severity::Note;
            finding.message += " It seems meant to show when tracing happens, so it is probably fine.";
        }
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::traceTimeEffect{
    .name = "trace_time_effect",
    .title = "Trace-time effect",
    .rule = findTraceTimeEffects,
    .redactedMessage = "A Python effect ran while tracing only, and not in the calls that reused the trace.",
    .redactedFix = "Use a TensorFlow op for the effect, or move it out of the function.",
};

} // namespace tfscope::analysis
