#pragma once

// What to say of each rule of tracing that a backend can report as broken.

#include <string_view>

namespace tfscope::analysis {

/// Which statement broke the rule.
enum class Culprit { Raiser, Method, Constructor, TensorStore, Return, ArgumentChange, Unconvertible };

struct TracingRule {
    std::string_view name; ///< As the backends spell it.
    Culprit culprit;
    std::string_view message; ///< {0} is the function, and {1} the op, the obstacle or a tensor's holder. So in `fix`.
    std::string_view fix;
};

/// Null for no name, or for one from a later release.
const TracingRule* ruleNamed(std::string_view name);

/// A sort of statement that makes AutoGraph give up on a function.
struct Obstacle {
    std::string_view name;
    std::string_view because; ///< Ends a sentence.
    std::string_view fix;
};

/// For an unknown sort, one that gives no reason.
Obstacle obstacleNamed(std::string_view name);

} // namespace tfscope::analysis
