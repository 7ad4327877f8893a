#pragma once

// Replays the recorded shapes of a compiled function against remedies, and counts the compilations that would remain.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

enum class Padding { FixedSize, Multiple, PowerOfTwo };

/// The name in the JSON report: "power_of_two".
std::string_view nameOf(Padding padding);

/// An axis of an input that had several sizes.
struct VaryingAxis {
    std::string argument;
    size_t axis = 0;
    int64_t smallest = 0;
    int64_t largest = 0;
    int64_t step = 0;  ///< The greatest common divisor of the gaps between its sizes.
    int64_t sizes = 0; ///< How many it had.
};

/// Every axis that varied is padded. It presumes one trace for all shapes.
struct PaddingPrediction {
    Padding padding = Padding::FixedSize;
    int64_t multiple = 0;
    int64_t compilations = 0;
    /// The share of the elements of the padded inputs, over all runs, that would be padding.
    double waste = 0;

    /// "a fixed size", "multiples of 8", "powers of two".
    std::string target() const;
};

struct PaddingStudy {
    std::vector<VaryingAxis> axes;              ///< Those of arguments first.
    std::vector<PaddingPrediction> predictions; ///< In the order of `Padding`. None if no axis varied.
};

PaddingStudy studyPadding(const Diagnosis& diagnosis, const FunctionDiagnosis& function);

/// The compilations that would remain if one trace served all shapes, and with `anyValue` all Python values. The
/// latter is a lower bound, since XLA may need such a value as a constant.
int64_t compilationsUnderOneTrace(const Diagnosis& diagnosis, const FunctionDiagnosis& function, bool anyValue);

} // namespace tfscope::analysis
