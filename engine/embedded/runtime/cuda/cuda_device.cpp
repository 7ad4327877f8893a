#include "absence.h"
#include "blas.h"
#include "device.h"
#include "launchers.h"
#include "tracer.h"

namespace tfscope::cuda {
namespace {

void check(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    cudaGetLastError(); // Or the next launch would be blamed for it.
    if (error == cudaErrorMemoryAllocation)
        throw DeviceError("the GPU is out of memory. Use smaller tensors, or close what else is using it.", true);
    throw DeviceError(std::string("CUDA failed: ") + cudaGetErrorString(error));
}

void requireForStart(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    throw DeviceError(explainAbsence(error, cudaGetErrorString(error), driver, CUDART_VERSION));
}

class CudaDevice final : public Device {
public:
    CudaDevice() {
        int count = 0;
        requireForStart(cudaGetDeviceCount(&count));
        cudaDeviceProp properties{};
        requireForStart(cudaGetDeviceProperties(&properties, 0));
        requireForStart(properties.major * 10 + properties.minor < 75 ? cudaErrorNoKernelImageForDevice : cudaSuccess);
        m_name = properties.name;
        m_limits.blocks = properties.multiProcessorCount * 32;
        requireForStart(cudaStreamCreateWithFlags(&m_stream, cudaStreamNonBlocking));
        requireForStart(loadKernels());
        requireForStart(cudaDeviceGetAttribute(&m_hasPool, cudaDevAttrMemoryPoolsSupported, 0));
        if (!m_hasPool) // As on a fraction of a virtual GPU.
            return;
        // By default the pool gives its memory back at every synchronisation.
        cudaMemPool_t pool = nullptr;
        uint64_t keepAll = UINT64_MAX;
        requireForStart(cudaDeviceGetDefaultMemPool(&pool, 0));
        requireForStart(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepAll));
    }

    std::string name() const override { return m_name; }
    bool isEmulated() const override { return false; }
    DeviceLimits limits() const override { return m_limits; }

    void* allocate(size_t bytes) override {
        void* memory = nullptr;
        check(m_hasPool ? cudaMallocAsync(&memory, bytes, m_stream) : cudaMalloc(&memory, bytes));
        return memory;
    }

    void release(void* memory) noexcept override { m_hasPool ? cudaFreeAsync(memory, m_stream) : cudaFree(memory); }

    void upload(void* to, const void* from, size_t bytes) override {
        // Pageable memory has been staged by the time that the call returns.
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, m_stream));
    }

    void download(void* to, const void* from, size_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, m_stream));
        synchronize();
    }

    void copy(void* to, const void* from, size_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, m_stream));
    }

    void clear(void* memory, size_t bytes) override { check(cudaMemsetAsync(memory, 0, bytes, m_stream)); }
    void multiply(const BlasCall& call) override { multiplyWithBlas(call, m_stream); }
    void synchronize() override { check(cudaStreamSynchronize(m_stream)); }

    std::string startTracing() override { return tracer::start(); }
    void pushOwner(uint64_t owner) override { tracer::push(owner); }
    void popOwner() override { tracer::pop(); }

    void stopTracing() override {
        synchronize();
        tracer::stop();
    }

    Activities collect() override {
        synchronize();
        return tracer::collect();
    }

private:
    void launch(int kernel, const void* arguments, Grid grid) override {
        check(launchKernel(kernel, arguments, grid, m_stream));
    }

    std::string m_name;
    DeviceLimits m_limits;
    int m_hasPool = 0;
    cudaStream_t m_stream = nullptr;
};

} // namespace
} // namespace tfscope::cuda

extern "C" __attribute__((visibility("default"))) tfscope::cuda::Device* tfscope_open_device_1() {
    static auto* const device = new tfscope::cuda::CudaDevice;
    return device;
}
