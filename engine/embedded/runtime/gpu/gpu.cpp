#include "runtime/gpu/gpu.h"

#include "runtime/gpu/kernels.h"
#include "runtime/gpu/timing.h"

#include <unordered_set>

namespace tfscope::runtime::gpu {

namespace {

cuda::Device* openedDevice = nullptr;
bool gpuIsDefault = false;

/// Shapes, counters and indices are worked out on the host, where they are needed.
constexpr int64_t kMaxHostIntegers = 1024;

struct Placement {
    DeviceKernel kernel;
    /// Its CPU kernel passes tensors on or reads only their shapes, so it is no fallback.
    bool needsNoKernel = false;
};

std::vector<Placement> makePlacements() {
    KernelTable table;
    addElementwiseKernels(table);
    addMovementKernels(table);
    addReductionKernels(table);
    addProductKernels(table);
    const std::unordered_set<std::string_view> passive{"Const",
                                                       "Placeholder",
                                                       "NoOp",
                                                       "Identity",
                                                       "IdentityN",
                                                       "Snapshot",
                                                       "StopGradient",
                                                       "EnsureShape",
                                                       "Reshape",
                                                       "ExpandDims",
                                                       "Squeeze",
                                                       "Shape",
                                                       "ShapeN",
                                                       "Size",
                                                       "Rank",
                                                       "VarHandleOp",
                                                       "ReadVariableOp",
                                                       "AssignVariableOp",
                                                       "VariableShape",
                                                       "VarIsInitializedOp",
                                                       "TensorListGetItem",
                                                       "TensorListSetItem",
                                                       "TensorListPushBack",
                                                       "TensorListPopBack"};
    std::vector<Placement> placements(allOps().size());
    for (const OpDef* op : allOps())
        placements[op->index] = {table[op->name], passive.contains(op->name) || op->effect == Effect::OfBodies};
    return placements;
}

bool isDeviceData(const Tensor& tensor) {
    return tensor.device() == Device::Gpu || kInexactTypes.contains(tensor.dtype()) ||
           (kPlainTypes.contains(tensor.dtype()) && tensor.size() > kMaxHostIntegers);
}

/// Whether there is anything for a GPU to do. Empty tensors are left to the CPU, which knows their special cases.
bool isDeviceWork(const KernelContext& c) {
    bool found = false;
    for (int output = 0; output < c.outputCount(); ++output)
        found = found || kInexactTypes.contains(c.outputType(output));
    for (int input = 0; input < c.inputCount(); ++input) {
        if (c.input(input).size() == 0 && isDeviceData(c.input(input)))
            return false;
        found = found || isDeviceData(c.input(input));
    }
    return found;
}

bool namesGpu(std::string_view device) {
    return device.empty() ? gpuIsDefault : device.find("GPU") != std::string_view::npos;
}

void run(KernelContext& context) {
    static const auto& placements = *new std::vector(makePlacements());
    const OpDef& op = context.op();
    const Placement& placement = placements[op.index];
    if (placement.needsNoKernel || !isDeviceWork(context))
        return op.cpuKernel(context);
    try {
        const OwnedWork work(OwnedWork::Op);
        if (placement.kernel && placement.kernel(context))
            return;
        op.cpuKernel(context);
        countFallback(op.name);
    } catch (const cuda::DeviceError& error) {
        rethrow(error);
    }
}

constexpr Accelerator kGpu{namesGpu, run, readStrided, copyStrided};

} // namespace

cuda::Device& device() {
    return *openedDevice;
}

std::string open(const std::string& plugin) {
    try {
        if (!openedDevice)
            openedDevice = &cuda::openDevice(plugin);
    } catch (const cuda::DeviceError& error) {
        return error.what();
    }
    accelerator = &kGpu;
    return {};
}

std::string deviceName() {
    return device().name();
}

bool isEmulated() {
    return device().isEmulated();
}

void makeDefault() {
    gpuIsDefault = true;
}

void synchronize() {
    try {
        device().synchronize();
    } catch (const cuda::DeviceError&) {
        // CUDA's faults are sticky: the next op or read reports this one, at a line of the script.
    }
}

} // namespace tfscope::runtime::gpu
