#pragma once

// How many traces a function would have had with one thing changed, from replaying its recorded keys.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

enum class Remedy { InputSignature, ReduceRetracing, PassAsTensor };

struct Prediction {
    Remedy remedy = Remedy::InputSignature;
    std::optional<int64_t> traces; ///< Nothing when the remedy does not apply, and then `obstacle` says why.
    std::string obstacle;
    std::string code; ///< "input_signature=[...]", "reduce_retracing=True", "tf.convert_to_tensor(step)".
    /// For a function that XLA compiled. It is a lower bound if a Python value becomes a tensor that sets a shape.
    std::optional<int64_t> compilations;
    bool compilationsAreLeast = false;

    /// "1 trace", "1 trace and 24 compilations". Empty when the remedy does not apply.
    std::string counts() const;
};

/// "Add an input_signature".
std::string_view titleOf(Remedy remedy);
/// "input_signature", "reduce_retracing", "pass_as_tensor".
std::string_view nameOf(Remedy remedy);

/// One for each remedy. It assumes that the program then makes the same calls. A remedy that would break the script
/// does not apply.
std::vector<Prediction> predictAll(const session::Session& session, const Diagnosis& diagnosis,
                                   const FunctionDiagnosis& function);

} // namespace tfscope::analysis
