#include "runtime/core/tensor.h"

#include "runtime/core/memory.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime {

namespace {

enum TensorStorage : uint8_t { InHeader, InBlock, InBase, InOwner };

int64_t checkedElementCount(const Shape& shape) {
    const int64_t count = shape.elementCount();
    if (count < 0)
        fail("a tensor cannot have the shape {}", shape);
    if (count > (int64_t{1} << 56))
        fail(ErrorCode::ResourceExhausted, "there is no memory for a tensor of shape {}", shape);
    return count;
}

template <class Result>
Result convertedElement(const Tensor& tensor, int64_t index) {
    if (index < 0 || index >= tensor.size())
        fail("element {} is missing from a tensor of shape {}", index, tensor.shape());
    Result result{};
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here.
    visitRealOrBool(tensor.dtype(), [&]<class T>(T) { result = static_cast<Result>(tensor.data<T>()[index]); });
    return result;
}

} // namespace

PayloadPtr Payload::plus(const Payload&) const {
    fail("variants of this kind cannot be added");
}

PayloadPtr Payload::zerosLike() const {
    fail("variants of this kind have no zero");
}

Tensor::Header* Tensor::makeHeader(DType dtype, const Shape& shape, int64_t size) {
    auto* header = new (allocateBlock(sizeof(Header))) Header;
    header->references.store(1, std::memory_order_relaxed);
    header->dtype = dtype;
    header->device = Device::Cpu;
    header->storage = InHeader;
    header->data = header->local;
    header->size = size;
    header->base = nullptr;
    header->shape = shape;
    return header;
}

Tensor::Tensor(DType dtype, const Shape& shape) {
    const int64_t count = checkedElementCount(shape);
    const size_t bytes = count * sizeOf(dtype);
    void* block = bytes > sizeof(Header::local) ? allocateBlock(bytes) : nullptr;
    m_header = makeHeader(dtype, shape, count);
    if (block) {
        m_header->storage = InBlock;
        m_header->data = block;
    }
    if (dtype == DType::String)
        std::uninitialized_default_construct_n(data<std::string>(), count);
    else if (kHandleTypes.contains(dtype))
        std::uninitialized_default_construct_n(data<PayloadPtr>(), count);
}

void Tensor::release(Header* header) noexcept {
    // The only holder need not pay for an atomic update.
    if (header->references.load(std::memory_order_acquire) != 1 &&
        header->references.fetch_sub(1, std::memory_order_acq_rel) != 1)
        return;
    if (header->storage == InBase)
        release(header->base);
    else if (header->storage == InOwner)
        std::destroy_at(reinterpret_cast<std::shared_ptr<void>*>(header->local));
    else if (header->dtype == DType::String)
        std::destroy_n(static_cast<std::string*>(header->data), header->size);
    else if (kHandleTypes.contains(header->dtype))
        std::destroy_n(static_cast<PayloadPtr*>(header->data), header->size);
    if (header->storage == InBlock)
        freeBlock(header->data, header->size * sizeOf(header->dtype));
    header->~Header();
    freeBlock(header, sizeof(Header));
}

bool Tensor::ownsBaseAlone() const {
    return m_header->base->references.load(std::memory_order_acquire) == 1;
}

void* Tensor::hostData() const {
    const Header* owning = m_header->base ? m_header->base : m_header;
    void* owner = reinterpret_cast<const std::shared_ptr<void>*>(owning->local)->get();
    return static_cast<DeviceMemory*>(owner)->onHost(m_header->data);
}

Tensor Tensor::zeros(DType dtype, const Shape& shape) {
    Tensor result(dtype, shape);
    if (kPlainTypes.contains(dtype))
        std::memset(result.data(), 0, result.byteSize());
    return result;
}

Tensor Tensor::filled(DType dtype, const Shape& shape, double value) {
    Tensor result(dtype, shape);
    const auto fill = [&]<class T>(T) { std::fill_n(result.data<T>(), result.size(), static_cast<T>(value)); };
    if (kComplexTypes.contains(dtype))
        visitAmong<std::complex<float>, std::complex<double>>(dtype, fill);
    else
        visitRealOrBool(dtype, fill);
    return result;
}

Tensor Tensor::ofIntegers(std::span<const int64_t> values, DType dtype) {
    Tensor result(dtype, Shape{static_cast<int64_t>(values.size())});
    visitAmong<int32_t, int64_t>(dtype, [&]<class T>(T) { std::copy(values.begin(), values.end(), result.data<T>()); });
    return result;
}

Tensor Tensor::ofPayload(DType dtype, PayloadPtr payload) {
    Tensor result(dtype, Shape());
    *result.data<PayloadPtr>() = std::move(payload);
    return result;
}

Tensor Tensor::adopt(DType dtype, const Shape& shape, Device device, void* data, std::shared_ptr<void> owner) {
    Tensor result;
    result.m_header = makeHeader(dtype, shape, checkedElementCount(shape));
    result.m_header->device = device;
    result.m_header->storage = InOwner;
    result.m_header->data = data;
    new (result.m_header->local) std::shared_ptr<void>(std::move(owner));
    return result;
}

int64_t Tensor::integerAt(int64_t index) const {
    return convertedElement<int64_t>(*this, index);
}

double Tensor::numberAt(int64_t index) const {
    return convertedElement<double>(*this, index);
}

Dims Tensor::integers() const {
    Dims values(size());
    visitRealOrBool(dtype(), [&]<class T>(T) {
        std::transform(data<T>(), data<T>() + size(), values.begin(), [](T x) { return static_cast<int64_t>(x); });
    });
    return values;
}

Payload* Tensor::anyPayload() const {
    return kHandleTypes.contains(dtype()) && size() == 1 ? data<PayloadPtr>()->get() : nullptr;
}

bool Tensor::hasSameContents(const Tensor& other) const {
    if (isSameAs(other))
        return true;
    if (dtype() != other.dtype() || shape() != other.shape())
        return false;
    if (dtype() == DType::String)
        return std::equal(data<std::string>(), data<std::string>() + size(), other.data<std::string>());
    return std::memcmp(data(), other.data(), byteSize()) == 0;
}

Tensor Tensor::reshaped(const Shape& shape) const {
    if (shape.elementCount() != size())
        fail("a tensor of shape {} cannot take the shape {}", this->shape(), shape);
    return shape == this->shape() ? *this : slice(0, shape);
}

Tensor Tensor::slice(int64_t offset, const Shape& shape) const {
    const int64_t count = checkedElementCount(shape);
    if (offset < 0 || offset > size() - count)
        fail("{} elements from {} on are not inside a tensor of shape {}", count, offset, this->shape());
    Tensor view;
    view.m_header = makeHeader(dtype(), shape, count);
    view.m_header->device = device();
    view.m_header->storage = InBase;
    view.m_header->data = static_cast<std::byte*>(m_header->data) + offset * sizeOf(dtype());
    view.m_header->base = m_header->base ? m_header->base : m_header;
    view.m_header->base->references.fetch_add(1, std::memory_order_relaxed);
    return view;
}

Tensor Tensor::clone() const {
    Tensor copy(dtype(), shape());
    copyElements(copy, 0, *this, 0, size());
    return copy;
}

void copyElements(Tensor& to, int64_t toOffset, const Tensor& from, int64_t fromOffset, int64_t count) {
    if (to.dtype() != from.dtype() || count < 0 || toOffset < 0 || fromOffset < 0 || count > to.size() - toOffset ||
        count > from.size() - fromOffset)
        fail("cannot copy {} elements from {} {} to {} {}", count, from.dtype(), from.shape(), to.dtype(), to.shape());
    const size_t width = sizeOf(to.dtype());
    if (to.dtype() == DType::String)
        std::copy_n(from.data<std::string>() + fromOffset, count, to.data<std::string>() + toOffset);
    else if (kHandleTypes.contains(to.dtype()))
        std::copy_n(from.data<PayloadPtr>() + fromOffset, count, to.data<PayloadPtr>() + toOffset);
    else
        std::memmove(to.data<std::byte>() + toOffset * width, from.data<std::byte>() + fromOffset * width,
                     count * width);
}

} // namespace tfscope::runtime
