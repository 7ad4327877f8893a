#include "analysis/fixes/fix.h"

#include "analysis/findings/kinds.h"
#include "analysis/fixes/call_sites.h"
#include "analysis/fixes/graph_loop.h"
#include "analysis/fixes/plan.h"
#include "analysis/fixes/splices.h"

#include <fmt/format.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// Adds the fix with the edits that were gathered for it, or the reason that there are none.
void offerOrRefuse(Evidence& evidence, const Splices& splices, Fix fix, FixOffer& offer) {
    if (const std::optional<Hazard>& obstacle = splices.obstacle()) {
        offer.refusals.push_back(
            {fix.title, fix.function, {}, fix.remedy, obstacle->reason, obstacle->cure, fix.advice});
        return;
    }
    fix.edits = splices.edits();
    for (const Syntax* function : fix.movesOutput ? std::set<const Syntax*>() : evidence.calledFunctions()) {
        for (int line = function->line; line <= function->endLine; ++line)
            fix.premises.push_back(recordedLine(evidence, function->tree->file(), line));
    }
    if (!fix.edits.empty())
        offer.fixes.push_back(std::move(fix));
}

void addOptionTo(const Syntax& wrapping, std::string_view name, const std::string& option, Splices& splices) {
    if (!wrapping.is("Call"))
        return splices.insertAfter(wrapping, "(" + option + ")");
    const std::vector<const Syntax*> keywords = wrapping.all("keywords");
    if (const auto old = std::ranges::find(keywords, name, &Syntax::text); old != keywords.end())
        return splices.replace(wrapping, (*old)->start, (*old)->end, option);
    if (!keywords.empty())
        return splices.insertAfter(*keywords.back(), ", " + option);
    // Only the closing bracket is sure to come after any that surround the last argument.
    const std::string_view inside = wrapping.tree->text().substr(0, wrapping.end - 1);
    const Syntax& last = *wrapping.children.back();
    const bool needsComma = last.role == "args" && inside.find(',', last.end) == std::string_view::npos;
    splices.replace(wrapping, inside.size(), inside.size(), (needsComma ? ", " : "") + option);
}

/// Returns the advice.
std::string addOption(Evidence& evidence, const Plan& plan, Splices& splices) {
    const Remedy remedy = plan.prediction.remedy;
    std::string option = plan.prediction.code;
    for (const Id id : evidence.function.objects) {
        const session::FunctionObject& object = evidence.run.object(id);
        if (object.origin != "user")
            continue;
        const Syntax& wrapping = wrappingOf(evidence, object);
        if (!wrapping || wrapping.unpacksArguments() || wrapping.all("args").size() > 1) {
            const session::Site& site = evidence.run.site(object.site);
            splices.refuse({fmt::format("{} is not a plain `tf.function` of `{}` alone",
                                        evidence.run.place(site.file, site.line), evidence.name())});
            break;
        }
        if (remedy == Remedy::InputSignature) {
            const auto speller = [&](const std::string& name) {
                return name == "TensorSpec" ? splices.function(name, wrapping) : splices.dtype(name, wrapping);
            };
            option = "input_signature=" + narrowestSignature(evidence, plan.conversions, speller).code;
        }
        addOptionTo(wrapping, nameOf(remedy), option, splices);
    }
    return fmt::format("Add `{}` to the `tf.function` of `{}`.", splices.obstacle() ? plan.prediction.code : option,
                       evidence.name());
}

/// Returns the advice.
std::string wrapArguments(Evidence& evidence, const Plan& plan, Splices& splices) {
    std::map<std::string, std::string> examples;
    std::set<std::pair<Id, std::string>> done;
    for (const auto& [object, requests] : evidence.requests()) {
        for (const auto& [key, id] : requests) {
            for (const auto& [path, conversion] : plan.conversions.possible) {
                if (nodeAt(*key, path)->kind == session::KeyNode::Kind::Tensor || !done.emplace(id, path).second)
                    continue;
                const std::vector<const Syntax*> calls = callsAt(evidence, id);
                if (calls.empty() || path.find_first_of("[.") != std::string::npos) {
                    const session::Site& site = evidence.run.site(id);
                    splices.refuse({fmt::format("{} does not pass `{}` as a plain argument of a call to `{}`",
                                                evidence.run.place(site.file, site.line), path, evidence.name())});
                }
                for (const Syntax* call : calls) {
                    const Syntax& argument = passedFor(*call, *key, path);
                    if (!argument)
                        continue;
                    const std::string opening = splices.function("convert_to_tensor", argument) + '(';
                    const std::string closing =
                        conversion.dtypeIsImplied ? ")" : ", " + splices.dtype(conversion.dtype, argument) + ')';
                    splices.insertBefore(argument, opening);
                    splices.insertAfter(argument, closing);
                    if (!splices.obstacle())
                        examples.emplace(path, opening + (argument.is("Name") ? argument.text : path) + closing);
                }
            }
        }
    }
    for (const auto& [path, conversion] : plan.conversions.possible)
        examples.emplace(path, conversionCode(path, conversion));
    std::string advice;
    for (const auto& [path, example] : examples)
        advice += fmt::format("{} `{}` as a tensor, as in `{}`,", advice.empty() ? "Pass" : " and", path, example);
    return advice + " so that one graph serves every value.";
}

/// Returns the advice.
std::string replaceConstants(Evidence& evidence, const Plan& plan, Splices& splices) {
    std::string advice;
    for (const auto& [path, conversion] : plan.conversions.possible) {
        for (const Syntax* call : conversion.constants) {
            const Syntax& callee = call->child("func");
            splices.replace(callee, callee.start, callee.end, splices.function("convert_to_tensor", callee));
            advice =
                fmt::format(" Write `tf.convert_to_tensor` for `tf.constant` at {}.", evidence.program.place(callee));
        }
    }
    return advice;
}

void offerRange(Evidence& evidence, const Finding& finding, FixOffer& offer) {
    const Syntax& loop = rangeLoopOf(evidence, finding);
    if (!loop)
        return;
    Splices splices(evidence);
    if (std::optional<Hazard> obstacle = obstacleToGraphLoop(evidence, finding, loop))
        splices.refuse(std::move(*obstacle));
    const Syntax& callee = loop.child("iter").child("func");
    splices.replace(callee, callee.start, callee.end, splices.function("range", callee));
    offerOrRefuse(evidence, splices, {.title = "Loop over `tf.range`", .function = finding.function}, offer);
}

/// An f-string is formatted once, at tracing, so its fields become arguments of their own.
void splitText(Evidence& evidence, const Syntax& call, Splices& splices) {
    const std::shared_ptr<const Outline> outline = outlineOf(*evidence.run.source(call.tree->file()));
    const auto found = std::ranges::find_if(
        outline->calls, [&](const Outline::Call& each) { return each.start == call.start && each.end == call.end; });
    const bool hasFormats = std::ranges::any_of(call.subtree(), [](const Syntax& node) {
        return node.role == "format_spec" || (node.is("FormattedValue") && !node.text.empty());
    });
    for (const Outline::Argument& argument :
         found == outline->calls.end() ? std::vector<Outline::Argument>() : found->arguments) {
        if (!argument.pieces.empty() && found->arguments.size() == 1 && !hasFormats)
            splices.replace(call, argument.start, argument.end,
                            fmt::format("{}, sep=\"\"", fmt::join(argument.pieces, ", ")));
        else if (argument.makesText)
            splices.refuse(
                evidence.obstacleAt(call, "formats its text in Python", "Give `tf.print` the values themselves."));
        else if (argument.starred || !(argument.keyword.empty() || isAmong(argument.keyword, "sep end")))
            splices.refuse(evidence.obstacleAt(call, "has arguments that `tf.print` does not take"));
    }
}

void offerPrint(Evidence& evidence, const Finding& finding, FixOffer& offer) {
    Splices splices(evidence);
    if (evidence.run.object(evidence.run.trace(finding.trace).object).jitCompile)
        splices.refuse({"XLA cannot print"});
    for (const Syntax& node : evidence.program.tree(finding.file).nodes()) {
        const Syntax& callee = node.child("func");
        if (node.line == finding.line && callee.is("Name") && node.tree->qualified(callee) == "builtins.print") {
            splices.replace(callee, callee.start, callee.end, splices.function("print", callee));
            splitText(evidence, node, splices);
        }
    }
    offerOrRefuse(evidence, splices,
                  {.title = "Use `tf.print`, which writes to stderr in every call",
                   .function = finding.function,
                   .movesOutput = true},
                  offer);
}

} // namespace

FixOffer retracingFixes(const session::Session& session, const Diagnosis& diagnosis,
                        const FunctionDiagnosis& function) {
    Evidence evidence(session, diagnosis, function);
    FixOffer offer;
    // Of two equal cures, converting one argument binds the function less than a signature does.
    for (const Remedy remedy : {Remedy::PassAsTensor, Remedy::InputSignature, Remedy::ReduceRetracing}) {
        const Plan plan = planRemedy(evidence, remedy);
        const std::optional<int64_t>& traces = plan.prediction.traces;
        if (!plan.hazard && (!traces || *traces >= std::ssize(function.traces)))
            continue;
        Splices splices(evidence);
        Fix fix{.title = fmt::format("{} for `{}`", titleOf(remedy), evidence.name()),
                .function = function.id,
                .remedy = std::string(nameOf(remedy)),
                .predictedTraces = traces,
                .predictedCounts = plan.prediction.counts()};
        if (plan.hazard) {
            splices.refuse(*plan.hazard);
        } else {
            fix.advice = (remedy == Remedy::PassAsTensor ? wrapArguments : addOption)(evidence, plan, splices);
            fix.advice += replaceConstants(evidence, plan, splices);
        }
        offerOrRefuse(evidence, splices, std::move(fix), offer);
    }
    std::ranges::stable_sort(offer.fixes, {}, &Fix::predictedTraces);
    return offer;
}

FixOffer fixesOfFinding(const session::Session& session, const Diagnosis& diagnosis, const Finding& finding) {
    const FunctionDiagnosis* function = diagnosis.function(finding.function);
    if (!function || finding.editWouldLose)
        return {};
    if (finding.kind == &kinds::retracing)
        return retracingFixes(session, diagnosis, *function);
    FixOffer offer;
    // A `print` that is only a note is there to show the tracing.
    const bool isPrint =
        finding.kind == &kinds::traceTimeEffect && finding.subject == "print" && finding.severity != Severity::Note;
    if (isPrint || finding.kind == &kinds::unrolledLoop) {
        Evidence evidence(session, diagnosis, *function);
        (isPrint ? offerPrint : offerRange)(evidence, finding, offer);
    }
    return offer;
}

FixOffer mechanicalFixes(const session::Session& session, const Diagnosis& diagnosis) {
    FixOffer all;
    const auto take = [&](FixOffer offer, std::optional<size_t> finding) {
        for (Fix& fix : offer.fixes)
            all.fixes.emplace_back(std::move(fix)).finding = finding;
        for (Refusal& refusal : offer.refusals)
            all.refusals.emplace_back(std::move(refusal)).finding = finding;
    };
    std::set<Id> cured;
    for (size_t index = 0; index < diagnosis.findings.size(); ++index) {
        const Finding& finding = diagnosis.findings[index];
        if (finding.kind != &kinds::retracing || cured.insert(finding.function).second)
            take(fixesOfFinding(session, diagnosis, finding), index);
    }
    for (const FunctionDiagnosis& function : diagnosis.functions) {
        if (function.traces.size() > 1 && !cured.contains(function.id))
            take(retracingFixes(session, diagnosis, function), std::nullopt);
    }
    return all;
}

} // namespace tfscope::analysis
