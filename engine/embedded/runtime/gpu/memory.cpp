#include "runtime/gpu/memory.h"

#include "runtime/gpu/timing.h"

#include <mutex>
#include <unordered_map>

namespace tfscope::runtime::gpu {
namespace {

class DeviceBlock final : public DeviceMemory {
public:
    explicit DeviceBlock(size_t bytes) : m_bytes(bytes), m_memory(device().allocate(bytes)) {}
    ~DeviceBlock() override { device().release(m_memory); }
    DeviceBlock(const DeviceBlock&) = delete;
    DeviceBlock& operator=(const DeviceBlock&) = delete;

    void* memory() const { return m_memory; }

    void* onHost(const void* address) override {
        const std::lock_guard lock(m_mutex);
        if (!m_onHost) {
            Tensor copy(DType::UInt8, {static_cast<int64_t>(m_bytes)});
            try {
                const OwnedWork work(OwnedWork::HostRead);
                device().download(copy.data(), m_memory, m_bytes);
            } catch (const cuda::DeviceError& error) {
                rethrow(error);
            }
            m_onHost = std::move(copy);
        }
        return m_onHost.data<char>() + (static_cast<const char*>(address) - static_cast<char*>(m_memory));
    }

private:
    size_t m_bytes;
    void* m_memory;
    std::mutex m_mutex;
    Tensor m_onHost;
};

/// Holding an original also keeps it from being overwritten in place, so its copy cannot go stale.
class Uploads {
public:
    Tensor of(const Tensor& original) {
        const std::lock_guard lock(m_mutex);
        if (const auto known = m_entries.find(original.address());
            known != m_entries.end() && known->second.original.isSameAs(original))
            return known->second.copy;
        // A view is never unique while its base lives, so the whole table has a bound as well.
        m_bytesSinceSweep += original.byteSize();
        if (m_entries.size() >= maxEntries)
            m_entries.clear();
        else if (m_entries.size() % 64 == 63 || m_bytesSinceSweep > sweepBytes)
            sweep();
        Tensor copy = allocate(original.dtype(), original.shape());
        device().upload(copy.address(), original.data(), original.byteSize());
        m_entries[original.address()] = {original, copy};
        return copy;
    }

private:
    static constexpr size_t maxEntries = 4096;
    static constexpr size_t sweepBytes = size_t{8} << 20;

    struct Entry {
        Tensor original;
        Tensor copy;
    };

    void sweep() {
        std::erase_if(m_entries, [](const auto& entry) { return entry.second.original.isUnique(); });
        m_bytesSinceSweep = 0;
    }

    std::mutex m_mutex;
    std::unordered_map<const void*, Entry> m_entries;
    size_t m_bytesSinceSweep = 0;
};

} // namespace

Tensor allocate(DType dtype, const Shape& shape) {
    double bytes = static_cast<double>(sizeOf(dtype));
    for (const int64_t size : shape)
        bytes *= static_cast<double>(size);
    if (bytes == 0 || !shape.isFullyKnown())
        return {dtype, shape};
    if (bytes > 0x1p50)
        fail(ErrorCode::ResourceExhausted, "a tensor of shape {} does not fit in the GPU's memory", shape);
    auto block = std::make_shared<DeviceBlock>(static_cast<size_t>(bytes));
    void* memory = block->memory();
    return Tensor::adopt(dtype, shape, Device::Gpu, memory, std::shared_ptr<DeviceMemory>(std::move(block)));
}

Tensor zeros(DType dtype, const Shape& shape) {
    Tensor result = allocate(dtype, shape);
    if (result.size() > 0)
        device().clear(result.address(), result.byteSize());
    return result;
}

Tensor duplicate(const Tensor& tensor) {
    Tensor result = allocate(tensor.dtype(), tensor.shape());
    if (result.size() > 0 && tensor.device() == Device::Gpu)
        device().copy(result.address(), tensor.address(), tensor.byteSize());
    else if (result.size() > 0)
        device().upload(result.address(), tensor.data(), tensor.byteSize());
    return result;
}

Tensor onDevice(const Tensor& tensor) {
    static auto& uploads = *new Uploads;
    return tensor.device() == Device::Gpu || tensor.size() == 0 ? tensor : uploads.of(tensor);
}

void rethrow(const cuda::DeviceError& error) {
    fail(error.outOfMemory ? ErrorCode::ResourceExhausted : ErrorCode::Internal, "{}", error.what());
}

} // namespace tfscope::runtime::gpu
