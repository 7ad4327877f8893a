#include "report/document/compilation_tables.h"

#include "analysis/xla/padding.h"
#include "analysis/xla/recompile_groups.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

Table compilationTable(const analysis::Diagnosis& diagnosis, const analysis::FunctionDiagnosis& function) {
    constexpr size_t rowsShown = 10;
    constexpr size_t inputsShown = 3;
    constexpr double widest = 40 * Chart::characterWidth;
    const session::Run& run = *diagnosis.run;
    std::vector<std::string> inputs = changingInputs(diagnosis, function);
    inputs.resize(std::min(inputs.size(), inputsShown));
    Table table{{{"#", "Trace", "Why XLA compiled"}}, "rrl" + std::string(inputs.size(), 'c') + "rr"};
    for (const std::string& name : inputs)
        table.rows[0].push_back(elided(name, widest));
    table.rows[0].insert(table.rows[0].end(), {"Calls", "Compiling"});

    const size_t count = function.compilations.size();
    for (size_t index = 0; index < count; ++index) {
        if (count > rowsShown + 1 && index == rowsShown - 2) {
            table.rows.push_back({"…", "", support::formatCount(static_cast<int64_t>(count - rowsShown)) + " more"});
            table.rows.back().resize(table.columns.size());
            index = count - 2;
        }
        const session::Compilation& compilation = run.compilation(function.compilations[index]);
        const analysis::CompilationDiagnosis& why = diagnosis.compilation(compilation.id);
        const std::string part = analysis::partOf(compilation);
        std::vector<std::string> row{std::to_string(why.number),
                                     std::to_string(diagnosis.trace(compilation.trace).number),
                                     std::string(titleOf(why.cause)) + (part.empty() ? "" : " (" + part + ")")};
        const auto& keyed = run.key(compilation.key).parameters;
        for (const std::string& name : inputs) {
            if (std::ranges::count(why.changes, name, &analysis::CompileChange::argument))
                table.marked.emplace_back(table.rows.size(), row.size());
            const auto input = std::ranges::find(keyed, name, &session::KeyParameter::name);
            row.push_back(input == keyed.end() ? "" : elided(analysis::describeInput(input->type), widest));
        }
        row.insert(row.end(), {support::formatCount(compilation.runs),
                               support::formatDuration(static_cast<double>(compilation.durationNs()))});
        table.rows.push_back(std::move(row));
    }
    return table;
}

} // namespace

void addCompilations(Section& section, const analysis::Diagnosis& diagnosis,
                     const analysis::FunctionDiagnosis& function) {
    if (function.compilations.empty())
        return;
    section.blocks.emplace_back(compilationTable(diagnosis, function));
    Table padding{{{"Predicted, if padded to", "Compilations", "Padding"}}, "lrr"};
    for (const analysis::PaddingPrediction& prediction : studyPadding(diagnosis, function).predictions)
        padding.rows.push_back({prediction.target(), support::formatCount(prediction.compilations),
                                support::formatShare(prediction.waste)});
    if (padding.rows.size() > 1)
        section.blocks.emplace_back(std::move(padding));
}

} // namespace tfscope::report
