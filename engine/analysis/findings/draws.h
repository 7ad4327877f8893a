#pragma once

// The random ops of a run's graphs, and which of the graphs train.

#include "analysis/findings/rules.h"

#include <set>

namespace tfscope::analysis {

struct Draw {
    enum class Source {
        Unseeded,     ///< Other numbers in every run of the script.
        Seeded,       ///< A stream that starts again whenever its kernel is made.
        State,        ///< A generator, or a seed in a variable.
        ConstantSeed, ///< The same numbers every time.
        SeedArgument, ///< Decided by a pair of integers that the function is given.
        Data,         ///< Decided by other arguments.
    };

    Source source = Source::Unseeded;
    Id trace = 0;
    Id site = 0;
    std::string node;
    std::pair<int64_t, int64_t> seeds; ///< Of a seeded op.
    bool inLoop = false;
    bool isWeights = false; ///< It is the right-hand matrix of a product, as a fixed projection is.
};

struct TraceDraws {
    std::vector<Draw> draws;
    bool writesVariables = false; ///< Other than a metric's.
    bool hasInputs = false;
};

/// Reads each graph once, when it is first asked for.
class RunDraws {
public:
    explicit RunDraws(const RuleInput& input);

    const TraceDraws& of(Id trace);
    /// In a run that takes gradients, a trace must take some too.
    bool trains(Id trace);
    bool takesGradients() const { return !m_differentiating.empty(); }

private:
    const RuleInput& m_input;
    std::set<Id> m_differentiating; ///< 0 stands for eager code.
    std::map<Id, TraceDraws> m_read;
};

} // namespace tfscope::analysis
