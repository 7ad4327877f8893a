#include "report/document/evidence.h"

#include "analysis/profile/op_table.h"
#include "analysis/timing/call_times.h"
#include "report/charts/timeline_charts.h"
#include "report/charts/timing_charts.h"
#include "report/document/compilation_tables.h"
#include "report/graph_svg.h"
#include "report/step_tables.h"
#include "session/counters.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

using analysis::FunctionDiagnosis;
using session::Id;

constexpr size_t functionsDetailed = 6;
constexpr size_t cachesShown = 20;
constexpr size_t tracesShown = 10;
constexpr size_t argumentsShown = 3;
constexpr size_t opsShown = 15;
/// What an A4 page holds at the smallest scale that can be read in print.
constexpr layout::Point pictureRoom{1100, 1400};
constexpr double longestCell = 60 * Chart::characterWidth;

Paragraph aside(std::string text) {
    return {std::move(text), "", true};
}

/// The functions that were traced, those that took the most time first.
std::vector<const FunctionDiagnosis*> costliestFunctions(const ReportData& data, size_t limit,
                                                         Section* toldOfCut = nullptr) {
    std::vector<const FunctionDiagnosis*> functions;
    for (const FunctionDiagnosis& function : data.diagnosis.functions)
        if (!function.traces.empty())
            functions.push_back(&function);
    std::ranges::stable_sort(functions, std::greater{}, [](const auto* function) {
        return std::max(function->callNs, function->traceNs + function->compileNs);
    });
    if (functions.size() > limit && toldOfCut)
        toldOfCut->blocks.emplace_back(
            aside(fmt::format("The {} costliest of {} functions.", limit, functions.size())));
    functions.resize(std::min(functions.size(), limit));
    return functions;
}

bool isPartOf(std::string_view path, std::string_view parameter) {
    return path.starts_with(parameter) &&
           (path.size() == parameter.size() || path[parameter.size()] == '[' || path[parameter.size()] == '.');
}

/// The parameters that get a column: those that changed most often, in their own order.
std::vector<std::string> shownParameters(const ReportData& data, const FunctionDiagnosis& function) {
    std::vector<std::pair<std::string, int>> changes;
    for (const session::KeyParameter& parameter :
         data.run().key(data.run().trace(function.traces[0]).tracedKey).parameters) {
        changes.emplace_back(parameter.name, 0);
        for (const Id trace : function.traces)
            for (const analysis::Change& change : data.diagnosis.trace(trace).changes)
                changes.back().second += isPartOf(change.argument, parameter.name) ? 1 : 0;
    }
    while (changes.size() > argumentsShown)
        changes.erase(std::prev(std::min_element(changes.rbegin(), changes.rend(), [](auto& a, auto& b) {
                                    return a.second < b.second;
                                }).base()));
    std::vector<std::string> names;
    names.reserve(changes.size());
    for (auto& [name, count] : changes)
        names.push_back(std::move(name));
    return names;
}

Table cacheTable(const ReportData& data, const FunctionDiagnosis& function) {
    const session::Run& run = data.run();
    const std::vector<std::string> parameters = shownParameters(data, function);
    Table table{{{"#", "Why it was traced"}}, "rl" + std::string(parameters.size(), 'c') + "rrr"};
    table.rows[0].insert(table.rows[0].end(), parameters.begin(), parameters.end());
    table.rows[0].insert(table.rows[0].end(), {"Calls", "Nodes", "Tracing"});
    const size_t count = function.traces.size();
    for (size_t index = 0; index < count; ++index) {
        if (count > tracesShown + 1 && index == tracesShown - 2) {
            table.rows.push_back({"…", support::formatCount(static_cast<int64_t>(count - tracesShown)) + " more"});
            table.rows.back().resize(table.columns.size());
            index = count - 2;
        }
        const session::Trace& trace = run.trace(function.traces[index]);
        const analysis::TraceDiagnosis& why = data.diagnosis.trace(trace.id);
        std::vector<std::string> row{std::to_string(why.number),
                                     elided(data.diagnosis.headline(trace.id), longestCell)};
        if (trace.error)
            row[1] += "; raised " + trace.error->type;
        const auto& keyed = run.key(trace.tracedKey).parameters;
        for (const std::string& name : parameters) {
            if (std::ranges::any_of(why.changes,
                                    [&](const analysis::Change& change) { return isPartOf(change.argument, name); }))
                table.marked.emplace_back(table.rows.size(), row.size());
            const auto parameter = std::ranges::find(keyed, name, &session::KeyParameter::name);
            row.push_back(parameter == keyed.end() ? "" : elided(analysis::describeNode(parameter->type), longestCell));
        }
        row.insert(row.end(),
                   {support::formatCount(why.calls), support::formatCount(trace.nodes),
                    trace.finished ? support::formatDuration(static_cast<double>(why.durationNs)) : "unfinished"});
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::vector<std::string> topOpCells(const session::Run& run, const analysis::OpRow& row) {
    const size_t separator = row.node.rfind("::");
    return {row.type,
            elided(separator == std::string::npos ? row.node : row.node.substr(separator + 2), 2 * longestCell),
            shortPlace(run, row.file, row.line),
            support::formatCount(row.time.count),
            support::formatDuration(static_cast<double>(row.time.totalNs)),
            row.perStepNs ? support::formatDuration(*row.perStepNs) : "–",
            support::formatShare(row.share)};
}

} // namespace

Section breakdownSection(const ReportData& data) {
    Section section{"Where the time went",
                    {Figure{"", breakdownChart(data.breakdown, Document::width)},
                     Table{breakdownRows(data.run(), data.breakdown, 8), "lclrrr"}}};
    if (std::string caveat = breakdownCaveat(data.breakdown); !caveat.empty())
        section.blocks.emplace_back(aside(std::move(caveat)));
    return section;
}

Section comparisonSection(const ReportData& data) {
    constexpr double half = (Document::width - Document::gap) / 2;
    Section section{data.comparison ? data.comparison->title() : ""};
    for (size_t index = 0; data.comparison && index < std::min(data.comparison->functions.size(), functionsDetailed);
         ++index) {
        const analysis::FunctionComparison& function = data.comparison->functions[index];
        if (!function.leading().enoughSamples)
            continue;
        section.blocks.emplace_back(Subheading{function.name, data.comparison->label});
        section.blocks.emplace_back(
            Columns{{Figure{"Time of a call, with op timing off", distributionChart(function, half)},
                     Figure{"Total time; dashes are projected", cumulativeChart(function, half)}}});
        if (const auto pair = pairCalls(data.session, *data.comparison, function))
            section.blocks.emplace_back(
                Figure{"One call in each mode, with matching ops linked. Timing the ops slows both down",
                       callPairChart(*pair, Document::width)});
        std::vector<Table> tables;
        for (const TextRows& rows : detailTables(function))
            tables.push_back({rows, alignmentOf(rows)});
        section.blocks.emplace_back(Columns{{tables.begin(), tables.end()}});
    }
    return section;
}

Section cacheSection(const ReportData& data) {
    Section section{"Caches"};
    for (const FunctionDiagnosis* entry : costliestFunctions(data, cachesShown, &section)) {
        const session::Function& function = data.run().function(entry->id);
        section.blocks.emplace_back(Subheading{
            function.title(),
            fmt::format("{} · {} · {}", function.library ? "library" : data.run().place(function.file, function.line),
                        support::countOf(std::ssize(entry->traces), "trace"), support::countOf(entry->calls, "call"))});
        section.blocks.emplace_back(cacheTable(data, *entry));
        addCompilations(section, data.diagnosis, *entry);
    }
    return section;
}

Section graphSection(const ReportData& data) {
    Section section{"Graphs"};
    for (const FunctionDiagnosis* entry : costliestFunctions(data, functionsDetailed, &section)) {
        const Id busiest =
            std::ranges::max(entry->traces, {}, [&](Id trace) { return data.diagnosis.trace(trace).calls; });
        section.blocks.emplace_back(
            Subheading{data.run().function(entry->id).title(),
                       fmt::format("trace {} of {} · {}", data.diagnosis.trace(busiest).number, entry->traces.size(),
                                   support::countOf(data.run().trace(busiest).nodes, "node"))});
        try {
            GraphImage image =
                traceImage(data.session, data.run().id, busiest, {.values = data.withSource, .room = pictureRoom});
            if (image.svg.empty())
                section.blocks.emplace_back(aside("The session does not hold this graph."));
            else
                section.blocks.emplace_back(Picture{std::move(image.svg), image.width, image.height});
        } catch (const std::runtime_error& error) {
            section.blocks.emplace_back(aside(fmt::format("This graph could not be drawn: {}", error.what())));
        }
    }
    return section;
}

Section timelineSection(const ReportData& data) {
    Section section{"Timelines"};
    const std::vector<session::RunInfo> runs = data.session.runs();
    for (const session::RunInfo& info : runs) {
        if (Chart chart = runChart(data.session, *data.session.run(info.id), Document::width); chart.height > 0)
            section.blocks.emplace_back(
                Figure{fmt::format("The {}run, from its first call or trace to its last. Darker is busier",
                                   runs.size() > 1 ? info.mode + " " : ""),
                       std::move(chart)});
    }
    if (data.comparison)
        return section;
    const auto times = analysis::gatherCallTimes(data.session, data.run());
    for (const FunctionDiagnosis* entry : costliestFunctions(data, functionsDetailed)) {
        const auto found = times.find(entry->id);
        const Id id = found == times.end() ? 0 : found->second.times.timedCall;
        if (const auto call = id ? data.session.call(data.run().id, id) : std::nullopt)
            section.blocks.emplace_back(
                Figure{fmt::format("A typical call of {} with its ops timed", data.run().function(entry->id).title()),
                       callChart(analysis::pictureOf(data.session, data.run(), *call), Document::width)});
    }
    return section;
}

Section topOpsSection(const ReportData& data) {
    const session::Run& run = data.run();
    const analysis::OpProfile profile = analysis::profileOps(data.session, run);
    const analysis::OpTable ops =
        tabulateOps(profile, analysis::OpGrouping::Node, run, analysis::OpSites(data.session));
    if (ops.rows.empty())
        return {};
    Section section{"Top ops"};
    for (const bool gpu : {true, false}) {
        // A table for each function, since a column of their names would leave the nodes' no room.
        std::vector<std::pair<Id, Table>> tables;
        size_t listed = 0;
        for (const analysis::OpRow& row : ops.rows) {
            if (row.gpu != gpu || ++listed > opsShown)
                continue;
            const Id function = run.functionOf(run.trace(row.trace)).id;
            auto table = std::ranges::find(tables, function, &std::pair<Id, Table>::first);
            if (table == tables.end())
                table = tables.emplace(
                    table, function,
                    Table{{{"Op", "Node", "Line", "Runs", gpu ? "GPU time" : "CPU time", "Per step", "Share"}},
                          "lclrrrr"});
            table->second.rows.push_back(topOpCells(run, row));
        }
        for (auto& [function, table] : tables) {
            section.blocks.emplace_back(Subheading{function ? run.function(function).title() : "Eager ops", ""});
            section.blocks.emplace_back(std::move(table));
        }
    }
    const std::string sample = describeSample(profile, {});
    section.blocks.emplace_back(aside(
        fmt::format("Of the calls whose ops were timed, on {}{}{}.", run.label(), sample.empty() ? "" : ": ", sample)));
    return section;
}

Section environmentSection(const ReportData& data) {
    const session::Run& run = data.run();
    std::string command = run.shortPath(run.script);
    for (const std::string& argument : run.arguments)
        command += " " + argument;
    Table table{{{"", ""},
                 {"Script", command},
                 {"Outcome", run.outcome()},
                 {"Backend", run.backend + " " + run.version},
                 {"Device", run.device},
                 {"Executable", run.python}},
                "ll"};
    for (const auto& [name, value] : run.environment)
        table.rows.push_back({name, value});
    for (const auto& [name, value] : run.counters)
        table.rows.push_back({"Recording", session::describeCounter(name, value)});
    return {"Environment", {std::move(table)}};
}

} // namespace tfscope::report
