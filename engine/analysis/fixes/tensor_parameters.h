#pragma once

// Which of TensorFlow's functions take a tensor, and where, to the same effect as a Python number.

#include "analysis/fixes/syntax.h"

namespace tfscope::analysis {

/// Whether a call of one of TensorFlow's functions makes a tensor of this argument of it, whatever it is given.
bool takesTensor(const Syntax& call, const Syntax& argument);

/// Whether the call surely gives one tensor or variable.
bool givesTensor(const Syntax& call);

} // namespace tfscope::analysis
