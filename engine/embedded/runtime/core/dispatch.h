#pragma once

#include "runtime/core/op_context.h"

namespace tfscope::runtime {

/// The one place where eager runs and plans choose the code for an op. Throws NotFound when there is none.
Kernel selectKernel(const OpDef& op, Device device);

/// Checks the dtypes and runs the op's kernel on inputs that it may not change.
Tensors dispatchOp(const OpDef& op, std::span<Tensor* const> inputs, const Attrs& attrs);

/// Runs one kernel, whatever this thread is tracing and unseen by tapes.
Tensors runOp(const OpDef& op, std::span<const Tensor> inputs, const Attrs& attrs = {});

/// Above this, an elementwise op goes to its kernel, which may use several threads.
inline constexpr int64_t kMaxDirectElements = 4096;

/// The operand whose shape the result has, if a flat loop can take both as they are and they are small. Else null.
inline const Tensor* directOperand(const Tensor& a, const Tensor& b) {
    const Tensor& larger = a.rank() == 0 ? b : a;
    const bool fits = a.rank() == 0 || b.rank() == 0 || a.shape() == b.shape();
    return fits && larger.size() <= kMaxDirectElements && a.device() == Device::Cpu && b.device() == Device::Cpu
               ? &larger
               : nullptr;
}

inline void runFlatLoop(cpu::ElementLoop loop, const Tensor& a, const Tensor& b, Tensor& out) {
    using enum cpu::Repeated;
    loop(out.data(), a.data(), b.data(), out.size(), a.rank() == b.rank() ? Neither : a.rank() == 0 ? First : Second);
}

/// Whether the op may be run ahead of time on constant inputs.
bool isFoldable(const OpDef& op);

/// The result of Shape, Size or Rank where the input's static shape settles it, and otherwise no tensor.
Tensor answerFromShape(const OpDef& op, const ValueType& input, DType result);

} // namespace tfscope::runtime
