#include "analysis/finding.h"

#include <array>

namespace tfscope::analysis {
namespace {

struct Spelling {
    std::string_view name;
    std::string_view title;
};

constexpr std::array<Spelling, 4> severitySpellings{{
    {"error", "error"},
    {"wrong_result", "wrong result"},
    {"slow", "slow"},
    {"note", "note"},
}};

} // namespace

std::string_view nameOf(Severity severity) {
    return severitySpellings.at(static_cast<size_t>(severity)).name;
}

std::string_view titleOf(Severity severity) {
    return severitySpellings.at(static_cast<size_t>(severity)).title;
}

} // namespace tfscope::analysis
