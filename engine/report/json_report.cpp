#include "report/json_report.h"

#include "analysis/xla/padding.h"

#include <nlohmann/json.hpp>

namespace tfscope::report {
namespace {

using ReportJson = nlohmann::ordered_json;

constexpr int reportSchema = 1;

double inMicroseconds(int64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1000;
}

ReportJson placeJson(const session::Run& run, const std::string& file, int line) {
    return {{"file", run.shortPath(file)}, {"line", line}};
}

ReportJson errorJson(const session::Run& run, const std::optional<session::ScriptError>& error) {
    if (!error)
        return nullptr;
    return {{"type", error->type},
            {"message", error->message},
            {"file", run.shortPath(error->file)},
            {"line", error->line}};
}

ReportJson changesJson(const std::vector<analysis::Change>& changes, const char* nameField) {
    ReportJson list = ReportJson::array();
    for (const analysis::Change& change : changes) {
        list.push_back(
            {{nameField, change.argument}, {"cause", nameOf(change.cause)}, {"from", change.from}, {"to", change.to}});
    }
    return list;
}

ReportJson rebirthJson(analysis::Rebirth rebirth) {
    switch (rebirth) {
    case analysis::Rebirth::NestedDef: return "nested_def";
    case analysis::Rebirth::WrappedAgain: return "wrapped_again";
    case analysis::Rebirth::NewInstance: return "new_instance";
    case analysis::Rebirth::Library: return "library";
    case analysis::Rebirth::None: break;
    }
    return nullptr;
}

ReportJson traceJson(const analysis::Diagnosis& diagnosis, session::Id id) {
    const session::Run& run = *diagnosis.run;
    const session::Trace& trace = run.trace(id);
    const analysis::TraceDiagnosis& row = diagnosis.trace(id);
    ReportJson stack = ReportJson::array();
    for (const session::Site* site : run.stack(trace.site))
        stack.push_back({{"file", run.shortPath(site->file)}, {"line", site->line}, {"function", site->function}});
    const session::Site& site = run.site(trace.site);
    return {
        {"cause", nameOf(row.cause)},
        {"call_site", placeJson(run, site.file, site.line)},
        {"changes", changesJson(row.changes, "argument")},
        {"signature", trace.signature},
        {"nodes", trace.nodes},
        {"calls", row.calls},
        {"trace_us", inMicroseconds(row.durationNs)},
        {"failed", trace.error.has_value()},
        {"explanation", diagnosis.explanation(id)},
        {"compared_with", row.nearest ? ReportJson(diagnosis.trace(row.nearest).number) : ReportJson()},
        {"context_changes", changesJson(row.contextChanges, "name")},
        {"new_function", rebirthJson(row.rebirth)},
        {"stack", std::move(stack)},
        {"retained_bytes", trace.retainedBytes},
        {"can_match", !trace.error && !row.unmatchableNs && !row.releasedNs},
        {"error", errorJson(run, trace.error)},
        {"process", trace.process},
    };
}

ReportJson paddingJson(const analysis::Diagnosis& diagnosis, const analysis::FunctionDiagnosis& function) {
    ReportJson list = ReportJson::array();
    for (const analysis::PaddingPrediction& prediction : studyPadding(diagnosis, function).predictions) {
        list.push_back({{"to", nameOf(prediction.padding)},
                        {"multiple", prediction.multiple ? ReportJson(prediction.multiple) : ReportJson()},
                        {"compilations", prediction.compilations},
                        {"waste", prediction.waste}});
    }
    return list;
}

ReportJson functionsJson(const analysis::Diagnosis& diagnosis,
                         const std::vector<analysis::FunctionDiagnosis>& entries) {
    const session::Run& run = *diagnosis.run;
    ReportJson list = ReportJson::array();
    for (const analysis::FunctionDiagnosis& entry : entries) {
        const session::Function& function = run.function(entry.id);
        ReportJson traces = ReportJson::array();
        ReportJson earlier = ReportJson::array();
        for (const session::Id trace : entry.traces)
            (run.trace(trace).isEarlier() ? earlier : traces).push_back(traceJson(diagnosis, trace));
        list.push_back({
            {"name", function.name},
            {"label", function.kerasStep.empty() ? function.name : function.label()},
            {"models", function.models},
            {"qualified_name", function.qualifiedName},
            {"file", run.shortPath(function.file)},
            {"line", function.line},
            {"library", function.library},
            {"objects", entry.objectCount},
            {"calls", entry.calls},
            {"trace_us", inMicroseconds(entry.traceNs)},
            {"compile_us", inMicroseconds(entry.compileNs)},
            {"traces", std::move(traces)},
            {"earlier_traces", std::move(earlier)},
            {"padding", paddingJson(diagnosis, entry)},
            {"steps", nullptr},
            {"comparison", nullptr},
        });
    }
    return list;
}

ReportJson compilationsJson(const analysis::Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    ReportJson list = ReportJson::array();
    for (const auto& [id, row] : diagnosis.compilations) {
        const session::Compilation& compilation = run.compilation(id);
        const session::Site& site = run.site(row.site);
        ReportJson changes = ReportJson::array();
        for (const analysis::CompileChange& change : row.changes) {
            changes.push_back({{"argument", change.argument},
                               {"cause", nameOf(change.cause)},
                               {"from", change.from},
                               {"to", change.to}});
        }
        list.push_back({
            {"function", row.function ? ReportJson(run.function(row.function).name) : ReportJson()},
            {"trace", row.function ? ReportJson(diagnosis.trace(compilation.trace).number) : ReportJson()},
            {"number", row.number},
            {"part", compilation.kind},
            {"program", compilation.name},
            {"cause", nameOf(row.cause)},
            {"call_site", placeJson(run, site.file, site.line)},
            {"call", compilation.call ? ReportJson(compilation.call) : ReportJson()},
            {"changes", std::move(changes)},
            {"compared_with", row.nearest ? ReportJson(diagnosis.compilation(row.nearest).number) : ReportJson()},
            {"compile_us", inMicroseconds(compilation.durationNs())},
            {"calls", compilation.runs},
            {"process", compilation.process},
        });
    }
    return list;
}

ReportJson processesJson(const session::Run& run) {
    ReportJson list = ReportJson::array();
    for (const auto& [id, process] : run.processes) {
        list.push_back({{"id", id},
                        {"parent", process.parent ? ReportJson(process.parent) : ReportJson()},
                        {"pid", process.pid ? ReportJson(process.pid) : ReportJson()},
                        {"host", process.host},
                        {"name", run.shortPath(process.name)},
                        {"status", process.status ? ReportJson(*process.status) : ReportJson()}});
    }
    return list;
}

ReportJson notSeenJson(const analysis::Diagnosis& diagnosis) {
    ReportJson list = ReportJson::array();
    for (const analysis::NotSeen& gap : diagnosis.notSeen)
        list.push_back({{"what", gap.what}, {"message", gap.message}});
    return list;
}

ReportJson findingJson(const session::Run& run, const analysis::Finding& finding) {
    ReportJson related = ReportJson::array();
    for (const analysis::RelatedPlace& place : finding.related)
        related.push_back({{"file", run.shortPath(place.file)}, {"line", place.line}, {"text", place.text}});
    return {
        {"kind", finding.kind->name},
        {"severity", nameOf(finding.severity)},
        {"function", finding.functionName.empty() ? ReportJson() : ReportJson(finding.functionName)},
        {"file", run.shortPath(finding.file)},
        {"line", finding.line},
        {"message", finding.message},
        {"fix", finding.fix},
        {"cost_us", finding.costNs ? ReportJson(inMicroseconds(*finding.costNs)) : ReportJson()},
        {"related", std::move(related)},
        {"node", finding.node.empty() ? ReportJson() : ReportJson(finding.node)},
    };
}

} // namespace

ReportJson findingsJson(const session::Run& run, const std::vector<analysis::Finding>& findings) {
    ReportJson list = ReportJson::array();
    for (const analysis::Finding& finding : findings)
        list.push_back(findingJson(run, finding));
    return list;
}

ReportJson jsonReport(const analysis::Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    return {
        {"schema", reportSchema},
        {"script", run.shortPath(run.script)},
        {"complete", run.complete()},
        {"dropped_events", run.droppedEvents()},
        {"backend", {{"name", run.backend}, {"version", run.version}, {"device", run.device}}},
        {"exit",
         {{"status", run.status ? ReportJson(*run.status) : ReportJson()}, {"error", errorJson(run, run.error)}}},
        {"duration_us", inMicroseconds(run.durationNs)},
        {"trace_us", inMicroseconds(diagnosis.traceNs)},
        {"compile_us", inMicroseconds(diagnosis.compileNs)},
        {"notices", run.notices},
        {"not_seen", notSeenJson(diagnosis)},
        {"counters", run.counters},
        {"processes", processesJson(run)},
        {"functions", functionsJson(diagnosis, diagnosis.functions)},
        {"internal_functions", functionsJson(diagnosis, diagnosis.internalFunctions)},
        {"compilations", compilationsJson(diagnosis)},
        {"findings", findingsJson(run, diagnosis.findings)},
        {"ignored_findings", findingsJson(run, diagnosis.ignored)},
    };
}

std::string jsonText(const ReportJson& value) {
    return value.dump(2, ' ', false, ReportJson::error_handler_t::replace) + "\n";
}

} // namespace tfscope::report
