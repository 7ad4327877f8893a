#pragma once

#include "runtime/autodiff/gradient.h"

namespace tfscope::runtime {

/// The gradient rule of a call: a call of the backward function, which is traced once for each set of gradients that is
/// asked for. The intermediate values that it needs are further outputs of the forward function.
void differentiateCall(GradientContext& context);

/// `function`, with the further outputs that the gradients of this thread's tapes will need.
FunctionPtr forwardUnderTapes(const FunctionPtr& function, std::span<const Value> arguments);

} // namespace tfscope::runtime
