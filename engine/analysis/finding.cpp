#include "analysis/finding.h"

#include <array>

namespace tfscope::analysis {
namespace {

struct Spelling {
    std::string_view name;
    std::string_view title;
};

constexpr std::array<Spelling, 9> kindSpellings{{
    {"error", "Tracing error"},
    {"stale_capture", "Stale capture"},
    {"trace_time_effect", "Trace-time effect"},
    {"retracing", "Retracing"},
    {"unrolled_loop", "Unrolled loop"},
    {"large_constant", "Large constant"},
    {"call_overhead", "Call overhead"},
    {"input_bound", "Input bound"},
    {"eager_hot_loop", "Eager hot loop"},
}};

constexpr std::array<Spelling, 4> severitySpellings{{
    {"error", "error"},
    {"wrong_result", "wrong result"},
    {"slow", "slow"},
    {"note", "note"},
}};

} // namespace

std::string_view nameOf(FindingKind kind) {
    return kindSpellings.at(static_cast<size_t>(kind)).name;
}

std::string_view titleOf(FindingKind kind) {
    return kindSpellings.at(static_cast<size_t>(kind)).title;
}

std::string_view nameOf(Severity severity) {
    return severitySpellings.at(static_cast<size_t>(severity)).name;
}

std::string_view titleOf(Severity severity) {
    return severitySpellings.at(static_cast<size_t>(severity)).title;
}

std::optional<FindingKind> findingKindNamed(std::string_view name) {
    for (size_t index = 0; index < kindSpellings.size(); ++index) {
        if (kindSpellings[index].name == name)
            return static_cast<FindingKind>(index);
    }
    return std::nullopt;
}

std::string findingKindNames() {
    std::string names;
    for (const Spelling& spelling : kindSpellings)
        names.append(names.empty() ? "" : ", ").append(spelling.name);
    return names;
}

} // namespace tfscope::analysis
