// What comparison.h declares besides the comparing itself.

#include "analysis/timing/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tfscope::analysis {

std::string_view modeName(Mode mode) {
    return std::array{"graph", "xla", "eager"}.at(static_cast<size_t>(mode));
}

std::string_view modeTitle(Mode mode) {
    return std::array{"Graph", "XLA", "Eager"}.at(static_cast<size_t>(mode));
}

std::string_view mannerOf(Mode mode) {
    return std::array{"as a graph", "under XLA", "eagerly"}.at(static_cast<size_t>(mode));
}

std::string runTitle(Mode mode) {
    return fmt::format("{} run", mode == Mode::Xla ? modeTitle(mode) : modeName(mode));
}

std::string describeRuns(const std::vector<Mode>& modes) {
    std::string order;
    for (const Mode mode : modes) {
        order += order.empty() ? "" : mode == modes.back() ? " and then " : ", ";
        order += mode == Mode::Graph ? "with graphs" : mannerOf(mode);
    }
    return fmt::format("{0}, {1}, so it writes its files {0}", modes.size() == 2 ? "twice" : "three times", order);
}

std::string_view verdictName(Verdict verdict) {
    return std::array{"graph", "eager", "tie", "xla", "recompiling"}.at(static_cast<size_t>(verdict));
}

Verdict verdictFor(Mode winner) {
    return std::array{Verdict::Graph, Verdict::Xla, Verdict::Eager}.at(static_cast<size_t>(winner));
}

bool FunctionComparison::ranIn(Mode mode) const {
    return std::ranges::count(modes, mode) > 0;
}

const Contest& FunctionComparison::leading() const {
    if (xla && !xla->refusal)
        return *xla;
    return *this;
}

std::string Comparison::title() const {
    if (!xlaRun)
        return "Eager against graph";
    return !eagerRun ? "Graph against XLA" : graphRun ? "Eager, graph and XLA" : "Eager against XLA";
}

const FunctionComparison* Comparison::find(session::Id function) const {
    const auto found = std::ranges::find(functions, function, &FunctionComparison::function);
    return found == functions.end() ? nullptr : &*found;
}

bool failedAlone(const session::Run& run, const session::Run& other) {
    return run.error && !(other.error && other.error->type == run.error->type && other.error->line == run.error->line);
}

} // namespace tfscope::analysis
