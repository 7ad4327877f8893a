#include "analysis/steps/input.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

bool isReadAt(const session::Run& run, const facts::Pipeline& pipeline, const BreakdownEntry& wait) {
    const auto isThere = [&](session::Id id) {
        return run.site(id).line == wait.line && run.site(id).file == wait.file;
    };
    return wait.inCall ? pipeline.readers.empty() && isThere(pipeline.site)
                       : std::ranges::any_of(pipeline.readers, isThere);
}

/// Those that the wait was for. A graph reads its iterator unseen, so a pipeline that Python never read is its own.
std::vector<size_t> pipelinesBehind(const session::Run& run, const std::vector<facts::Pipeline>& pipelines,
                                    const BreakdownEntry& wait, size_t rank) {
    std::vector<size_t> there;
    std::vector<size_t> unread;
    for (size_t index = 0; index < pipelines.size(); ++index) {
        if (isReadAt(run, pipelines[index], wait))
            there.push_back(index);
        if (pipelines[index].readers.empty())
            unread.push_back(index);
    }
    if (!wait.inCall)
        return there;
    // Keras makes its training iterator before that for validation, as it does their functions.
    if (rank < there.size())
        return {there[rank]};
    return unread.size() == 1 ? unread : std::vector<size_t>();
}

/// Keras makes nine stages of a pair of arrays, and the user can change none of them.
facts::Pipeline withLibraryStagesJoined(facts::Pipeline pipeline) {
    const auto isInner = [](const facts::PipelineStage& stage) { return stage.library && !stage.functionSite; };
    std::vector<facts::PipelineStage> joined;
    for (facts::PipelineStage& stage : pipeline.stages) {
        if (!joined.empty() && isInner(stage) && isInner(joined.back()) && stage.site == joined.back().site) {
            stage.selfNs += joined.back().selfNs;
            stage.name = "a library's own stages";
            stage.fused = false;
            joined.pop_back();
        }
        joined.push_back(std::move(stage));
    }
    pipeline.stages = std::move(joined);
    return pipeline;
}

} // namespace

const facts::PipelineStage* InputLoop::bottleneck() const {
    if (!pipeline || pipeline->stages.empty())
        return nullptr;
    const auto slowest = std::ranges::max_element(pipeline->stages, {}, [](const facts::PipelineStage& stage) {
        // Python runs on one thread at a time, however many are given to it.
        return stage.selfNs / (stage.python.empty() ? std::max<int64_t>(1, stage.parallelism) : 1);
    });
    return slowest->selfNs > 0 ? &*slowest : nullptr;
}

std::string titleOf(const facts::PipelineStage& stage) {
    if (stage.function.empty() || (stage.library && !stage.functionSite))
        return stage.name;
    if (stage.function == "lambda" && stage.pythonSite)
        return fmt::format("{}({})", stage.name, stage.python);
    return stage.library && !stage.loader.empty() ? stage.function : fmt::format("{}({})", stage.name, stage.function);
}

std::vector<InputLoop> findInputLoops(const session::Session& session, const session::Run& run,
                                      const Breakdown& breakdown) {
    const std::vector<facts::Pipeline> pipelines = session::factsOf<facts::Pipeline>(session, run.id);
    std::vector<std::optional<InputLoop>> ofPipelines(pipelines.size());
    std::vector<InputLoop> loops;
    for (const BreakdownEntry& wait : breakdown.entries) {
        if (wait.activity != Activity::InputWait)
            continue;
        const InputLoop loop{wait.file, wait.line, wait.function, wait.owner, wait.ns, wait.count, wait.sampled};
        const std::vector<size_t> behind = pipelinesBehind(
            run, pipelines, wait,
            run.function(wait.owner).kerasStep == "test" &&
                std::ranges::count_if(pipelines, [&](const auto& each) { return isReadAt(run, each, wait); }) > 1);
        if (behind.empty())
            loops.push_back(loop);
        double allNs = 0;
        for (const size_t index : behind)
            allNs += static_cast<double>(pipelines[index].waitNs + 1);
        for (const size_t index : behind) {
            const double share = static_cast<double>(pipelines[index].waitNs + 1) / allNs;
            if (!ofPipelines[index]) {
                ofPipelines[index] = loop;
                ofPipelines[index]->waitNs = 0;
                ofPipelines[index]->waits = 0;
            }
            ofPipelines[index]->waitNs += share * loop.waitNs;
            ofPipelines[index]->waits += wait.inCall ? loop.waits : 0;
        }
    }
    for (size_t index = 0; index < pipelines.size(); ++index) {
        const session::Site& site = run.site(pipelines[index].site);
        InputLoop& loop =
            loops.emplace_back(ofPipelines[index].value_or(InputLoop{site.file, site.line, site.function}));
        loop.waits += pipelines[index].waits;
        loop.pipeline = withLibraryStagesJoined(pipelines[index]);
    }
    std::ranges::stable_sort(loops, std::greater(), &InputLoop::waitNs);
    return loops;
}

} // namespace tfscope::analysis
