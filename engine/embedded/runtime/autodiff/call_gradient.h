#pragma once

#include "runtime/autodiff/gradient.h"

namespace tfscope::runtime {

/// The gradient rule of a call: a call of the backward function, which is traced once for each set of gradients that is
/// asked for. The intermediate values that it needs are further outputs of the forward function.
void differentiateCall(GradientContext& context);

/// Calls a function as one op, PartitionedCall or StatefulPartitionedCall, eagerly or in a trace, and differentiably.
/// `arguments` has a value for every input, captures included.
Values callFunction(const FunctionPtr& function, std::span<const Value> arguments);

} // namespace tfscope::runtime
