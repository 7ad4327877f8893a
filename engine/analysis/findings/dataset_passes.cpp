#include "analysis/findings/dataset_passes.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

int64_t startOfPass(const facts::DatasetPass& pass) {
    return pass.timeNs - pass.spanNs;
}

std::string pipelineIdentity(const facts::DatasetPass& pass) {
    std::string identity = std::to_string(pass.process);
    for (size_t index = 0; index < pass.stages.size(); ++index) {
        const facts::WrittenStage& stage = pass.stages[index];
        const bool isSource = stagesBefore(pass.stages, index).empty();
        identity += fmt::format(" {}@{}:{}", stage.name, stage.site,
                                isSource && stage.data.empty() ? std::to_string(stage.object) : stage.data);
    }
    return identity;
}

/// By trace: the start of its first call in the range, and how many it had.
std::map<Id, std::pair<int64_t, int64_t>> callsBetween(const RuleInput& input, Id process, session::TimeRange range) {
    std::map<Id, std::pair<int64_t, int64_t>> found;
    const auto visit = [&](const session::Call& call) {
        const session::FunctionObject& object = input.run.object(call.object);
        if (call.startNs >= range.startNs && !(call.flags & protocol::CallNested) && call.trace &&
            object.role.empty() && object.process == process) {
            auto& [firstNs, count] = found.try_emplace(call.trace, call.startNs, 0).first->second;
            firstNs = std::min(firstNs, call.startNs);
            count += call.count;
        }
        return true;
    };
    input.session.forEachCall(input.run.id, visit, range);
    return found;
}

std::string kerasStepOf(const session::Run& run, Id trace) {
    return trace ? run.functionOf(run.trace(trace)).kerasStep : std::string();
}

/// `first` is the pipeline's first pass from the same line.
void findConsumer(const RuleInput& input, RunDraws& draws, int64_t endNs, const PassUse& first, PassUse& use) {
    auto calls = callsBetween(input, use.fact.process, {startOfPass(use.fact), endNs});
    // Keras may open the next pass as soon as one ends, and then run its other steps before it reads from it.
    if (const std::string step = kerasStepOf(input.run, first.consumer); !step.empty())
        std::erase_if(calls, [&](const auto& each) { return kerasStepOf(input.run, each.first) != step; });
    use.trains = use.fact.differentiated;
    if (calls.empty())
        return;
    use.consumer = std::ranges::min_element(calls, {}, [](const auto& each) { return each.second.first; })->first;
    // Keras keeps an iterator long after its pass, so only the step that came first can have read it.
    const std::string step = kerasStepOf(input.run, use.consumer);
    for (const auto& [trace, times] : calls) {
        if ((step.empty() || kerasStepOf(input.run, trace) == step) && draws.trains(trace)) {
            use.consumer = use.calls < times.second ? trace : use.consumer;
            use.trains = true;
            use.calls += times.second;
        }
    }
}

} // namespace

std::vector<size_t> stagesAfter(const std::vector<facts::WrittenStage>& stages, size_t stage) {
    std::vector<size_t> after;
    while (stages[stage].reader >= 0 && static_cast<size_t>(stages[stage].reader) < stage)
        after.push_back(stage = stages[stage].reader);
    return after;
}

std::vector<size_t> stagesBefore(const std::vector<facts::WrittenStage>& stages, size_t stage) {
    std::vector<size_t> before;
    for (size_t index = stage + 1; index < stages.size(); ++index) {
        const auto reader = static_cast<size_t>(stages[index].reader);
        if (reader == stage || std::ranges::count(before, reader) > 0)
            before.push_back(index);
    }
    return before;
}

std::vector<std::vector<PassUse>> passesByPipeline(const RuleInput& input, RunDraws& draws) {
    constexpr int64_t mostPassesOfAGraph = 6;
    std::vector<facts::DatasetPass> passes = input.facts<facts::DatasetPass>();
    std::ranges::stable_sort(passes, {}, startOfPass);
    std::map<std::string, std::vector<PassUse>> groups;
    for (const facts::DatasetPass& pass : passes) {
        const auto drawsOrShuffles = [&](const facts::WrittenStage& stage) {
            return !stage.library && (stage.reshuffles || std::ranges::any_of(stage.traces, [&](Id trace) {
                                          return !draws.of(trace).draws.empty();
                                      }));
        };
        if (std::ranges::none_of(pass.stages, drawsOrShuffles))
            continue;
        std::vector<PassUse>& group = groups[pipelineIdentity(pass)];
        if (pass.trace) {
            const int64_t count = std::min(input.diagnosis.trace(pass.trace).calls, mostPassesOfAGraph);
            group.insert(group.end(), count, {pass, pass.trace, draws.trains(pass.trace), 0, draws.takesGradients()});
        } else {
            group.push_back({pass});
        }
    }
    std::vector<std::vector<PassUse>> found;
    found.reserve(groups.size());
    for (auto& [identity, group] : groups) {
        for (size_t index = 0; index < group.size(); ++index) {
            const facts::DatasetPass& pass = group[index].fact;
            if (pass.trace)
                continue;
            const bool isCut = index + 1 < group.size() && !group[index + 1].fact.trace;
            const auto first = std::ranges::find(group, pass.site, [](const PassUse& each) { return each.fact.site; });
            findConsumer(input, draws, isCut ? std::min(pass.timeNs, startOfPass(group[index + 1].fact)) : pass.timeNs,
                         *first, group[index]);
            if (index == 0 || group[index].trains)
                continue;
            const auto since =
                callsBetween(input, pass.process, {startOfPass(group[index - 1].fact), startOfPass(pass)});
            group[index].followsTraining =
                pass.gradientsBefore > group[index - 1].fact.gradientsBefore ||
                std::ranges::any_of(since, [&](const auto& each) { return draws.trains(each.first); });
        }
        if (!group.empty())
            found.push_back(std::move(group));
    }
    return found;
}

} // namespace tfscope::analysis
