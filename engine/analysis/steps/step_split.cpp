#include "analysis/steps/step_split.h"

#include "analysis/outline.h"
#include "analysis/workers/collectives.h"

#include <algorithm>
#include <set>

namespace tfscope::analysis {

using protocol::PhaseKind;
using session::Id;

struct StepSplitter::Sums {
    int64_t steps = 0;
    Id site = 0; ///< Of the latest call.
    double waitNs = 0;
    double graphNs = 0;
    double collectiveNs = 0;
    double dispatchNs = 0;
    double othersNs = 0;
    double pythonNs = 0;
    bool waitIsSampled = false;
    std::map<Id, double> callbacksNs; ///< By site.
};

StepSplitter::StepSplitter(const session::Session& session, const session::Run& run, const Breakdown& breakdown)
    : m_run(run), m_breakdown(breakdown) {
    std::map<Id, int64_t> waitsInCalls;
    std::map<Id, double> collectivesInCalls;
    session.forEachPhase(run.id, [&](const session::Phase& phase) {
        if (phase.kind == PhaseKind::InputWait && phase.call)
            waitsInCalls[phase.call] += phase.endNs - phase.startNs;
        else if (phase.kind == PhaseKind::InputWait || phase.kind == PhaseKind::Callback ||
                 phase.kind == PhaseKind::DeviceWait)
            m_tracks[phase.track].push_back({phase.startNs, phase.endNs, phase.site, phase.kind});
        return true;
    });
    for (const WorkerSteps& worker : stepsOfWorkers(session, run)) {
        for (size_t step = 0; step < worker.calls.size(); ++step)
            collectivesInCalls[worker.calls[step].id] = worker.waitsNs[step];
    }
    std::set<Id> bodiesRun;
    session.forEachCall(run.id, [&](const session::Call& call) {
        if (call.flags & protocol::CallNested)
            return true;
        constexpr uint32_t unlike =
            protocol::CallMiss | protocol::CallCompiled | protocol::CallFailed | protocol::CallReplay;
        const bool isFirst = bodiesRun.insert(call.trace ? call.trace : -call.object).second;
        const auto waited = waitsInCalls.find(call.id);
        m_tracks[call.track].push_back(
            {call.startNs, call.endNs, call.site, std::nullopt, run.object(call.object).function, call.executeNs,
             waited == waitsInCalls.end() ? 0 : waited->second, isFirst || call.flags & unlike || call.count > 1,
             (call.flags & protocol::CallOpsTimed) != 0,
             collectivesInCalls.contains(call.id) ? collectivesInCalls[call.id] : 0});
        return true;
    });
    for (auto& [track, spans] : m_tracks) {
        std::ranges::stable_sort(spans, {}, &Span::startNs);
        std::vector<Span> outermost;
        for (const Span& span : spans) {
            if (outermost.empty() || span.endNs > outermost.back().endNs)
                outermost.push_back(span);
            else if (span.phase == PhaseKind::DeviceWait && outermost.back().phase)
                outermost.back().waitNs += span.endNs - span.startNs;
        }
        spans = std::move(outermost);
    }
}

void StepSplitter::addStep(std::span<const Span> spans, int64_t fromNs, Sums& sums) const {
    const Span& call = spans.back();
    int64_t leftNs = call.endNs - fromNs;
    for (const Span& span : spans) {
        const auto ns = static_cast<double>(span.endNs - span.startNs);
        leftNs -= span.endNs - span.startNs;
        if (span.phase) {
            const double deviceNs = span.phase == PhaseKind::DeviceWait ? ns : static_cast<double>(span.waitNs);
            (span.phase == PhaseKind::Callback ? sums.callbacksNs[span.site] : sums.waitNs) += ns - deviceNs;
            sums.graphNs += deviceNs;
        } else if (&span != &call) {
            sums.othersNs += ns;
        }
    }
    sums.waitNs += static_cast<double>(call.waitNs);
    sums.graphNs += static_cast<double>(call.endNs - call.executeNs - call.waitNs) - call.collectiveNs;
    sums.collectiveNs += call.collectiveNs;
    sums.dispatchNs += static_cast<double>(call.executeNs - call.startNs);
    sums.pythonNs += static_cast<double>(std::max<int64_t>(0, leftNs));
    sums.site = call.site;
    ++sums.steps;
}

/// A wait inside a graph, or in a Python generator, has no span. The breakdown knows its share from samples.
void StepSplitter::addSampledWaits(Id function, Sums& sums) const {
    const session::Site& site = m_run.site(sums.site);
    Outlines outlines(m_run);
    double insideNs = 0;
    double graphNs = 0;
    double generatingNs = 0;
    double calls = 0;
    for (const BreakdownEntry& entry : m_breakdown.entries) {
        if (entry.owner == function && entry.activity == Activity::Graph) {
            graphNs += entry.ns;
            calls += static_cast<double>(entry.count);
        } else if (entry.activity == Activity::InputWait && entry.owner == function) {
            insideNs += entry.ns;
        } else if (entry.activity == Activity::InputWait && !entry.inCall && entry.sampled && entry.file == site.file &&
                   std::ranges::count(outlines.of(site.file).loopsAround(site.line), entry.line,
                                      &Outline::Loop::line)) {
            generatingNs += entry.ns;
        }
    }
    const double fromGraphNs = insideNs > 0 && sums.waitNs == 0 ? sums.graphNs * insideNs / (insideNs + graphNs) : 0;
    const double fromPythonNs =
        std::min(sums.pythonNs, generatingNs * static_cast<double>(sums.steps) / std::max(calls, 1.0));
    sums.graphNs -= fromGraphNs;
    sums.pythonNs -= fromPythonNs;
    sums.waitNs += fromGraphNs + fromPythonNs;
    sums.waitIsSampled = fromGraphNs + fromPythonNs > 0;
}

std::vector<StepShare> StepSplitter::split(Id function) const {
    // Starting and stopping the profiler is our own work, so the steps around that count only for want of others.
    Sums undisturbed;
    Sums all;
    for (const auto& [track, spans] : m_tracks) {
        std::optional<size_t> previous;
        bool disturbed = false;
        for (size_t index = 0; index < spans.size(); ++index) {
            const Span& span = spans[index];
            disturbed |= span.opsTimed;
            if (span.warmUp)
                previous.reset();
            if (span.warmUp || span.function != function)
                continue;
            if (previous && spans[*previous].site == span.site) {
                const auto step = std::span(spans).subspan(*previous + 1, index - *previous);
                addStep(step, spans[*previous].endNs, all);
                if (!disturbed)
                    addStep(step, spans[*previous].endNs, undisturbed);
            }
            previous = index;
            disturbed = span.opsTimed;
        }
    }
    constexpr int64_t enoughSteps = 3;
    Sums& sums = undisturbed.steps >= enoughSteps ? undisturbed : all;
    if (!sums.steps)
        return {};
    addSampledWaits(function, sums);

    const bool eager = m_run.mode == "eager";
    std::vector<StepShare> shares{
        {"input_wait", "Waiting for input", Activity::InputWait, sums.waitNs, sums.waitIsSampled},
        {"graph", eager ? "Its body, eagerly" : "Graph", eager ? Activity::EagerOps : Activity::Graph, sums.graphNs},
        {"collective_wait", "Waiting for other workers", Activity::Collective, sums.collectiveNs, true},
        {"dispatch", "Dispatch", Activity::Dispatch, sums.dispatchNs},
        {"other_functions", "Other tf.functions", Activity::Compiling, sums.othersNs},
        {"python", "Other Python", Activity::Python, sums.pythonNs}};
    for (const auto& [site, ns] : sums.callbacksNs)
        shares.push_back({"callback", "Callback " + m_run.site(site).function, Activity::Tracing, ns, false, site});
    std::erase_if(shares, [](const StepShare& share) { return share.ns <= 0; });
    for (StepShare& share : shares)
        share.ns /= static_cast<double>(sums.steps);
    std::ranges::stable_sort(shares, std::greater(), &StepShare::ns);
    return shares;
}

} // namespace tfscope::analysis
