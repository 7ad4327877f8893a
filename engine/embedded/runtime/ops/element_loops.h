#pragma once

#include "runtime/core/op_def.h"
#include "runtime/cpu/element_loop.h"

namespace tfscope::runtime::ops {

using cpu::ElementLoop;
using cpu::Repeated;

/// The flat loop of a unary or broadcasting binary op, for operands of a dtype. Null for other ops, and for dtypes that
/// only the kernel can handle.
ElementLoop elementLoopOf(const OpDef& op, DType dtype);

} // namespace tfscope::runtime::ops
