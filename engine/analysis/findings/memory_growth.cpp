#include "analysis/findings/rules.h"

#include "analysis/findings/out_of_memory.h"
#include "analysis/memory/growth.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::countOf;
using support::formatBytes;
using GrowthCause = Growth::Cause;

constexpr int64_t problemBytes = 256'000'000;

std::string_view wordsForSort(std::string_view sort) {
    return sort == "arrays"      ? "NumPy arrays"
           : sort == "values"    ? "Python values"
           : sort == "tapes"     ? "gradient tapes"
           : sort == "functions" ? "tf.functions"
                                 : sort;
}

std::string whatGrows(const Growth& growth) {
    const std::string rise = "Memory rose by " + formatBytes(growth.bytes);
    const facts::MemoryHolder& holder = growth.holder;
    switch (growth.cause) {
    case GrowthCause::Holder:
        if (growth.bytes != holder.bytes)
            return fmt::format("{} while `{}` grew to {}. It keeps {}, with all the tensors that they refer to.", rise,
                               holder.name, countOf(holder.items, "item"), wordsForSort(holder.sort));
        return fmt::format("`{}` keeps growing, and has reached {}{} of {}{}.", holder.name,
                           holder.sampled ? "about " : "", formatBytes(holder.bytes), wordsForSort(holder.sort),
                           holder.items ? " in " + countOf(holder.items, "item") : "");
    case GrowthCause::Tape:
        return fmt::format("{} while the one tape `{}` went on recording. A tape keeps the tensors of all its ops.",
                           rise, holder.name);
    case GrowthCause::Generators:
        return fmt::format("{} while this line built {} with `from_generator`. TensorFlow keeps each one's generator, "
                           "and all that it refers to.",
                           rise, countOf(growth.made, "dataset"));
    case GrowthCause::Compilations:
        return fmt::format("{} while XLA compiled {} for this line, all of which it keeps.", rise,
                           countOf(growth.made, "program"));
    case GrowthCause::Models:
        return fmt::format("{} while this line built {}. No name of yours holds that much.", rise,
                           countOf(growth.made, "model"));
    case GrowthCause::Traces:
        return fmt::format("{} while this line made {}, whose graphs are all kept.", rise,
                           countOf(growth.made, "trace"));
    case GrowthCause::Datasets:
        return fmt::format("{} while this line built {}, each with graphs of its own.", rise,
                           countOf(growth.made, "dataset"));
    case GrowthCause::Unknown: break;
    }
    return rise + ", steadily and mostly while this line ran. No name of yours holds that much, so tfscope cannot say "
                  "what does.";
}

std::string holderCure(const facts::MemoryHolder& holder) {
    if (holder.sort == "tapes")
        return "Take the gradients at once and keep those, not the tape.";
    if (holder.sort == "models")
        return fmt::format("Keep scores or the best weights in `{}`, not every model. Or build one model, and `assign` "
                           "new weights to it.",
                           holder.name);
    if (holder.sort == "functions" || holder.sort == "datasets")
        return fmt::format("Make it once, outside the loop, and leave it out of `{}`.", holder.name);
    return fmt::format("Keep only what you need in `{}`: a number instead of the whole result, the latest few in a "
                       "`collections.deque(maxlen=...)`, or write the results to disk as you go.{}",
                       holder.name,
                       holder.sort == "arrays" ? " A slice keeps its whole array, unless you `.copy()` it." : "");
}

std::string growthCure(const Growth& growth) {
    switch (growth.cause) {
    case GrowthCause::Holder: return holderCure(growth.holder);
    case GrowthCause::Tape: return "Make a new `tf.GradientTape` for each step, inside the loop.";
    case GrowthCause::Generators:
        return "Call `from_generator` once, with a generator that goes through all the data. For data in memory, use "
               "`from_tensor_slices`.";
    case GrowthCause::Compilations: return "Give the function fewer different shapes and constants, as by padding.";
    case GrowthCause::Models:
        return "Build one model and reuse it, or call `keras.backend.clear_session()` and `gc.collect()` after each.";
    case GrowthCause::Traces: return "Stop the retracing. The Retraces view and `tfscope report` give its cause.";
    case GrowthCause::Datasets:
        return "Build the dataset once, outside the loop. For `predict`, call `predict_on_batch`.";
    case GrowthCause::Unknown: break;
    }
    return "Look at what this line calls: a library's cache, a tape that stays open, or a native leak. Running it in a "
           "child process that ends now and then bounds the loss.";
}

std::string outlook(const RuleInput& input, const Growth& growth, const MemoryUse& use) {
    const double lengthNs = std::max(1.0, static_cast<double>(growth.range.endNs - growth.range.startNs));
    const auto gain = static_cast<double>(std::max<int64_t>(1, growth.gainBytes));
    const std::optional<double> each = growth.bytesPerStep();
    std::string text =
        !each ? fmt::format("That is {} a second.", formatBytes(std::llround(gain / lengthNs * 1e9)))
              : fmt::format("That is {} for each {}.", formatBytes(std::llround(*each)),
                            growth.function ? fmt::format("call of `{}`", input.run.function(growth.function).title())
                            : growth.cause == GrowthCause::Holder ? "item"
                                                                  : "one");
    const int64_t available = use.at(growth.range.endNs).available;
    if (ranOutOfMemory(input, use) || !available)
        return text;
    const double times = static_cast<double>(available) / gain;
    return text +
           fmt::format(
               " At that rate, the {} that were left would run out after {}{}.", formatBytes(available),
               each ? support::formatCount(std::llround(times * static_cast<double>(growth.steps))) + " more, or " : "",
               support::formatDuration(times * lengthNs));
}

/// A `cache` or a `shuffle` fills for a whole first pass, and stops there.
bool mayBeFillingPipeline(const RuleInput& input) {
    return std::ranges::any_of(input.facts<facts::Pipeline>(), [](const facts::Pipeline& pipeline) {
        return pipeline.passes <= 2 && std::ranges::any_of(pipeline.stages, [](const facts::PipelineStage& stage) {
                   return stage.name == "cache" || stage.name == "shuffle";
               });
    });
}

void findMemoryGrowth(const RuleInput& input, std::vector<Finding>& findings) {
    const MemoryUse use(input.session, input.run);
    const std::optional<Growth> growth = findGrowth(input.session, input.run, use);
    if (!growth || !growth->site)
        return;
    const bool isProblem =
        growth->bytes >= problemBytes || (ranOutOfMemory(input, use) && 5 * growth->bytes >= use.peakBytes);
    const bool isOfGraphs = growth->cause == GrowthCause::Traces || growth->cause == GrowthCause::Compilations ||
                            growth->cause == GrowthCause::Datasets;
    if (!isProblem && isOfGraphs && std::ranges::count(findings, Severity::Slow, &Finding::severity) > 0)
        return;

    Finding finding =
        findingAt(input.diagnosis, kinds::memoryGrowth, isProblem ? Severity::Slow : Severity::Note, 0, growth->site);
    finding.subject = growth->holder.name;
    finding.message = whatGrows(*growth) + " " + outlook(input, *growth, use);
    finding.fix = growthCure(*growth);
    if (growth->cause == GrowthCause::Unknown && mayBeFillingPipeline(input)) {
        finding.severity = Severity::Note;
        finding.message += " A dataset's `cache` or `shuffle` may still have been filling.";
    } else if (!isProblem) {
        finding.message += " So far that is little.";
    }
    findings.push_back(std::move(finding));
}

} // namespace

const FindingKind kinds::memoryGrowth{
    .name = "memory_growth",
    .title = "Memory growth",
    .rule = findMemoryGrowth,
    .redactedMessage = "Memory kept rising with the steps.",
    .redactedFix = "Keep less from each step, and build things once.",
};

} // namespace tfscope::analysis
