#pragma once

// How many traces a function would have had with one thing changed, from replaying its recorded keys.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

enum class Remedy { InputSignature, ReduceRetracing, PassAsTensor };

struct Prediction {
    Remedy remedy = Remedy::InputSignature;
    std::optional<int64_t> traces; ///< Nothing when the remedy does not apply, and then `obstacle` says why.
    std::string obstacle;
    std::string code;                   ///< "input_signature=[...]", "reduce_retracing=True", "tf.constant(step)".
    std::vector<std::string> arguments; ///< Those that are passed as tensors.
};

/// "Add an input_signature".
std::string_view titleOf(Remedy remedy);
/// "input_signature", "reduce_retracing", "pass_as_tensor".
std::string_view nameOf(Remedy remedy);

/// Assumes that the program then makes the same calls. `tf` is the name that the code gives to TensorFlow.
Prediction predict(const Diagnosis& diagnosis, const FunctionDiagnosis& function, Remedy remedy,
                   const std::string& tf = "tf");
/// One for each remedy.
std::vector<Prediction> predictAll(const Diagnosis& diagnosis, const FunctionDiagnosis& function);

} // namespace tfscope::analysis
