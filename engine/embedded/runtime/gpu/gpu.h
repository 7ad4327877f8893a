#pragma once

// What the rest of the engine knows of the GPU. docs/gpu.md says which ops run there.

#include "runtime/core/op_context.h"

namespace tfscope::runtime::gpu {

/// Opens the device, the first time. Returns why there is none, or nothing.
std::string open(const std::string& plugin);
/// These need an open device.
std::string deviceName();
bool isEmulated();
void makeDefault();

extern bool isOpen;
/// Whether an op under this tf.device scope, which may be empty, is placed on the open GPU.
bool namesGpu(std::string_view device);

/// The kernel of every op that is placed there. It runs the op on the device, or else on the CPU.
void run(KernelContext& context);
void synchronize();

/// True while run() lets an op's CPU kernel, which only rearranges elements, work through the two functions below.
extern constinit thread_local bool movesOnDevice;
Tensor readStrided(const Tensor& from, int64_t offset, const Dims& steps, const Shape& sizes);
void copyStrided(Tensor& to, int64_t toOffset, const Dims& toSteps, const Tensor& from, int64_t fromOffset,
                 const Dims& fromSteps, const Shape& sizes);

} // namespace tfscope::runtime::gpu
