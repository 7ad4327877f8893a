#include "kernels/catalogue.h"
#include "launchers.h"

namespace tfscope::cuda {

struct CudaBlock {
    double* memory;

    __device__ int lane() const { return static_cast<int>(threadIdx.x); }
    __device__ int lanes() const { return static_cast<int>(blockDim.x); }
    __device__ void sync() const { __syncthreads(); }
    __device__ double* shared() const { return memory; }
};

template <class Kernel>
__global__ void __launch_bounds__(maxLanes) run(const __grid_constant__ Kernel kernel) {
    const int64_t work = kernel.work();
    if constexpr (std::is_base_of_v<PerBlock, Kernel>) {
        __shared__ double memory[maxLanes];
        CudaBlock block{memory};
        for (int64_t item = blockIdx.x; item < work; item += gridDim.x)
            kernel(item, block);
    } else {
        const int64_t threads = int64_t{gridDim.x} * blockDim.x;
        for (int64_t item = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; item < work; item += threads)
            kernel(item);
    }
}

template <class Kernel>
struct CudaLauncher {
    static void launch(const void* arguments, Grid grid, cudaStream_t stream) {
        run<<<grid.blocks, grid.lanes, 0, stream>>>(*static_cast<const Kernel*>(arguments));
    }
};

__global__ void idle() {}

cudaError_t loadKernels() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, idle);
}

cudaError_t launchKernel(int kernel, const void* arguments, Grid grid, cudaStream_t stream) {
    Catalogue::launchers<CudaLauncher>[kernel](arguments, grid, stream);
    return cudaGetLastError();
}

} // namespace tfscope::cuda
