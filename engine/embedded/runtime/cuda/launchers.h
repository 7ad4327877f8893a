#pragma once

#include "launch_shapes.h"

#include <cuda_runtime_api.h>

namespace tfscope::cuda {

/// Fails if the driver can run none of the forms in which the kernels were built.
cudaError_t loadKernels();

/// Queues the kernel at this position of the catalogue.
cudaError_t launchKernel(int kernel, const void* arguments, Grid grid, cudaStream_t stream);

} // namespace tfscope::cuda
