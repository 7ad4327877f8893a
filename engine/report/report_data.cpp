#include "report/report_data.h"

#include "analysis/causes.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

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
    for (session::Source& source : run->sources) {
        source.text.clear();
        source.outline.clear();
    }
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
    explainCompilations(diagnosis);
    for (auto* findings : {&diagnosis.findings, &diagnosis.ignored}) {
        for (analysis::Finding& finding : *findings) {
            finding.message = finding.kind->redactedMessage;
            finding.fix = finding.kind->redactedFix;
            finding.subject.clear();
            finding.related.clear();
        }
    }
    if (!data.comparison)
        return;
    data.comparison->eagerError.clear();
    for (analysis::FunctionComparison& function : data.comparison->functions) {
        function.resultsDetail.clear();
        if (function.firstDifference)
            function.firstDifference->tensor.clear();
        function.traceError.clear();
        if (function.xla) {
            function.xla->resultsDetail.clear();
            if (function.xla->refusal)
                function.xla->refusal->message.clear();
        }
    }
}

} // namespace

ReportData gatherReport(const session::Session& session, analysis::Diagnosis diagnosis) {
    const session::Id run = diagnosis.run->id;
    ReportData data{session, std::move(diagnosis), analysis::breakDown(session, run)};
    data.steps = {session, data.run(), data.breakdown};
    data.memory = {session, data.run()};
    data.comparison = analysis::compareModes(session);
    if (data.comparison && data.comparison->firstRun() != run)
        data.comparison.reset();
    return data;
}

ReportData gatherReport(const session::Session& session, session::Id run, bool withSource) {
    ReportData data = gatherReport(session, analysis::diagnose(session, run));
    data.withSource = withSource;
    if (!withSource)
        leaveOutSource(data);
    return data;
}

} // namespace tfscope::report
