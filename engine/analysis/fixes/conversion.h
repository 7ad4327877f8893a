#pragma once

// Whether Python arguments can become tensors with the same results, and of which dtype: the source says what is done
// with each, and the graphs show the constant that it became.

#include "analysis/fixes/evidence.h"

namespace tfscope::analysis {

struct Conversion {
    std::string dtype;
    bool dtypeIsImplied = false;          ///< `tf.convert_to_tensor` picks it by itself for every recorded value.
    std::vector<const Syntax*> constants; ///< Calls of `tf.constant` that must become `tf.convert_to_tensor`.
};

struct Conversions {
    std::map<std::string, Conversion> possible; ///< By path. They are possible together.
    std::map<std::string, Hazard> refused;
    bool opensShapes = false; ///< The shapes inside the graph depend on one of the possible ones.
};

/// "tf.convert_to_tensor(rate, tf.float64)".
std::string conversionCode(const std::string& path, const Conversion& conversion);

/// `paths` are arguments or parts of them, as in "options['rate']".
Conversions judgeConversions(Evidence& evidence, const std::set<std::string>& paths);

} // namespace tfscope::analysis
