#include "report/step_tables.h"

#include "report/terminal_text.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tfscope::report {
namespace {

using analysis::LayerRow;
using support::countOf;
using support::formatDuration;
using support::formatShare;

std::string durationOrBlank(double ns) {
    return ns > 0 ? formatDuration(ns) : "";
}

std::string placeOrBlank(const session::Run& run, const session::Site& site) {
    return site.line ? run.place(site.file, site.line) : "";
}

PlacedTable::Row layerLine(const session::Run& run, const LayerRow& row, double stepNs) {
    const analysis::LayerFigures& total = row.total;
    const session::Site& site = run.site(row.layer.site);
    const std::optional<double> rate = total.flopsPerSecond();
    return {{row.layer.name, row.layer.type, formatShare(total.ns() / stepNs), durationOrBlank(total.forwardNs),
             durationOrBlank(total.backwardNs), durationOrBlank(total.optimizerNs),
             total.parameters ? support::formatCount(total.parameters) : "", row.outputShape,
             !total.flopsKnown ? "unknown"
             : total.flops > 0 ? formatLarge(total.flops)
                               : "",
             rate ? formatLarge(*rate) : "", shortPlace(run, site.file, site.line)},
            row.depth,
            site.file,
            site.line};
}

PlacedTable::Row stageLine(const session::Run& run, const facts::PipelineStage& stage, bool isBottleneck) {
    const session::Site& site = run.site(stage.library && stage.functionSite ? stage.functionSite : stage.site);
    const bool measured = stage.readings > 0 && !stage.fused;
    const double buffered =
        static_cast<double>(stage.buffered) / static_cast<double>(std::max<int64_t>(1, stage.readings));
    return {{analysis::titleOf(stage) + (isBottleneck ? " ← slowest" : ""), placeOrBlank(run, site),
             measured      ? formatDuration(static_cast<double>(stage.selfNs))
             : stage.fused ? "fused"
                           : "",
             measured ? support::formatCount(stage.elements) : "",
             measured && stage.elements ? formatDuration(double(stage.selfNs) / double(stage.elements)) : "",
             measured ? support::formatCount(std::max<int64_t>({1, stage.parallelism, stage.workers})) : "",
             !measured || (!stage.capacity && !stage.buffered) ? ""
             : stage.capacity > 0                              ? fmt::format("{:.1f} of {}", buffered, stage.capacity)
                                                               : fmt::format("{:.1f}", buffered)},
            1,
            site.file,
            site.line,
            isBottleneck};
}

std::string topLayersText(const session::Run& run, const analysis::ModelStep& step) {
    constexpr size_t shown = 3;
    std::vector<std::string> parts;
    for (const LayerRow* row : step.dearest(shown)) {
        const std::string place = placeOrBlank(run, run.site(row->layer.site));
        parts.push_back(fmt::format("{} {} ({}{}{})", row->layer.name, formatShare(row->own.ns() / step.stepNs),
                                    row->layer.type, place.empty() ? "" : ", ", place));
    }
    const std::string doubt =
        step.hasEnoughSteps() ? "" : fmt::format(" Only {} had op times.", countOf(step.steps, "warm step"));
    return wrapped("  Top layers: ", fmt::format("{}.{}", fmt::join(parts, ", "), doubt));
}

std::string slowStageText(const session::Run& run, const analysis::InputLoop& loop) {
    const facts::PipelineStage* slow = loop.bottleneck();
    if (!slow)
        return {};
    const PlacedTable::Row row = stageLine(run, *slow, false);
    return wrapped("Input: ",
                   fmt::format("{} waited {}{}. The slowest stage is {}{}, with {} for {}.",
                               run.place(loop.file, loop.line), loop.sampled ? "about " : "",
                               formatDuration(loop.waitNs), row.cells[0], row.line ? " at " + row.cells[1] : "",
                               row.cells[2], countOf(slow->elements, "element")));
}

} // namespace

TextRows PlacedTable::flat() const {
    TextRows text{titles};
    for (const Row& row : rows) {
        text.push_back(row.cells);
        for (int level = 0; level < row.depth; ++level)
            text.back().front().insert(0, "\u00a0\u00a0\u00a0");
    }
    return text;
}

std::string shortPlace(const session::Run& run, const std::string& file, int line) {
    const session::Source* source = run.source(file);
    return !line ? "" : source && source->main && source->cells.empty() ? std::to_string(line) : run.place(file, line);
}

std::string formatLarge(double count) {
    for (const auto& [size, unit] : {std::pair{1e12, " T"}, {1e9, " G"}, {1e6, " M"}, {1e3, " k"}})
        if (count >= 0.9995 * size)
            return fmt::format("{:.{}f}{}", count / size,
                               count < 9.995 * size   ? 2
                               : count < 99.95 * size ? 1
                                                      : 0,
                               unit);
    return fmt::format("{:.0f}", count);
}

std::vector<Tile> stepFigures(const analysis::FunctionSteps& steps) {
    std::vector<Tile> tiles{{support::formatCount(steps.calls), steps.calls == 1 ? "call" : "calls"},
                            {formatDuration(steps.firstNs), "first call"}};
    if (steps.steady.count)
        tiles.insert(tiles.end(),
                     {{formatDuration(steps.steady.median), "median"}, {formatDuration(steps.p99Ns), "p99"}});
    if (!steps.split.empty())
        tiles.push_back({formatDuration(steps.periodNs()), "from step to step"});
    return tiles;
}

std::string sharesText(const std::vector<analysis::StepShare>& shares) {
    double allNs = 0;
    for (const analysis::StepShare& share : shares)
        allNs += share.ns;
    std::vector<std::string> parts;
    for (const analysis::StepShare& share : shares) {
        if (share.ns < allNs / 100)
            continue;
        std::string& part = parts.emplace_back(fmt::format("{} {}{} ({})", share.title, share.sampled ? "≈ " : "",
                                                           formatDuration(share.ns), formatShare(share.ns / allNs)));
        if (share.name != "autograph")
            part[0] = static_cast<char>(std::tolower(part[0]));
    }
    return fmt::format("{}.", fmt::join(parts, ", "));
}

std::string stepCaveat(const session::Run& run, const analysis::FunctionSteps& steps) {
    constexpr int64_t enough = 5;
    if (!steps.steady.count)
        return fmt::format("On {}. No call was warm.", run.label());
    return fmt::format("On {}, from {}{}.{}", run.label(), countOf(steps.steady.count, "warm call"),
                       steps.withOpTiming ? ", some with their ops timed" : "",
                       steps.steady.count < enough ? " That is too few to rely on." : "");
}

PlacedTable layerTable(const session::Run& run, const analysis::ModelStep& step, bool every) {
    constexpr size_t mostRows = 30;
    constexpr size_t dearestKept = 20;
    PlacedTable table{{"Layer", "Type", "Share", "Forward", "Backward", "Optimiser", "Parameters", "Output", "FLOPs",
                       "FLOP/s", "Line"},
                      "llrrrrrlrrl"};
    const std::vector<const LayerRow*> dearest = step.dearest(dearestKept);
    std::set<const LayerRow*> kept;
    for (const LayerRow* row : dearest)
        for (; row && kept.insert(row).second; row = row->parent < 0 ? nullptr : &step.layers[row->parent]) {
        }
    for (const LayerRow& row : step.layers) {
        if (every || step.layers.size() <= mostRows || kept.contains(&row)) {
            table.rows.push_back(layerLine(run, row, step.stepNs));
            table.rows.back().marked = !dearest.empty() && dearest.front() == &row;
        }
    }
    for (const auto& [title, ns] : step.rest) {
        table.rows.push_back({{title, "", formatShare(ns / step.stepNs), formatDuration(ns)}});
        table.rows.back().cells.resize(table.titles.size());
    }
    return table;
}

std::string titleOf(const session::Run& run, const analysis::ModelStep& step) {
    const session::FunctionObject& object = run.object(run.trace(step.trace).object);
    const session::Function& function = run.function(object.function);
    return object.model.empty() ? function.title() : function.label() + " of " + object.model;
}

std::string layerCaption(const session::Run& run, const analysis::ModelStep& step) {
    return fmt::format("A step of {} with its ops timed: the mean of {} on {}{}.{} A row includes the layers in it.",
                       formatDuration(step.stepNs), countOf(step.steps, "warm step"), run.label(),
                       step.onGpu ? ", by the GPU's work" : "",
                       step.hasEnoughSteps() ? "" : " That is too few to rely on: run more, or with --op-timing all.");
}

PlacedTable inputTable(const session::Run& run, const std::vector<analysis::InputLoop>& loops) {
    PlacedTable table{{"Loop and stages", "Line", "Time", "Elements", "Each", "Threads", "Buffer"}, "llrrrrr"};
    for (const analysis::InputLoop& loop : loops) {
        const std::string who = loop.owner ? run.function(loop.owner).title() : "The loop";
        table.rows.push_back({{who + " waited", loop.line ? run.place(loop.file, loop.line) : "",
                               (loop.sampled ? "≈ " : "") + formatDuration(loop.waitNs),
                               loop.waits ? support::formatCount(loop.waits) : "",
                               loop.waits ? formatDuration(loop.waitNs / static_cast<double>(loop.waits)) : "", "", ""},
                              0,
                              loop.file,
                              loop.line});
        for (size_t index = 0; loop.pipeline && index < loop.pipeline->stages.size(); ++index) {
            const facts::PipelineStage& stage = loop.pipeline->stages[index];
            table.rows.push_back(stageLine(run, stage, &stage == loop.bottleneck()));
        }
    }
    return table;
}

std::string inputCaption(const session::Run& run) {
    return fmt::format("On {}. {}", run.label(),
                       run.backend == "embedded"
                           ? "The embedded engine records each loop's wait, but no stages."
                           : "A stage's time is its own, on all its threads, up to the last reading in each pass.");
}

std::string stepsText(const session::Run& run, const analysis::StepStudy& study) {
    constexpr size_t functionsShown = 2;
    constexpr double notableWaitNs = 50e6;
    std::string text;
    for (size_t index = 0; index < std::min(study.functions.size(), functionsShown); ++index) {
        const analysis::FunctionSteps& steps = study.functions[index];
        if (steps.split.empty() || steps.totalNs < study.functions.front().totalNs / 10)
            continue;
        text += wrapped("", fmt::format("{}: {} a call (median; p99 {}; first {}). {}",
                                        run.function(steps.function).title(), formatDuration(steps.steady.median),
                                        formatDuration(steps.p99Ns), formatDuration(steps.firstNs),
                                        stepCaveat(run, steps)));
        text += wrapped("  Step to step: ", sharesText(steps.split));
        text += wrapped("  First call: ", sharesText(steps.firstSplit));
        if (const analysis::ModelStep* model = timedStepOf(study.models, run, steps.function))
            text += topLayersText(run, *model);
    }
    if (!study.loops.empty() && study.loops.front().waitNs >= notableWaitNs)
        text += slowStageText(run, study.loops.front());
    return text;
}

} // namespace tfscope::report
