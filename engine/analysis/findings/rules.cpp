#include "analysis/findings/rules.h"

namespace tfscope::analysis {

double RuleInput::steadyWorkNs() const {
    return breakdown.wallNs - breakdown.exitNs - breakdown.total(Activity::Import) -
           breakdown.total(Activity::Tracing) - breakdown.total(Activity::Compiling) - breakdown.total(Activity::Own);
}

Finding findingAt(const Diagnosis& diagnosis, const FindingKind& kind, Severity severity, Id trace, Id site) {
    const session::Site& place = diagnosis.run->site(site);
    return {.kind = &kind,
            .severity = severity,
            .function = diagnosis.trace(trace).function,
            .trace = trace,
            .file = place.file,
            .line = place.line};
}

std::string tracedName(const Diagnosis& diagnosis, Id trace, Id site) {
    const session::Function& function = diagnosis.run->function(diagnosis.trace(trace).function);
    return function.library && site ? diagnosis.run->site(site).function : function.name;
}

bool costsLittle(const Diagnosis& diagnosis, int64_t costNs) {
    return costNs * 10 < diagnosis.workNs;
}

bool isLostInLongRun(const Diagnosis& diagnosis, int64_t costNs) {
    constexpr int64_t longRunNs = 10'000'000'000;
    return diagnosis.workNs > longRunNs && costNs * 50 < diagnosis.workNs;
}

} // namespace tfscope::analysis
