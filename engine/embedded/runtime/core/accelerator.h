#pragma once

#include "runtime/core/op_context.h"

namespace tfscope::runtime {

/// What dispatch and the CPU's kernels know of the GPU, whose own kernels are built on theirs.
struct Accelerator {
    /// Whether an op under this tf.device scope, which may be empty, is placed on it.
    bool (*isNamedBy)(std::string_view device);
    /// The kernel of every op that is placed there. It runs the op on the device, or else on the CPU.
    Kernel run;
    Tensor (*readStrided)(const Tensor& from, int64_t offset, const Dims& steps, const Shape& sizes);
    void (*copyStrided)(Tensor& to, int64_t toOffset, const Dims& toSteps, const Tensor& from, int64_t fromOffset,
                        const Dims& fromSteps, const Shape& sizes);
};

/// Null until a device is opened.
inline constinit const Accelerator* accelerator = nullptr;

/// True while `run` lets an op's CPU kernel, which only rearranges elements, work through the two strided functions.
inline constinit thread_local bool movesOnDevice = false;

inline Device deviceNamedBy(std::string_view scope) {
    return accelerator && accelerator->isNamedBy(scope) ? Device::Gpu : Device::Cpu;
}

} // namespace tfscope::runtime
