#pragma once

#include "../device.h"

#include <functional>
#include <memory>
#include <random>

namespace tfscope::cuda {

/// Puts test data on a device, and judges what comes back.
class Bench {
public:
    explicit Bench(Device& target) : device(target) {}

    template <class T>
    std::vector<T> random(size_t count, double low = -2, double high = 2) {
        std::vector<T> values(count);
        for (T& value : values)
            value = static_cast<T>(std::uniform_real_distribution<double>(low, high)(m_random));
        return values;
    }

    template <class T>
    T* room(size_t count) {
        m_memory.emplace_back(device.allocate(count * sizeof(T)), [this](void* memory) { device.release(memory); });
        return static_cast<T*>(m_memory.back().get());
    }

    template <class T>
    T* put(const std::vector<T>& values) {
        T* memory = room<T>(values.size());
        device.upload(memory, values.data(), values.size() * sizeof(T));
        return memory;
    }

    /// Compares `count` elements on the device with `expected(index)`.
    template <class T>
    void expect(const std::string& what, const T* memory, size_t count, const std::function<double(size_t)>& expected) {
        const std::unique_ptr<T[]> got(new T[count]);
        device.download(got.get(), memory, count * sizeof(T));
        const double tolerance = sizeof(T) == 4 ? 2e-4 : 1e-9;
        size_t wrong = 0;
        for (size_t index = 0; index < count; ++index)
            wrong += !(std::abs(static_cast<double>(got[index]) - expected(index)) <=
                       tolerance * (1 + std::abs(expected(index))));
        judge(wrong == 0, what + ": " + std::to_string(wrong) + " of " + std::to_string(count) + " elements are wrong");
    }

    void judge(bool good, const std::string& complaint) {
        ++(good ? passed : failed);
        if (!good)
            std::printf("FAILED %s\n", complaint.c_str());
    }

    Device& device;
    int passed = 0;
    int failed = 0;

private:
    std::mt19937 m_random{1};
    std::vector<std::shared_ptr<void>> m_memory;
};

/// Runs each kernel of the catalogue, and cuBLAS, against a reference that shares no code with it.
void checkKernels(Bench& bench);

} // namespace tfscope::cuda
