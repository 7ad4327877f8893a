#include "analysis/fixes/advice.h"

#include "analysis/fixes/fix.h"
#include "analysis/fixes/what_if.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

std::string obstacleSentences(const Refusal& refusal) {
    return fmt::format("But as the code stands, {}.{}{}", refusal.reason, refusal.cure.empty() ? "" : " ",
                       refusal.cure);
}

} // namespace

std::string retracingAdvice(const session::Session& session, const Diagnosis& diagnosis, Id function, Cause cause,
                            const std::string& argument, const std::string& usual) {
    const FixOffer offer = retracingFixes(session, diagnosis, *diagnosis.function(function));
    const bool isShape = cause == Cause::Shape;
    const std::string_view otherCure = nameOf(isShape ? Remedy::PassAsTensor : Remedy::ReduceRetracing);
    const auto isApt = [&](const auto& each) { return each.remedy != otherCure; };
    if (const auto fix = std::ranges::find_if(offer.fixes, isApt); fix != offer.fixes.end()) {
        const bool reducesToo = isShape && fix->remedy != nameOf(Remedy::ReduceRetracing) &&
                                std::ranges::count(offer.fixes, nameOf(Remedy::ReduceRetracing), &Fix::remedy) > 0;
        return fix->advice + (reducesToo ? " Or add `reduce_retracing=True`." : "");
    }
    const auto refusal = std::ranges::find_if(offer.refusals, isApt);
    if (refusal == offer.refusals.end())
        return usual;
    if (!refusal->advice.empty())
        return refusal->advice;
    if (isShape) {
        return fmt::format(
            "Pad `{}` to a few fixed shapes. Or leave its shape open, with `reduce_retracing=True` or an "
            "`input_signature`. {}",
            argument, obstacleSentences(*refusal));
    }
    return fmt::format("One graph would serve every value if `{}` were a tensor. {}", argument,
                       obstacleSentences(*refusal));
}

std::string withObstacle(const session::Session& session, const Diagnosis& diagnosis, const Finding& finding) {
    const FixOffer offer = fixesOfFinding(session, diagnosis, finding);
    return offer.refusals.empty() ? finding.fix : finding.fix + ' ' + obstacleSentences(offer.refusals.front());
}

} // namespace tfscope::analysis
