#pragma once

#include "runtime/core/op_context.h"
#include "runtime/cpu/function_ref.h"

namespace tfscope::runtime::ops {

/// The value of the variable that is input 0, which must have this dtype.
Tensor readVariable(const KernelContext& context, DType dtype);
/// Calls `update` on that value, under the variable's lock. Readers may share it: see writable().
void updateVariable(const KernelContext& context, DType dtype, cpu::FunctionRef<void(Tensor&)> update);
/// What is known of that variable's shape.
Shape variableShape(const ShapeContext& context);

} // namespace tfscope::runtime::ops
