#include "recorder/profile_pipelines.h"

#include "recorder/profile_events.h"

#include <algorithm>
#include <regex>

namespace tfscope::recorder {
namespace {

constexpr std::string_view iteratorPrefix = "Iterator::";

/// One stage of one pass over a pipeline.
struct StageIterator {
    std::string_view path; ///< "Iterator::Root::Prefetch::Map": from the reader to this stage.
    int64_t parent = 0;
    int64_t elements = 0;
    int64_t totalNs = 0;
    int64_t inputsNs = 0;    ///< Of that, what it spent in the stages before it.
    int64_t functionsNs = 0; ///< What its function took on other threads.
    int64_t parallelism = 0;
    /// Above 0 if it reads its input on a thread of its own, so that its own events are waits. It is a vote, since an
    /// input also stands alone when the profile began in the middle of an element.
    int64_t inBackground = 0;
    bool readByPython = false;
};

using StageIterators = std::map<int64_t, StageIterator>;

StageIterators gatherIterators(std::span<const formats::ProfileLine* const> lines) {
    struct Around {
        StageIterator* stage = nullptr;
        bool inEagerOp = false;
    };
    StageIterators stages;
    std::map<int64_t, int64_t> stepNs;
    std::map<int64_t, int64_t> stageOfStep;
    std::map<int64_t, int64_t> votes;
    for (const formats::ProfileLine* line : lines) {
        int64_t producer = 0;
        walkNested<Around>(*line, [&](const formats::ProfileEvent& event, Around& around) {
            const int64_t id = event.number("id").value_or(0);
            const int64_t ns = event.endNs - event.startNs;
            if (event.name == "EagerExecute") {
                around.inEagerOp = event.number("is_func") == 0;
            } else if (event.name == "ExecutorState::Process") {
                stepNs[id] += ns;
            } else if (event.name.starts_with("InstantiatedCapturedFunction::") && !around.stage) {
                stageOfStep[id] = producer;
            } else if (event.name.starts_with(iteratorPrefix) && id) {
                StageIterator& stage = stages[id];
                stage.path = event.name;
                stage.parent = event.number("parent_id").value_or(0);
                stage.elements += 1;
                stage.totalNs += ns;
                stage.readByPython |= around.inEagerOp;
                stage.parallelism = std::clamp<int64_t>(event.number("parallelism").value_or(0), 0, 1 << 20);
                votes[stage.parent] += around.stage ? -1 : 1;
                if (around.stage)
                    around.stage->inputsNs += ns;
                else
                    producer = stage.parent;
                around.stage = &stage;
            }
        });
    }
    // A function of one op is run from a thread pool, where nothing tells its stage unless only one can have it.
    std::map<std::string_view, int64_t> parallelMaps;
    for (auto& [id, stage] : stages) {
        stage.inBackground = votes[id];
        if (stage.inBackground > 0 && stage.path.find("Map", stage.path.rfind(':')) != std::string_view::npos)
            parallelMaps[stage.path] = id;
    }
    const int64_t onlyMap = parallelMaps.size() == 1 ? parallelMaps.begin()->second : 0;
    for (const auto& [step, id] : stageOfStep) {
        if (const auto stage = stages.find(id ? id : onlyMap); stage != stages.end())
            stage->second.functionsNs += stepNs[step];
    }
    return stages;
}

/// Without the numbers that tell the inputs of one `flat_map` or `interleave` apart.
std::string pathOfStage(std::string_view path) {
    std::string plain;
    bool inIndex = false;
    for (const char c : path) {
        inIndex |= c == '[';
        if (!inIndex)
            plain += c;
        inIndex &= c != ']';
    }
    return plain;
}

/// "map" for "...::ParallelMapV2": as near as can be to the method that the user called.
std::string methodOfStage(const std::string& path) {
    static const std::regex variant("^(Parallel|Forever|Finite|Empty|Memory|File(?=Cache))|(V[0-9]|Impl)$");
    static const std::regex wordStart("([a-z])([A-Z])");
    std::string name = std::regex_replace(path.substr(path.rfind(':') + 1, 100), variant, "");
    name = std::regex_replace(name, wordStart, "$1_$2");
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name;
}

struct StageSums {
    int64_t selfNs = 0;
    int64_t elements = 0;
    int64_t parallelism = 0;

    void add(const StageSums& more) {
        selfNs += more.selfNs;
        elements += more.elements;
        parallelism = std::max(parallelism, more.parallelism);
    }
};

struct PipelineSums {
    std::map<std::string, StageSums> stages; ///< By path.
    int64_t waitNs = 0;
    int64_t waits = 0;
    int64_t passes = 0;
};

support::Json pipelineFact(const PipelineSums& sums, session::Id site) {
    support::Json stages = support::Json::array();
    // A stage's path extends those of the stages after it.
    for (auto stage = sums.stages.rbegin(); stage != sums.stages.rend(); ++stage) {
        const std::string& path = stage->first;
        if (path.rfind(':') < iteratorPrefix.size()) // TensorFlow's own root.
            continue;
        stages.push_back({{"name", methodOfStage(path)},
                          {"site", site},
                          {"parallel", path.compare(path.rfind(':') + 1, 8, "Parallel") == 0},
                          {"self_ns", stage->second.selfNs},
                          {"parallelism", stage->second.parallelism},
                          {"readings", 1},
                          {"elements", stage->second.elements}});
    }
    return {{"stages", std::move(stages)},
            {"readers", sums.waits ? std::vector{site} : std::vector<session::Id>()},
            {"wait_ns", sums.waitNs},
            {"waits", sums.waits},
            {"passes", sums.passes}};
}

} // namespace

std::vector<support::Json> findPipelines(std::span<const formats::ProfileLine* const> hostLines, session::Id site) {
    const StageIterators iterators = gatherIterators(hostLines);
    std::map<int64_t, PipelineSums> passes;
    for (const auto& [id, stage] : iterators) {
        auto root = iterators.find(id);
        for (auto next = root; (next = iterators.find(root->second.parent)) != iterators.end() &&
                               next->second.path.size() < root->second.path.size();)
            root = next;
        PipelineSums& pass = passes[root->first];
        const int64_t selfNs =
            stage.inBackground > 0 ? stage.functionsNs : std::max<int64_t>(stage.totalNs - stage.inputsNs, 0);
        pass.stages[pathOfStage(stage.path)].add({selfNs, stage.elements, stage.parallelism});
        if (root->first == id && stage.readByPython)
            std::tie(pass.waitNs, pass.waits) = std::tie(stage.totalNs, stage.elements);
    }
    std::map<std::vector<std::string>, PipelineSums> pipelines;
    for (const auto& [root, pass] : passes) {
        std::vector<std::string> paths;
        paths.reserve(pass.stages.size());
        for (const auto& stage : pass.stages)
            paths.push_back(stage.first);
        PipelineSums& sums = pipelines[paths];
        for (const auto& [path, figures] : pass.stages)
            sums.stages[path].add(figures);
        sums.waitNs += pass.waitNs;
        sums.waits += pass.waits;
        sums.passes += 1;
    }
    std::vector<support::Json> found;
    for (const auto& [paths, sums] : pipelines) {
        if (support::Json fact = pipelineFact(sums, site); !fact["stages"].empty())
            found.push_back(std::move(fact));
    }
    return found;
}

} // namespace tfscope::recorder
