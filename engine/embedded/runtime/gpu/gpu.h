#pragma once

// What the rest of the engine knows of the GPU. docs/gpu.md says which ops run there.

#include "runtime/core/accelerator.h"

namespace tfscope::runtime::gpu {

/// Opens the device, the first time. Returns why there is none, or nothing.
std::string open(const std::string& plugin);
/// These need an open device.
std::string deviceName();
bool isEmulated();
void makeDefault();

inline bool isOpen() {
    return accelerator != nullptr;
}
void synchronize();

/// See Accelerator.
Tensor readStrided(const Tensor& from, int64_t offset, const Dims& steps, const Shape& sizes);
void copyStrided(Tensor& to, int64_t toOffset, const Dims& toSteps, const Tensor& from, int64_t fromOffset,
                 const Dims& fromSteps, const Shape& sizes);

} // namespace tfscope::runtime::gpu
