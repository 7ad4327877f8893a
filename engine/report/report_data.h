#pragma once

#include "analysis/diagnosis.h"
#include "analysis/memory/study.h"
#include "analysis/steps/study.h"
#include "analysis/timing/breakdown.h"
#include "analysis/timing/comparison.h"

namespace tfscope::report {

/// All that the reports say about a session, which has to outlive it.
struct ReportData {
    const session::Session& session;
    analysis::Diagnosis diagnosis;
    analysis::Breakdown breakdown;
    std::optional<analysis::Comparison> comparison;
    /// Without it, the script's code and values are gone from everything here. Names, shapes and lines stay.
    bool withSource = true;
    analysis::StepStudy steps;
    analysis::MemoryStudy memory;

    const session::Run& run() const { return *diagnosis.run; }
};

ReportData gatherReport(const session::Session& session, session::Id run = 1, bool withSource = true);
/// For a run that has been diagnosed already.
ReportData gatherReport(const session::Session& session, analysis::Diagnosis diagnosis);

} // namespace tfscope::report
