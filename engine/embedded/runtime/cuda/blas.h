#pragma once

#include "launch_shapes.h"

#include <cuda_runtime_api.h>

namespace tfscope::cuda {

/// Queues the product. cuBLAS takes 600 MB and up to half a second to load, so that waits for the first one.
/// Always give the same stream. Throws DeviceError.
void multiplyWithBlas(const BlasCall& call, cudaStream_t stream);

} // namespace tfscope::cuda
