#pragma once

#include "analysis/fixes/conversion.h"

#include <functional>

namespace tfscope::analysis {

struct Signature {
    std::string code;     ///< "[tf.TensorSpec([None, 16], tf.float32)]", or empty if there can be none.
    std::string obstacle; ///< Why not.
};

/// Gives the code for one of TensorFlow's names: "tf.float32" for "float32".
using Speller = std::function<std::string(const std::string&)>;

/// The arguments, or parts of them, whose Python values a signature would turn into tensors.
std::set<std::string> pathsThatASignatureConverts(Evidence& evidence);

/// The narrowest `input_signature` that accepts every recorded call, of which there is at least one. A path that
/// `conversions` lacks gets the dtype of its values.
Signature narrowestSignature(Evidence& evidence, const Conversions& conversions, const Speller& spell);

} // namespace tfscope::analysis
