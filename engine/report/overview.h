#pragma once

// The answer that the window and the reports open with. It computes no figure of its own: it chooses among those of
// the other queries, and words them.

#include "report/report_data.h"
#include "report/timing_tables.h"

namespace tfscope::report {

/// The pages of the window. The reports have a section for most.
enum class Page { Findings, Functions, Compare, Steps, Layers, Input, Memory, Ops, Breakdown, Console };

/// Where to look for more, and what to select there.
struct Lead {
    Page page = Page::Findings;
    session::Id function = 0;
    session::Id trace = 0;
    std::string node;
    session::Id layer = 0;
    std::string file;
    int line = 0;
    int finding = -1;
};

struct Overview {
    struct Figure {
        Tile tile;
        Lead lead;
    };

    /// Parts that add up to a whole. Empty if it was not measured.
    struct Split {
        std::string title;
        std::string caption;
        std::vector<analysis::StepShare> shares;
        std::vector<Lead> leads; ///< One for each share.
    };

    struct Problem {
        analysis::Severity severity = analysis::Severity::Slow;
        std::string title;
        std::string place;
        std::string cost; ///< Empty if none was measured.
        std::string message;
        Lead lead;
    };

    enum class Health { Good, Slow, Broken };

    Health health = Health::Good;
    std::string headline;
    std::string label; ///< The backend and device of every figure.
    std::vector<Figure> figures;
    Split step;
    Split dearest;                 ///< The step by layer, or else the run's ops.
    std::vector<Problem> problems; ///< Errors, wrong results, then by cost. Notes are not problems.
    std::string rest;              ///< The findings that are not listed.
    std::string memory;
    std::vector<std::string> notSeen;
    std::string next; ///< What to do now, with code between backticks.
    Lead nextLead;
};

Overview overviewOf(const ReportData& data);

/// "2 problems", "no problems", "no problems in what was seen".
std::string problemTally(const analysis::Diagnosis& diagnosis);
/// The function whose warm calls took longest, or null.
const analysis::FunctionSteps* mainStep(const analysis::StepStudy& study);
/// "training step of sequential", or "call of decay".
std::string stepNoun(const session::Run& run, const analysis::FunctionSteps& step, bool withModel = true);
/// Why a run that has ended has no function to show.
std::string whyNoFunctions(const session::Run& run);

} // namespace tfscope::report
