#include "blas.h"

#include "device.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <mutex>

namespace tfscope::cuda {
namespace {

class Blas {
public:
    explicit Blas(cudaStream_t stream) {
        const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
        m_library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!m_library)
            throw DeviceError(std::string("matrix products need cuBLAS (") + dlerror() +
                              "). Install it with the CUDA toolkit.");
        m_describe = find<decltype(cublasGetStatusString)>("cublasGetStatusString");
        m_floats = find<decltype(cublasSgemmStridedBatched_64)>("cublasSgemmStridedBatched_64");
        m_doubles = find<decltype(cublasDgemmStridedBatched_64)>("cublasDgemmStridedBatched_64");
        check(find<decltype(cublasCreate_v2)>("cublasCreate_v2")(&m_handle));
        check(find<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(m_handle, stream));
    }

    void multiply(const BlasCall& call) {
        const std::lock_guard lock(m_mutex);
        check(call.isDouble ? invoke<double>(m_doubles, call) : invoke<float>(m_floats, call));
    }

private:
    template <class Function>
    Function* find(const char* name) const {
        void* symbol = dlsym(m_library, name);
        if (!symbol)
            throw DeviceError(std::string("this cuBLAS lacks ") + name + ". Install CUDA 12 or later.");
        return reinterpret_cast<Function*>(symbol);
    }

    template <class T, class Gemm>
    cublasStatus_t invoke(Gemm gemm, const BlasCall& call) const {
        const T one = 1, zero = 0;
        return gemm(m_handle, call.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                    call.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, call.m, call.n, call.k, &one,
                    static_cast<const T*>(call.a.data), call.a.leading, call.a.stride,
                    static_cast<const T*>(call.b.data), call.b.leading, call.b.stride, &zero, static_cast<T*>(call.c),
                    call.m, call.m * call.n, call.count);
    }

    void check(cublasStatus_t status) const {
        if (status != CUBLAS_STATUS_SUCCESS)
            throw DeviceError(std::string("cuBLAS failed: ") + m_describe(status),
                              status == CUBLAS_STATUS_ALLOC_FAILED);
    }

    void* m_library;
    cublasHandle_t m_handle = nullptr;
    decltype(&cublasGetStatusString) m_describe;
    decltype(&cublasSgemmStridedBatched_64) m_floats;
    decltype(&cublasDgemmStridedBatched_64) m_doubles;
    std::mutex m_mutex;
};

} // namespace

void multiplyWithBlas(const BlasCall& call, cudaStream_t stream) {
    static Blas blas(stream);
    blas.multiply(call);
}

} // namespace tfscope::cuda
