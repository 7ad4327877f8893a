#include "analysis/xla/compile_causes.h"

#include "analysis/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace tfscope::analysis {
namespace {

using session::Compilation;

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> compileCauseWords{{
    {"first_call", "first call"},
    {"new_trace", "new trace"},
    {"shape", "new shape"},
    {"constant_value", "new constant"},
    {"unknown", "unknown cause"},
}};

/// The places of the inputs that differ.
std::vector<size_t> differingInputs(const session::Key& one, const session::Key& other) {
    std::vector<size_t> places;
    for (size_t place = 0; place < std::min(one.parameters.size(), other.parameters.size()); ++place) {
        if (!isSameInput(one.parameters[place].type, other.parameters[place].type))
            places.push_back(place);
    }
    return places;
}

/// Of the latest few, the one with the fewest other inputs.
Id nearestCompilation(const session::Run& run, const std::vector<Id>& earlier, const session::Key& key) {
    constexpr size_t searched = 32;
    Id nearest = 0;
    size_t fewest = std::numeric_limits<size_t>::max();
    for (size_t back = 1; back <= std::min(earlier.size(), searched); ++back) {
        const Id id = earlier[earlier.size() - back];
        if (const size_t count = differingInputs(run.key(run.compilation(id).key), key).size(); count < fewest) {
            fewest = count;
            nearest = id;
        }
    }
    return nearest;
}

std::vector<CompileChange> changesBetween(const session::Key& before, const session::Key& after) {
    std::vector<CompileChange> changes;
    for (const size_t place : differingInputs(before, after)) {
        const session::KeyNode& was = before.parameters[place].type;
        const session::KeyNode& now = after.parameters[place].type;
        const std::string& name = after.parameters[place].name;
        if (was.shape != now.shape)
            changes.push_back({place, name, CompileCause::Shape, describeShape(was.shape), describeShape(now.shape)});
        else
            changes.push_back({place, name, CompileCause::ConstantValue, describeInput(was), describeInput(now)});
    }
    // A constant that changes along with a shape is mostly that shape again.
    std::ranges::stable_sort(changes, {}, [&](const CompileChange& change) {
        return std::pair(change.cause, after.parameters[change.input].passing != "argument");
    });
    return changes;
}

void gatherCompilations(Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    diagnosis.compileNs = 0;
    for (auto& [id, trace] : diagnosis.traces) {
        trace.compilations.clear();
        trace.compileNs = 0;
    }
    for (const auto& [id, compilation] : run.compilations) {
        diagnosis.compileNs += compilation.durationNs();
        if (const auto trace = diagnosis.traces.find(compilation.trace); trace != diagnosis.traces.end()) {
            trace->second.compilations.push_back(id);
            trace->second.compileNs += compilation.durationNs();
        }
    }
    for (auto* entries : {&diagnosis.functions, &diagnosis.internalFunctions}) {
        for (FunctionDiagnosis& function : *entries) {
            function.compilations.clear();
            function.compileNs = 0;
            for (const Id trace : function.traces) {
                std::ranges::copy(diagnosis.trace(trace).compilations, std::back_inserter(function.compilations));
                function.compileNs += diagnosis.trace(trace).compileNs;
            }
            std::ranges::sort(function.compilations);
        }
    }
}

} // namespace

std::string_view nameOf(CompileCause cause) {
    return compileCauseWords.at(static_cast<size_t>(cause)).first;
}

std::string_view titleOf(CompileCause cause) {
    return compileCauseWords.at(static_cast<size_t>(cause)).second;
}

void explainCompilations(Diagnosis& diagnosis) {
    const session::Run& run = *diagnosis.run;
    gatherCompilations(diagnosis);

    std::map<Id, int> counts;                                 // By function.
    std::map<std::pair<Id, Id>, std::vector<Id>> programs;    // By process and program.
    std::map<std::pair<Id, Id>, std::set<Id>> compiledTraces; // By process and function, as callers too.
    for (const auto& [id, compilation] : run.compilations) {
        const Id function = diagnosis.trace(compilation.trace).function;
        CompilationDiagnosis row{id, function, ++counts[function]};
        row.site = callingSite(run, compilation);

        bool isRetraced = false;
        for (const Id trace : {compilation.trace, compilation.caller}) {
            std::set<Id>& traces = compiledTraces[{compilation.process, diagnosis.trace(trace).function}];
            traces.insert(trace);
            isRetraced |= *traces.begin() != trace;
        }
        std::vector<Id>& earlier = programs[{compilation.process, compilation.program}];
        if (earlier.empty()) {
            row.cause = isRetraced && row.number > 1 ? CompileCause::NewTrace : CompileCause::FirstCall;
        } else {
            const session::Key& key = run.key(compilation.key);
            row.nearest = nearestCompilation(run, earlier, key);
            row.changes = changesBetween(run.key(run.compilation(row.nearest).key), key);
            row.cause = row.changes.empty() ? CompileCause::Unknown : row.changes.front().cause;
        }
        earlier.push_back(id);
        diagnosis.compilations[id] = std::move(row);
    }
}

Id callingSite(const session::Run& run, const Compilation& compilation) {
    const bool isInside = compilation.kind == "function" && compilation.caller != compilation.trace;
    const Id traced = run.trace(compilation.trace).site;
    const bool tracedInside = run.trace(compilation.trace).parent != 0;
    return !compilation.site || (isInside && tracedInside && traced) ? traced : compilation.site;
}

Id compilationOf(const session::Run& run, const session::Phase& phase) {
    if (phase.kind != protocol::PhaseKind::Compile)
        return 0;
    const auto found = std::ranges::find_if(run.compilations, [&](const auto& entry) {
        return entry.second.endNs == phase.endNs && entry.second.track == phase.track;
    });
    return found == run.compilations.end() ? 0 : found->first;
}

std::string describeInput(const session::KeyNode& input) {
    return input.kind == session::KeyNode::Kind::Literal ? input.text : describeShape(input.shape);
}

bool isSameInput(const session::KeyNode& one, const session::KeyNode& other) {
    return one.eq == other.eq && one.shape == other.shape;
}

std::string partOf(const Compilation& compilation) {
    return compilation.kind == "function" ? "" : compilation.kind == "gradient" ? compilation.kind : compilation.name;
}

std::string headlineOf(const CompilationDiagnosis& compilation) {
    if (compilation.changes.empty())
        return std::string(titleOf(compilation.cause));
    const CompileChange& change = compilation.changes.front();
    const size_t others = compilation.changes.size() - 1;
    return fmt::format("{}: {} → {}{}", change.argument, change.from, change.to,
                       others ? fmt::format(", and {} more", others) : "");
}

} // namespace tfscope::analysis
