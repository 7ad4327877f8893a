#include "report/report_data.h"

#include "analysis/causes.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

using analysis::FindingKind;

/// Equal values keep an equal text, so that a reader still sees which argument changed.
void hideValues(session::KeyNode& node) {
    using Kind = session::KeyNode::Kind;
    if (node.kind == Kind::Literal || node.kind == Kind::Object || (node.kind == Kind::Record && !node.text.empty()))
        node.text = fmt::format("<{} #{}>", node.type, node.eq);
    for (session::KeyNode& item : node.items)
        hideValues(item);
}

void hideText(std::optional<session::ScriptError>& error) {
    if (error) {
        error->message.clear();
        error->traceback.clear();
    }
}

std::shared_ptr<const session::Run> runWithoutSource(const session::Run& original) {
    auto run = std::make_shared<session::Run>(original);
    for (session::Source& source : run->sources)
        source.text.clear();
    run->arguments.clear();
    run->options.clear();
    hideText(run->error);
    for (auto& [id, key] : run->keys) {
        auto hidden = std::make_shared<session::Key>(*key);
        for (session::KeyParameter& parameter : hidden->parameters)
            hideValues(parameter.type);
        key = std::move(hidden);
    }
    for (auto& [id, trace] : run->traces) {
        trace.signature.clear();
        hideText(trace.error);
    }
    return run;
}

/// A finding's own sentences quote the script, so it gets those of its kind.
std::pair<std::string_view, std::string_view> wordsOfKind(FindingKind kind) {
    switch (kind) {
    case FindingKind::Error:
        return {"The script broke a rule of tracing, and ended.", "The report with source has the rule and its cure."};
    case FindingKind::StaleCapture:
        return {"A Python value that was read while tracing has changed, and the graph still uses the old one.",
                "Pass the value as an argument, or keep it in a `tf.Variable`."};
    case FindingKind::TraceTimeEffect:
        return {"A Python effect ran while tracing only, and not in the calls that reused the trace.",
                "Use a TensorFlow op for the effect, or move it out of the function."};
    case FindingKind::Retracing:
        return {"The function was traced again and again.",
                "Pass changing values as tensors, give it an `input_signature`, and create it only once."};
    case FindingKind::UnrolledLoop:
        return {"A Python loop put many copies of its body in the graph.", "Loop over `tf.range` or a tensor."};
    case FindingKind::LargeConstant:
        return {"A big array was baked into the graph.", "Pass it as an argument, or keep it in a `tf.Variable`."};
    case FindingKind::CallOverhead:
        return {"Many calls on tiny tensors spent their time in dispatch.", "Do more work in each call."};
    case FindingKind::InputBound:
        return {"Much of the run went to waiting for input.", "Cache, parallelise and prefetch the input pipeline."};
    case FindingKind::EagerHotLoop: break;
    }
    return {"Much of the run went to small eager ops that no tf.function covers.", "Cover them with a `tf.function`."};
}

void leaveOutSource(ReportData& data) {
    analysis::Diagnosis& diagnosis = data.diagnosis;
    diagnosis.run = runWithoutSource(*diagnosis.run);
    for (auto& [id, trace] : diagnosis.traces) {
        trace.changes.clear();
        trace.contextChanges.clear();
    }
    for (const auto* functions : {&diagnosis.functions, &diagnosis.internalFunctions})
        for (const analysis::FunctionDiagnosis& function : *functions)
            explainTraces(function, diagnosis);
    for (auto* findings : {&diagnosis.findings, &diagnosis.ignored}) {
        for (analysis::Finding& finding : *findings) {
            std::tie(finding.message, finding.fix) = wordsOfKind(finding.kind);
            finding.subject.clear();
            finding.related.clear();
        }
    }
    if (!data.comparison)
        return;
    data.comparison->eagerError.clear();
    for (analysis::FunctionComparison& function : data.comparison->functions) {
        function.resultsDetail.clear();
        function.traceError.clear();
    }
}

} // namespace

ReportData gatherReport(const session::Session& session, session::Id run, bool withSource) {
    ReportData data{session, analysis::diagnose(session, run), analysis::breakDown(session, run), {}, withSource};
    data.comparison = analysis::compareModes(session);
    if (data.comparison && data.comparison->graphRun != run)
        data.comparison.reset();
    if (!withSource)
        leaveOutSource(data);
    return data;
}

} // namespace tfscope::report
