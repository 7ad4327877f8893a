#include "report/step_json.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

namespace tfscope::report {
namespace {

using StepJson = nlohmann::ordered_json;

double roundedMicroseconds(double ns) {
    return std::round(ns) / 1000;
}

StepJson withPlace(StepJson json, const session::Run& run, const std::string& file, int line) {
    json["file"] = line ? StepJson(run.shortPath(file)) : StepJson();
    json["line"] = line ? StepJson(line) : StepJson();
    return json;
}

StepJson sharesJson(const session::Run& run, const std::vector<analysis::StepShare>& shares) {
    StepJson list = StepJson::array();
    for (const analysis::StepShare& share : shares) {
        list.push_back({{"part", share.name},
                        {"callback", share.site ? StepJson(run.site(share.site).function) : StepJson()},
                        {"time_us", roundedMicroseconds(share.ns)},
                        {"sampled", share.sampled}});
    }
    return list;
}

StepJson functionStepsJson(const session::Run& run, const analysis::FunctionSteps& steps) {
    const auto ifWarm = [&](double ns) { return steps.steady.count ? StepJson(roundedMicroseconds(ns)) : StepJson(); };
    StepJson slowest = StepJson::array();
    for (const analysis::CallTime& call : steps.slowest)
        slowest.push_back({{"number", call.number}, {"call", call.id}, {"time_us", roundedMicroseconds(call.ns)}});
    return {{"first_us", roundedMicroseconds(steps.firstNs)},
            {"median_us", ifWarm(steps.steady.median)},
            {"p99_us", ifWarm(steps.p99Ns)},
            {"samples", steps.steady.count},
            {"slowest", std::move(slowest)},
            {"split", sharesJson(run, steps.split)},
            {"first_split", sharesJson(run, steps.firstSplit)}};
}

StepJson layerJson(const session::Run& run, const analysis::ModelStep& step, const analysis::LayerRow& row) {
    const session::Site& site = run.site(row.layer.site);
    const std::optional<double> rate = row.own.flopsPerSecond();
    return withPlace({{"name", row.layer.name},
                      {"type", row.layer.type},
                      {"parent", row.parent < 0 ? StepJson() : StepJson(step.layers[row.parent].layer.name)},
                      {"forward_us", roundedMicroseconds(row.own.forwardNs)},
                      {"backward_us", roundedMicroseconds(row.own.backwardNs)},
                      {"optimizer_us", roundedMicroseconds(row.own.optimizerNs)},
                      {"share", row.own.ns() / step.stepNs},
                      {"flops", row.own.flopsKnown ? StepJson(std::llround(row.own.flops)) : StepJson()},
                      {"flops_per_second", rate ? StepJson(*rate) : StepJson()},
                      {"parameters", row.own.parameters},
                      {"output_shape", row.outputShape.empty() ? StepJson() : StepJson(row.outputShape)}},
                     run, site.file, site.line);
}

/// A layer is listed once, from the function in which its model spent most.
void addLayersJson(const session::Run& run, const std::vector<analysis::ModelStep>& models, StepJson& report) {
    StepJson layers = StepJson::array();
    StepJson steps = StepJson::array();
    std::set<session::Id> listed;
    for (const analysis::ModelStep& step : models) {
        const size_t before = layers.size();
        for (const analysis::LayerRow& row : step.layers) {
            if (listed.insert(row.layer.layer).second)
                layers.emplace_back(layerJson(run, step, row))["step"] = steps.size();
        }
        if (layers.size() == before)
            continue;
        StepJson rest = StepJson::array();
        for (const auto& [title, ns] : step.rest)
            rest.push_back({{"what", title}, {"time_us", roundedMicroseconds(ns)}});
        const session::Function& function = run.functionOf(run.trace(step.trace));
        steps.push_back({{"function", function.name},
                         {"label", function.kerasStep.empty() ? function.name : function.label()},
                         {"step_us", roundedMicroseconds(step.stepNs)},
                         {"samples", step.steps},
                         {"enough_samples", step.hasEnoughSteps()},
                         {"rest", std::move(rest)}});
    }
    report["layers"] = std::move(layers);
    report["layer_steps"] = std::move(steps);
}

StepJson pipelineJson(const session::Run& run, const analysis::InputLoop& loop) {
    StepJson stages = StepJson::array();
    for (const facts::PipelineStage& stage : loop.pipeline->stages) {
        const session::Site& site = run.site(stage.library && stage.functionSite ? stage.functionSite : stage.site);
        const auto readings = static_cast<double>(std::max<int64_t>(1, stage.readings));
        stages.push_back(withPlace({{"name", analysis::titleOf(stage)},
                                    {"measured", stage.readings > 0 && !stage.fused},
                                    {"self_us", roundedMicroseconds(static_cast<double>(stage.selfNs))},
                                    {"elements", stage.elements},
                                    {"parallelism", std::max<int64_t>({1, stage.parallelism, stage.workers})},
                                    {"buffered", static_cast<double>(stage.buffered) / readings},
                                    {"buffer_size", stage.capacity > 0 ? StepJson(stage.capacity) : StepJson()},
                                    {"bottleneck", &stage == loop.bottleneck()}},
                                   run, site.file, site.line));
    }
    return withPlace({{"wait_us", roundedMicroseconds(loop.waitNs)},
                      {"passes", loop.pipeline->passes},
                      {"stages", std::move(stages)}},
                     run, loop.file, loop.line);
}

} // namespace

void addStepsJson(const ReportData& data, StepJson& report) {
    const session::Run& run = data.run();
    std::map<session::Id, const analysis::FunctionSteps*> byFunction;
    for (const analysis::FunctionSteps& steps : data.steps.functions)
        byFunction[steps.function] = &steps;
    for (size_t index = 0; index < data.diagnosis.functions.size(); ++index) {
        if (const analysis::FunctionSteps* steps = byFunction[data.diagnosis.functions[index].id])
            report["functions"][index]["steps"] = functionStepsJson(run, *steps);
    }
    addLayersJson(run, data.steps.models, report);
    report["pipelines"] = StepJson::array();
    for (const analysis::InputLoop& loop : data.steps.loops) {
        if (loop.pipeline)
            report["pipelines"].push_back(pipelineJson(run, loop));
    }
    const std::optional<facts::Peak>& peak = data.steps.peak;
    report["peak"] =
        peak ? StepJson{{"flops_per_second", peak->flops}, {"bytes_per_second", peak->bytesPerSecond}} : StepJson();
}

} // namespace tfscope::report
