#pragma once

// Tensors on the device. They are written once, by the kernel that makes them.

#include "runtime/core/tensor.h"
#include "runtime/cuda/device.h"

namespace tfscope::runtime::gpu {

cuda::Device& device();

/// Uninitialised. A tensor with no elements stays on the host.
Tensor allocate(DType dtype, const Shape& shape);
Tensor zeros(DType dtype, const Shape& shape);
Tensor duplicate(const Tensor& tensor);
/// The tensor, or its copy on the device. A copy is kept for as long as the original lives, so that a constant or a
/// batch that is used again is not sent again.
Tensor onDevice(const Tensor& tensor);

/// The address of a device tensor's elements, for a kernel.
template <class T>
T* at(const Tensor& tensor) {
    return static_cast<T*>(tensor.address());
}

/// Throws it as the engine's Error.
[[noreturn]] void rethrow(const cuda::DeviceError& error);

} // namespace tfscope::runtime::gpu
