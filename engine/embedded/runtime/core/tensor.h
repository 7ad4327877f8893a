#pragma once

#include "runtime/core/dtype.h"
#include "runtime/core/error.h"
#include "runtime/core/shape.h"

#include <atomic>
#include <memory>

namespace tfscope::runtime {

enum class Device : uint8_t { Cpu, Gpu };

/// What is statically known of the contents of a resource or variant: a variable's value, or a list's elements.
struct HandleData {
    DType dtype = DType::Invalid;
    Shape shape = Shape::unknown();
    bool trainable = false; ///< Tapes watch such a resource as soon as it is read.
};
using HandleDataPtr = std::shared_ptr<const HandleData>;

/// The element of a resource tensor (shared and mutable) or of a variant tensor (a value).
class Payload {
public:
    virtual ~Payload() = default;
    virtual HandleDataPtr handleData() const { return nullptr; }
    /// AddN and ZerosLike of a variant, for gradients. They throw unless overridden.
    virtual std::shared_ptr<Payload> plus(const Payload& other) const;
    virtual std::shared_ptr<Payload> zerosLike() const;
};
using PayloadPtr = std::shared_ptr<Payload>;

/// The owner of a GPU tensor's elements, which never change once they are written.
class DeviceMemory {
public:
    virtual ~DeviceMemory() = default;
    /// Where an address inside it lies in its copy on the host, which is made on first use.
    virtual void* onHost(const void* address) = 0;
};

/// A reference-counted handle on a dense, row-major array; the size of a pointer. Copies share the elements, so write
/// only to a tensor that you have just made or that isUnique(). Headers and buffers come from pools, elements of up to
/// 32 bytes in all lie in the header, and larger ones are 64-byte aligned (views made by slice() aside).
class Tensor {
public:
    Tensor() = default; ///< No tensor at all.
    /// Plain elements are left uninitialised. Throws unless the shape is fully known and fits in memory.
    Tensor(DType dtype, const Shape& shape);
    Tensor(const Tensor& other) noexcept : m_header(other.m_header) {
        if (m_header)
            m_header->references.fetch_add(1, std::memory_order_relaxed);
    }
    Tensor(Tensor&& other) noexcept : m_header(std::exchange(other.m_header, nullptr)) {}
    Tensor& operator=(Tensor other) noexcept {
        std::swap(m_header, other.m_header);
        return *this;
    }
    ~Tensor() {
        if (m_header)
            release(m_header);
    }

    template <class T>
    static Tensor scalar(T value) {
        Tensor result(dtypeOf<T>, Shape());
        *result.data<T>() = std::move(value);
        return result;
    }
    static Tensor zeros(DType dtype, const Shape& shape);
    /// Every element is `value`, converted to a plain dtype.
    static Tensor filled(DType dtype, const Shape& shape, double value);
    /// A vector of int32 or int64.
    static Tensor ofIntegers(std::span<const int64_t> values, DType dtype = DType::Int32);
    /// A resource or variant scalar.
    static Tensor ofPayload(DType dtype, PayloadPtr payload);
    /// Plain elements in memory that is not ours, such as a GPU's. `owner` is dropped with the last handle, and on a
    /// GPU is a DeviceMemory.
    static Tensor adopt(DType dtype, const Shape& shape, Device device, void* data, std::shared_ptr<void> owner);

    explicit operator bool() const { return m_header != nullptr; }
    DType dtype() const { return m_header->dtype; }
    Device device() const { return m_header->device; }
    const Shape& shape() const { return m_header->shape; }
    int rank() const { return static_cast<int>(m_header->shape.dims().size()); }
    int64_t dim(int axis) const { return m_header->shape.dim(axis); }
    /// The number of elements.
    int64_t size() const { return m_header->size; }
    size_t byteSize() const { return size() * sizeOf(dtype()); }

    template <class T = void>
    T* data() {
        return static_cast<T*>(m_header->device == Device::Cpu ? m_header->data : hostData());
    }
    template <class T = void>
    const T* data() const {
        return static_cast<const T*>(m_header->device == Device::Cpu ? m_header->data : hostData());
    }
    /// Where the elements are, on whichever device. data() is always on the host.
    void* address() const { return m_header->data; }

    /// One element of any real or bool dtype, converted. Throws when out of range.
    int64_t integerAt(int64_t index = 0) const;
    double numberAt(int64_t index = 0) const;
    Dims integers() const;

    /// The payload of a resource or variant scalar. Throws when it is not a T.
    template <class T>
    T& payload() const {
        T* found = dynamic_cast<T*>(anyPayload());
        if (!found)
            fail("this {} tensor does not hold what the op works on", dtype());
        return *found;
    }
    /// Null unless this is a resource or variant with one element.
    Payload* anyPayload() const;

    /// Whether nobody else can see the elements, which may then be overwritten.
    bool isUnique() const {
        return m_header->references.load(std::memory_order_acquire) == 1 && m_header->device == Device::Cpu &&
               (!m_header->base || ownsBaseAlone());
    }
    bool isSameAs(const Tensor& other) const { return m_header == other.m_header; }
    /// The same dtype, shape and bytes.
    bool hasSameContents(const Tensor& other) const;

    /// The same elements under another shape, with no copy. Throws when the counts differ.
    Tensor reshaped(const Shape& shape) const;
    /// The elements from `offset` on under a shape, with no copy. Throws when they run past the end.
    Tensor slice(int64_t offset, const Shape& shape) const;
    Tensor clone() const;

private:
    struct Header {
        std::atomic<int32_t> references;
        DType dtype;
        Device device;
        uint8_t storage;
        void* data;
        int64_t size;
        Header* base; ///< The tensor that owns a view's elements.
        Shape shape;
        alignas(16) std::byte local[32];
    };

    static Header* makeHeader(DType dtype, const Shape& shape, int64_t size);
    static void release(Header* header) noexcept;
    bool ownsBaseAlone() const;
    void* hostData() const;

    Header* m_header = nullptr;
};

using Tensors = SmallVector<Tensor, 4>;

/// Copies `count` elements of any dtype, strings and handles included. Offsets count elements.
void copyElements(Tensor& to, int64_t toOffset, const Tensor& from, int64_t fromOffset, int64_t count);

} // namespace tfscope::runtime
