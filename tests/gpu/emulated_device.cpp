// A device that runs the GPU's kernels on the CPU, so that they can be tested with no GPU and under the sanitizers.
// Like CUDA, it refuses a bad grid, bad BLAS arguments, and a copy that mixes up host and device memory.

#include "cuda/device.h"
#include "emulated_tracer.h"

#include <barrier>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <typeinfo>

namespace tfscope::cuda {
namespace {

constexpr DeviceLimits emulatedLimits{.lanes = 4, .blocks = 3};

void require(bool condition, const char* what) {
    if (!condition)
        throw DeviceError(std::string("the emulated device refuses ") + what);
}

struct EmulatedBlock {
    int index;
    int count;
    std::barrier<>* barrier;
    double* memory;

    int lane() const { return index; }
    int lanes() const { return count; }
    void sync() const { barrier->arrive_and_wait(); }
    double* shared() const { return memory; }
};

template <class Kernel>
struct EmulatedLauncher {
    static void launch(const void* arguments, Grid grid,
                       const std::function<void(const char*, std::function<void()>)>& run) {
        // Mangled as nvcc mangles the real launcher: a function that takes the kernel.
        static const std::string name = std::string("_Z3run") + typeid(Kernel).name();
        run(name.c_str(), [=] { execute(*static_cast<const Kernel*>(arguments), grid); });
    }

    static void execute(const Kernel& kernel, Grid grid) {
        if constexpr (std::is_base_of_v<PerBlock, Kernel>) {
            // A thread for each lane, so that ThreadSanitizer sees a missing barrier.
            std::barrier<> barrier(grid.lanes);
            std::vector<double> memory(grid.lanes);
            std::vector<std::jthread> threads;
            threads.reserve(grid.lanes);
            for (int lane = 0; lane < grid.lanes; ++lane) {
                threads.emplace_back([&, lane] {
                    EmulatedBlock block{lane, grid.lanes, &barrier, memory.data()};
                    for (int64_t item = 0; item < kernel.work(); ++item)
                        kernel(item, block);
                });
            }
        } else {
            // Backwards, since a GPU promises no order.
            for (int64_t item = kernel.work() - 1; item >= 0; --item)
                kernel(item);
        }
    }
};

template <class T>
void multiplyColumnMajor(const BlasCall& call) {
    const auto at = [](const BlasCall::Factor& factor, int64_t batch, int64_t row, int64_t column) {
        const int64_t offset = factor.transposed ? column + row * factor.leading : row + column * factor.leading;
        return static_cast<const T*>(factor.data)[batch * factor.stride + offset];
    };
    std::vector<T> a(call.m * call.k);
    for (int64_t batch = 0; batch < call.count; ++batch) {
        for (int64_t i = 0; i < call.m * call.k; ++i)
            a[i] = at(call.a, batch, i % call.m, i / call.m);
        for (int64_t column = 0; column < call.n; ++column) {
            T* c = static_cast<T*>(call.c) + (batch * call.n + column) * call.m;
            std::fill_n(c, call.m, T(0));
            for (int64_t depth = 0; depth < call.k; ++depth) {
                const T factor = at(call.b, batch, depth, column);
                for (int64_t row = 0; row < call.m; ++row)
                    c[row] += a[depth * call.m + row] * factor;
            }
        }
    }
}

thread_local std::vector<uint64_t> emulatedOwners;

class EmulatedDevice final : public Device {
public:
    std::string name() const override { return "emulated GPU"; }
    bool isEmulated() const override { return true; }
    DeviceLimits limits() const override { return emulatedLimits; }

    void* allocate(size_t bytes) override {
        require(bytes > 0, "an empty allocation");
        if (bytes > size_t{1} << 30)
            throw DeviceError("the GPU is out of memory.", true);
        const std::lock_guard lock(m_mutex);
        auto* memory = static_cast<char*>(std::malloc(bytes));
        std::memset(memory, 0xFF, bytes); // NaN, so that reading what was never written shows.
        m_blocks[memory] = bytes;
        return memory;
    }

    void release(void* memory) noexcept override {
        const std::lock_guard lock(m_mutex);
        m_blocks.erase(static_cast<char*>(memory));
        std::free(memory);
    }

    void upload(void* to, const void* from, size_t bytes) override { transfer(Job::Upload, to, from, bytes); }
    void download(void* to, const void* from, size_t bytes) override { transfer(Job::Download, to, from, bytes); }
    void copy(void* to, const void* from, size_t bytes) override { transfer(Job::Copy, to, from, bytes); }

    void clear(void* memory, size_t bytes) override {
        perform(Job::Fill, nullptr, bytes, [&] {
            require(holds(memory, bytes), "a fill outside its memory");
            std::memset(memory, 0, bytes);
        });
    }

    void multiply(const BlasCall& call) override {
        require(call.m > 0 && call.n > 0 && call.k > 0 && call.count > 0, "an empty product");
        require(call.a.leading >= (call.a.transposed ? call.k : call.m) &&
                    call.b.leading >= (call.b.transposed ? call.n : call.k),
                "a leading dimension that is too small");
        perform(Job::Kernel, "gemm", 0, [&] {
            require(holds(call.a.data, 1) && holds(call.b.data, 1) && holds(call.c, 1), "a product of host memory");
            call.isDouble ? multiplyColumnMajor<double>(call) : multiplyColumnMajor<float>(call);
        });
    }

    void synchronize() override {}

    std::string startTracing() override {
        const std::lock_guard lock(m_mutex);
        return m_tracer.start();
    }

    void stopTracing() override {
        const std::lock_guard lock(m_mutex);
        m_tracer.stop();
    }

    void pushOwner(uint64_t owner) override { emulatedOwners.push_back(owner); }
    void popOwner() override { emulatedOwners.pop_back(); }

    Activities collect() override {
        const std::lock_guard lock(m_mutex);
        return m_tracer.collect();
    }

private:
    void launch(int kernel, const void* arguments, Grid grid) override {
        require(grid.blocks > 0 && grid.blocks <= emulatedLimits.blocks, "an empty or oversized grid");
        require(grid.lanes > 0 && grid.lanes <= maxLanes, "an empty or oversized block");
        Catalogue::launchers<EmulatedLauncher>.at(kernel)(
            arguments, grid,
            [this](const char* name, std::function<void()> work) { perform(Job::Kernel, name, 0, work); });
    }

    void transfer(Job job, void* to, const void* from, size_t bytes) {
        perform(job, nullptr, bytes, [&] {
            require(holds(to, bytes) == (job != Job::Download) && holds(from, bytes) == (job != Job::Upload),
                    "a copy whose direction does not fit its addresses");
            std::memcpy(to, from, bytes);
        });
    }

    /// The lock is the stream: one job at a time.
    void perform(Job job, const char* name, size_t bytes, const std::function<void()>& work) {
        const std::lock_guard lock(m_mutex);
        m_tracer.trace(job, name, bytes, emulatedOwners.empty() ? 0 : emulatedOwners.back(), work);
    }

    bool holds(const void* memory, size_t bytes) const {
        const auto* first = static_cast<const char*>(memory);
        auto block = m_blocks.upper_bound(first);
        return block != m_blocks.begin() && (--block, first + bytes <= block->first + block->second);
    }

    std::mutex m_mutex;
    std::map<const char*, size_t> m_blocks;
    EmulatedTracer m_tracer;
};

} // namespace
} // namespace tfscope::cuda

extern "C" __attribute__((visibility("default"))) tfscope::cuda::Device* tfscope_open_device_1() {
    static auto* const device = new tfscope::cuda::EmulatedDevice;
    return device;
}
