#include "analysis/steps/step_times.h"

#include "analysis/steps/step_split.h"
#include "analysis/timing/verdict.h"
#include "session/facts.h"

#include <algorithm>
#include <numeric>

namespace tfscope::analysis {
namespace {

constexpr size_t slowestListed = 5;
constexpr size_t stretchesPlotted = 300;
constexpr size_t functionsSplit = 20;

FunctionSteps summarizeSteps(session::Id function, const FunctionTimes& times) {
    FunctionSteps steps{.function = function, .calls = times.times.calls, .firstNs = times.calls.front().ns};
    std::vector<double> samples = times.times.samples;
    std::ranges::copy_if(times.calls, std::back_inserter(steps.slowest),
                         [](const CallTime& call) { return !call.warmUp; });
    steps.withOpTiming = std::ssize(samples) < minimumSamples && steps.slowest.size() > samples.size();
    if (steps.withOpTiming) {
        samples.clear();
        std::ranges::transform(steps.slowest, std::back_inserter(samples), &CallTime::ns);
    } else {
        std::erase_if(steps.slowest, [](const CallTime& call) { return call.opsTimed; });
    }
    steps.steady = summarize(samples);
    steps.totalNs = steps.steady.mean * static_cast<double>(steps.calls);
    std::ranges::sort(samples);
    steps.p99Ns = quantile(samples, 0.99);
    std::ranges::stable_sort(steps.slowest, std::greater(), &CallTime::ns);
    steps.slowest.resize(std::min(steps.slowest.size(), slowestListed));
    return steps;
}

void addStretches(FunctionSteps& steps, std::vector<CallTime> calls) {
    std::erase_if(calls, [&](const CallTime& call) { return call.opsTimed && !call.warmUp && !steps.withOpTiming; });
    const size_t count = std::min(calls.size(), stretchesPlotted);
    for (size_t index = 0; index < count; ++index) {
        const size_t start = calls.size() * index / count;
        const std::span stretch = std::span(calls).subspan(start, calls.size() * (index + 1) / count - start);
        std::ranges::sort(stretch, {}, &CallTime::ns);
        steps.stretches.emplace_back(stretch[(stretch.size() - 1) / 2], stretch.back());
    }
}

class FirstCallSplitter {
public:
    FirstCallSplitter(const session::Session& session, const session::Run& run) {
        for (const facts::TraceTimes& fact : session::factsOf<facts::TraceTimes>(session, run.id)) {
            Parts& parts = m_byCall[run.trace(fact.trace).call];
            parts.known = true;
            parts.autographNs += static_cast<double>(fact.autographNs);
            parts.gradientsNs += static_cast<double>(fact.gradientsNs);
        }
        for (const auto& [id, trace] : run.traces) {
            if (trace.finished && !trace.parent)
                m_byCall[trace.call].tracingNs += static_cast<double>(trace.durationNs());
        }
        session.forEachPhase(run.id, [&](const session::Phase& phase) {
            const auto ns = static_cast<double>(phase.endNs - phase.startNs);
            if (phase.kind == protocol::PhaseKind::Optimize)
                m_byCall[phase.call].optimizingNs += ns;
            else if (phase.kind == protocol::PhaseKind::Compile)
                m_byCall[phase.call].compilingNs += ns;
            return true;
        });
    }

    std::vector<StepShare> split(const CallTime& first) {
        const Parts& parts = m_byCall[first.id];
        std::vector<StepShare> shares;
        double leftNs = first.ns;
        const auto add = [&](const char* name, const char* title, Activity activity, double ns) {
            if (ns = std::min(ns, leftNs); ns > 0) {
                shares.push_back({name, title, activity, ns});
                leftNs -= ns;
            }
        };
        add("autograph", "AutoGraph", Activity::Dispatch, parts.autographNs);
        add(parts.known ? "python" : "tracing", parts.known ? "Your Python and its calls" : "Tracing",
            Activity::Tracing, parts.tracingNs - parts.autographNs - parts.gradientsNs);
        add("gradients", "Building gradients", Activity::EagerOps, parts.gradientsNs);
        add("optimizing", "Optimising", Activity::Compiling, parts.optimizingNs);
        add("compiling", "Compiling", Activity::Compiling, parts.compilingNs);
        add("running", "The first run", Activity::Graph, leftNs);
        return shares;
    }

private:
    struct Parts {
        bool known = false;
        double tracingNs = 0;
        double autographNs = 0;
        double gradientsNs = 0;
        double optimizingNs = 0;
        double compilingNs = 0;
    };

    std::map<session::Id, Parts> m_byCall;
};

} // namespace

double FunctionSteps::periodNs() const {
    return std::accumulate(split.begin(), split.end(), 0.0,
                           [](double sum, const StepShare& share) { return sum + share.ns; });
}

std::vector<FunctionSteps> studySteps(const session::Session& session, const session::Run& run,
                                      const Breakdown& breakdown) {
    std::vector<FunctionSteps> functions;
    FirstCallSplitter firstCalls(session, run);
    for (auto& [id, times] : gatherCallTimes(session, run)) {
        if (times.calls.empty())
            continue;
        FunctionSteps& steps = functions.emplace_back(summarizeSteps(id, times));
        steps.firstSplit = firstCalls.split(times.calls.front());
        addStretches(steps, std::move(times.calls));
    }
    std::ranges::stable_sort(functions, std::greater(), &FunctionSteps::totalNs);
    const StepSplitter splitter(session, run, breakdown);
    for (FunctionSteps& steps : std::span(functions).first(std::min(functions.size(), functionsSplit)))
        steps.split = splitter.split(steps.function);
    return functions;
}

} // namespace tfscope::analysis
