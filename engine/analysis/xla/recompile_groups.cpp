#include "analysis/xla/recompile_groups.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// With `isAlone`, no other group blames the input, so its shapes under other traces count too.
void gatherInputs(const Diagnosis& diagnosis, const FunctionDiagnosis& function, bool isAlone, RecompileGroup& group) {
    const session::Run& run = *diagnosis.run;
    std::set<std::pair<std::optional<std::vector<int64_t>>, int64_t>> values;
    const auto addValue = [&](Id id) {
        const auto& inputs = run.key(run.compilation(id).key).parameters;
        const auto input = std::ranges::find(inputs, group.arguments.front(), &session::KeyParameter::name);
        if (input != inputs.end() && partOf(run.compilation(id)) == group.part)
            values.emplace(input->type.shape, group.cause == CompileCause::Shape ? 0 : input->type.eq);
    };
    if (isAlone)
        std::ranges::for_each(function.compilations, addValue);
    std::map<std::string, size_t> changedAlong;
    for (const Id id : group.compilations) {
        const CompilationDiagnosis& row = diagnosis.compilation(id);
        addValue(row.nearest);
        addValue(id);
        for (const CompileChange& change : row.changes) {
            const bool isArgument = run.key(run.compilation(id).key).parameters[change.input].passing == "argument";
            if (&change != &row.changes.front() && isArgument && change.cause == group.cause &&
                ++changedAlong[change.argument] == group.compilations.size())
                group.arguments.push_back(change.argument);
        }
    }
    group.values = std::ssize(values);
}

} // namespace

std::string RecompileGroup::subject() const {
    if (arguments.size() > 2)
        return fmt::format("`{}` and {} other arguments", arguments[0], arguments.size() - 1);
    if (arguments.size() == 2)
        return fmt::format("`{}` and `{}`", arguments[0], arguments[1]);
    return arguments.empty() ? "" : fmt::format("`{}`", arguments[0]);
}

std::string RecompileGroup::summary(const session::Run& run) const {
    const session::Site& place = run.site(site);
    const session::Source* source = run.source(place.file);
    const std::string at = !place.line ? ""
                           : source && source->main && source->cells.empty()
                               ? fmt::format(" at line {}", place.line)
                               : " at " + run.place(place.file, place.line);
    const std::string within = part.empty()         ? ""
                               : part == "gradient" ? "in its gradient, "
                                                    : fmt::format("in {}, ", part);
    if (cause == CompileCause::Unknown)
        return fmt::format("{}XLA compiled {} for an unknown cause{}", within,
                           support::countOf(std::ssize(compilations), "more time"), at);
    return fmt::format("{}{} took {}{}", within, subject(),
                       support::countOf(values, cause == CompileCause::Shape ? "shape" : "value"), at);
}

std::vector<RecompileGroup> groupRecompilations(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    std::vector<RecompileGroup> groups;
    std::map<std::tuple<CompileCause, std::string, std::string, std::string, int>, size_t> positions;
    for (const Id id : function.compilations) {
        const CompilationDiagnosis& row = diagnosis.compilation(id);
        if (!row.nearest)
            continue;
        const std::string part = partOf(run.compilation(id));
        const std::string argument = row.changes.empty() ? "" : row.changes.front().argument;
        const session::Site& site = run.site(row.site);
        const auto [position, added] =
            positions.try_emplace({row.cause, part, argument, site.file, site.line}, groups.size());
        if (added)
            groups.push_back(
                {function.id, row.cause, part, std::vector(row.changes.empty() ? 0 : 1, argument), row.site});
        groups[position->second].compilations.push_back(id);
        groups[position->second].compileNs += run.compilation(id).durationNs();
    }
    for (RecompileGroup& group : groups) {
        const auto blamesTheSame = [&](const RecompileGroup& other) {
            return other.cause == group.cause && other.part == group.part && other.arguments[0] == group.arguments[0];
        };
        if (group.cause != CompileCause::Unknown)
            gatherInputs(diagnosis, function, std::ranges::count_if(groups, blamesTheSame) == 1, group);
    }
    std::ranges::stable_sort(groups, {}, [](const RecompileGroup& group) {
        return std::tuple(group.part == "gradient", -std::ssize(group.compilations), !group.part.empty());
    });
    return groups;
}

std::vector<std::string> changingInputs(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    std::vector<std::string> names;
    std::map<std::string, int64_t> counts;
    for (const Id id : function.compilations) {
        // A gradient's inputs have no names of the user's, and only follow those of its function.
        if (diagnosis.run->compilation(id).kind == "gradient")
            continue;
        for (const CompileChange& change : diagnosis.compilation(id).changes) {
            if (counts[change.argument]++ == 0)
                names.push_back(change.argument);
        }
    }
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return counts[name]; });
    return names;
}

std::vector<std::vector<Id>> programsOf(const session::Run& run, const FunctionDiagnosis& function) {
    std::vector<std::vector<Id>> programs;
    std::map<std::pair<Id, Id>, size_t> positions;
    for (const Id id : function.compilations) {
        const session::Compilation& compilation = run.compilation(id);
        const auto [position, added] =
            positions.try_emplace({compilation.process, compilation.program}, programs.size());
        (added ? programs.emplace_back() : programs[position->second]).push_back(id);
    }
    return programs;
}

} // namespace tfscope::analysis
