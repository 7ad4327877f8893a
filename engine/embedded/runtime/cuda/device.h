#pragma once

// What the engine asks of a GPU. The CUDA plugin implements it, and so does the tests' emulated device.

#include "activity.h"
#include "kernels/catalogue.h"
#include "launch_shapes.h"

#include <stdexcept>

namespace tfscope::cuda {

struct DeviceError : std::runtime_error {
    explicit DeviceError(const std::string& message, bool outOfMemory = false)
        : std::runtime_error(message), outOfMemory(outOfMemory) {}
    bool outOfMemory;
};

/// One device with one stream: work is asynchronous, and is done in the order in which it was given. Thread-safe.
/// A device is never destroyed, since CUDA cannot be torn down safely while the process runs.
class Device {
public:
    virtual std::string name() const = 0;
    /// True for the tests' device, whose times are not a GPU's.
    virtual bool isEmulated() const = 0;
    virtual DeviceLimits limits() const = 0;

    /// From a pool, in stream order: memory may be released while work that uses it is still queued.
    virtual void* allocate(size_t bytes) = 0;
    virtual void release(void* memory) noexcept = 0;
    /// The host's memory is free again when this returns.
    virtual void upload(void* to, const void* from, size_t bytes) = 0;
    /// Waits for the stream.
    virtual void download(void* to, const void* from, size_t bytes) = 0;
    virtual void copy(void* to, const void* from, size_t bytes) = 0;
    virtual void clear(void* memory, size_t bytes) = 0;
    virtual void multiply(const BlasCall& call) = 0;
    virtual void synchronize() = 0;

    template <class Kernel>
    void launch(const Kernel& kernel) {
        if (kernel.work() > 0)
            launch(Catalogue::positionOf<Kernel>(), &kernel,
                   gridFor(kernel.work(), std::is_base_of_v<PerBlock, Kernel>, limits()));
    }

    /// Returns why it cannot, or nothing.
    virtual std::string startTracing() = 0;
    virtual void stopTracing() = 0;
    /// Until the matching pop, what this thread gives the device belongs to `owner`, which is not 0.
    virtual void pushOwner(uint64_t owner) = 0;
    virtual void popOwner() = 0;
    /// Waits for the stream, and hands over what was traced since the last time.
    virtual Activities collect() = 0;

protected:
    virtual void launch(int kernel, const void* arguments, Grid grid) = 0;
    ~Device() = default;
};

/// A plugin exports this. The number changes with the interface or the catalogue. It throws DeviceError, with the
/// cause and the next step, if there is no device to use.
constexpr const char* pluginEntry = "tfscope_open_device_1";
using PluginEntry = Device* (*)();

/// Loads a plugin and opens its device. Throws DeviceError.
Device& openDevice(const std::string& plugin);

} // namespace tfscope::cuda
