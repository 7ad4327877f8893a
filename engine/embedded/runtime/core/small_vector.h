#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <span>
#include <utility>

namespace tfscope::runtime {

/// A vector that keeps its first N elements inside the object.
template <class T, unsigned N>
class SmallVector {
public:
    using value_type = T;

    SmallVector() {} // Not defaulted, so that value-initialisation leaves the storage untouched.
    explicit SmallVector(size_t count) { resize(count); }
    SmallVector(size_t count, const T& value) { resize(count, value); }
    SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
    explicit SmallVector(std::span<const T> items) { append(items); }
    SmallVector(const SmallVector& other) { append(other); }
    SmallVector(SmallVector&& other) noexcept { steal(other); }
    ~SmallVector() { release(); }

    SmallVector& operator=(const SmallVector& other) {
        if (this != &other) {
            clear();
            append(other);
        }
        return *this;
    }
    SmallVector& operator=(SmallVector&& other) noexcept {
        if (this != &other) {
            release();
            steal(other);
        }
        return *this;
    }

    size_t size() const { return m_size; }
    bool empty() const { return m_size == 0; }
    T* data() { return m_data; }
    const T* data() const { return m_data; }
    T* begin() { return m_data; }
    T* end() { return m_data + m_size; }
    const T* begin() const { return m_data; }
    const T* end() const { return m_data + m_size; }
    T& operator[](size_t index) { return m_data[index]; }
    const T& operator[](size_t index) const { return m_data[index]; }
    T& front() { return m_data[0]; }
    const T& front() const { return m_data[0]; }
    T& back() { return m_data[m_size - 1]; }
    const T& back() const { return m_data[m_size - 1]; }

    void push_back(T value) {
        reserve(m_size + 1);
        new (m_data + m_size++) T(std::move(value));
    }
    void pop_back() { m_data[--m_size].~T(); }
    /// `items` must not be part of this vector.
    void append(std::span<const T> items) {
        reserve(m_size + items.size());
        for (const T& item : items)
            new (m_data + m_size++) T(item);
    }
    void insertAt(size_t index, T value) {
        push_back(std::move(value));
        for (size_t i = m_size - 1; i > index; --i)
            std::swap(m_data[i], m_data[i - 1]);
    }
    void eraseAt(size_t index) {
        for (size_t i = index + 1; i < m_size; ++i)
            m_data[i - 1] = std::move(m_data[i]);
        pop_back();
    }
    void resize(size_t count, const T& value = T()) {
        reserve(count);
        while (m_size > count)
            pop_back();
        while (m_size < count)
            new (m_data + m_size++) T(value);
    }
    void clear() {
        while (m_size > 0)
            pop_back();
    }
    void reserve(size_t count) {
        if (count > m_capacity) [[unlikely]]
            grow(count);
    }

    friend bool operator==(const SmallVector& a, const SmallVector& b) {
        if (a.m_size != b.m_size)
            return false;
        for (size_t i = 0; i < a.m_size; ++i) {
            if (!(a[i] == b[i]))
                return false;
        }
        return true;
    }

private:
    T* local() { return reinterpret_cast<T*>(m_local); }

    void moveInto(T* target) {
        for (size_t i = 0; i < m_size; ++i) {
            new (target + i) T(std::move(m_data[i]));
            m_data[i].~T();
        }
    }
    [[gnu::noinline]] void grow(size_t count) {
        const size_t capacity = count > 2 * size_t{m_capacity} ? count : 2 * size_t{m_capacity};
        T* larger = static_cast<T*>(::operator new(capacity * sizeof(T))); // NOLINT(bugprone-sizeof-expression)
        moveInto(larger);
        if (m_capacity > N)
            ::operator delete(m_data);
        m_data = larger;
        m_capacity = static_cast<uint32_t>(capacity);
    }
    void release() {
        clear();
        if (m_capacity > N)
            ::operator delete(m_data);
    }
    void steal(SmallVector& other) {
        m_size = other.m_size;
        m_capacity = other.m_capacity;
        m_data = m_capacity > N ? other.m_data : local();
        if (m_capacity == N)
            other.moveInto(m_data);
        other.m_data = other.local();
        other.m_size = 0;
        other.m_capacity = N;
    }

    T* m_data = local();
    uint32_t m_size = 0;
    uint32_t m_capacity = N;
    alignas(T) std::byte m_local[sizeof(T[N])];
};

} // namespace tfscope::runtime
