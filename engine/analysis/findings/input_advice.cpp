#include "analysis/findings/input_advice.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using facts::PipelineStage;

std::string loaderCure(const PipelineStage& stage) {
    const std::string& name = stage.function;
    if (stage.loader == "keras_generator")
        return fmt::format("Keras takes one batch at a time from a generator. Make `{}` a `keras.utils.PyDataset` "
                           "with `workers=4`, or prepare the batches once, ahead of time.",
                           name);
    if (stage.loader == "generator")
        return fmt::format("`{}` runs on one thread. Have it yield only names or indices, and do its slow work in "
                           "`.map(f, num_parallel_calls=tf.data.AUTOTUNE)`.",
                           name);
    if (stage.workers > 1)
        return fmt::format("Raise `workers` above {}, with `use_multiprocessing=True` if `{}` computes in Python and "
                           "runs on threads now. Or do its work once, ahead of time.",
                           stage.workers, name);
    return fmt::format("Load several batches at once: pass `workers=4` {}, with `use_multiprocessing=True` if `{}` "
                       "computes in Python.",
                       stage.loader == "py_dataset" ? "when you make the dataset, and on to its `super().__init__`"
                                                    : "to `fit`, `evaluate` or `predict`",
                       name);
}

std::string stageCure(const PipelineStage& stage) {
    if (!stage.loader.empty())
        return loaderCure(stage);
    const std::string subject = stage.function == "lambda" ? "its lambda" : "`" + stage.function + "`";
    // TensorFlow runs a map on several threads by itself if it can.
    const bool canSpread = (stage.name == "map" || stage.name == "interleave") && !stage.parallel &&
                           stage.parallelism <= 1 && !stage.library;
    if (!stage.python.empty())
        return fmt::format("Write `{}` with TensorFlow's ops, as Python computes on one thread at a time.{}",
                           stage.python,
                           canSpread ? " If it mostly waits, for files or a server, add "
                                       "`num_parallel_calls=tf.data.AUTOTUNE`."
                                     : "");
    if (stage.library)
        return "Use larger batches, or feed the data through a `tf.data.Dataset` of your own.";
    if (stage.function.empty())
        return fmt::format("Give `{}` less to do, or do its work once, ahead of time.", stage.name);
    return fmt::format("Make {} cheaper{}.", subject,
                       canSpread ? ", or add `num_parallel_calls=tf.data.AUTOTUNE` to that `" + stage.name + "`" : "");
}

} // namespace

std::string inputCure(const InputLoop& loop) {
    if (!loop.pipeline && !loop.waits)
        return "Prepare the batches once, ahead of the loop, or load them in the background with "
               "`tf.data.Dataset.from_generator(...).prefetch(tf.data.AUTOTUNE)`. A faster graph will not help.";
    const PipelineStage* slow = loop.bottleneck();
    if (!slow)
        return "Speed up the dataset, as a faster graph will not help. Unless it does so already: `.cache()` what is "
               "the same in every epoch, move slow work from a generator to "
               "`.map(f, num_parallel_calls=tf.data.AUTOTUNE)`, and end with `.prefetch(tf.data.AUTOTUNE)`.";

    const std::vector<PipelineStage>& stages = loop.pipeline->stages;
    const auto follows = [&](std::string_view name) {
        return std::any_of(slow, stages.data() + stages.size(),
                           [&](const PipelineStage& stage) { return stage.name == name; });
    };
    std::string cure = stageCure(*slow);
    if (!slow->library && !follows("cache") && (loop.pipeline->passes > 1 || follows("repeat")))
        cure += " If it gives the same in every epoch, put `.cache()` after it.";
    if (!slow->library && !follows("prefetch"))
        cure += " End with `.prefetch(tf.data.AUTOTUNE)`, so that loading and steps overlap.";
    return cure;
}

} // namespace tfscope::analysis
