#pragma once

#include "session/run.h"

namespace tfscope::analysis {

struct Signature {
    std::string code;     ///< "[tf.TensorSpec([None, 16], tf.float32)]", or empty if there can be none.
    std::string obstacle; ///< Why not.
};

/// The narrowest `input_signature` that accepts every one of the keys, of which there is at least one.
Signature narrowestSignature(const session::Run& run, const session::Function& function,
                             const std::vector<const session::Key*>& keys, const std::string& tf);

} // namespace tfscope::analysis
