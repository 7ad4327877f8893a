#pragma once

// The GPU side of ops. Shape rules, gradients and error messages stay with each op's one definition: a kernel here
// asks that for its shapes, and declines whatever it does not cover, which then runs on the CPU.

#include "runtime/core/op_context.h"
#include "runtime/gpu/memory.h"

#include <cstring>
#include <functional>
#include <unordered_map>

namespace tfscope::runtime::gpu {

/// Returns false, having set nothing, to decline.
using DeviceKernel = std::function<bool(KernelContext&)>;
using KernelTable = std::unordered_map<std::string_view, DeviceKernel>;

void addElementwiseKernels(KernelTable& table);
void addMovementKernels(KernelTable& table);
void addReductionKernels(KernelTable& table);
void addProductKernels(KernelTable& table);

inline constexpr DTypeSet kDeviceFloats{DType::Float32, DType::Float64};
inline constexpr DTypeSet kDeviceNumbers = kDeviceFloats | kIndexTypes;

inline bool isMovable(DType dtype) {
    return kPlainTypes.contains(dtype) && sizeOf(dtype) <= 8;
}

template <class Visitor>
void visitWord(DType dtype, Visitor&& visitor) {
    constexpr DType wordOfSize[] = {{}, DType::UInt8, DType::UInt16, {}, DType::UInt32, {}, {}, {}, DType::UInt64};
    visitAmong<uint8_t, uint16_t, uint32_t, uint64_t>(wordOfSize[sizeOf(dtype)], visitor);
}

/// An index space and the steps of some arrays in it, with neighbouring axes merged wherever all of them allow it.
class Walk {
public:
    /// Throws if more axes are left than a kernel takes.
    Walk(const Shape& sizes, std::initializer_list<Dims> steps);

    const cuda::Extents& extents() const { return m_extents; }
    const cuda::Steps& steps(size_t array) const { return m_steps[array]; }

    /// A single value on the host travels with the launch; anything else is put on the device.
    template <class T>
    cuda::Operand<T> operand(size_t array, const Tensor& tensor, int64_t offset = 0) {
        cuda::Operand<T> result{.steps = m_steps[array]};
        if (tensor.device() == Device::Cpu && tensor.size() == 1)
            std::memcpy(&result.value, tensor.data(), sizeof(T));
        else
            result.data = at<T>(m_held[array] = onDevice(tensor)) + offset;
        return result;
    }

private:
    cuda::Extents m_extents;
    std::array<cuda::Steps, 3> m_steps;
    std::array<Tensor, 3> m_held;
};

/// With broadcasting. A unary formula ignores `b`.
Tensor computed(cuda::Formula formula, const Tensor& a, const Tensor& b, double alpha = 0);
Tensor castTo(DType dtype, const Tensor& tensor);
/// Of a vector of int32 or int64 on the device.
cuda::Indices indicesIn(const Tensor& tensor);
/// Indices that are on the host must lie in [0, size). Those on the device are not fetched to be checked.
void checkHostIndices(const Tensor& indices, int64_t size);

} // namespace tfscope::runtime::gpu
