#pragma once

#include "runtime/core/op_context.h"
#include "runtime/ops/philox.h"

namespace tfscope::runtime::ops {

/// From inputs 1 to 3 of a stateless op, and otherwise the next stretch of the op's own stream.
Philox streamFor(const KernelContext& context, uint64_t blocks);

} // namespace tfscope::runtime::ops
