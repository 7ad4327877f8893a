#pragma once

#include "runtime/core/tensor.h"

#include <concepts>
#include <vector>

namespace tfscope::runtime {

class Function;
using FunctionPtr = std::shared_ptr<const Function>;

enum class AttrKind : uint8_t {
    None,
    Bool,
    Int,
    Float,
    Type,
    String,
    Shape,
    Tensor,
    Function,
    Ints,
    Floats,
    Types,
    Strings,
    Shapes,
    Functions,
    Payload, ///< Something of this process, such as a Python callable. GraphDef does not carry it.
};

/// An immutable attribute value, cheap to copy. Each accessor throws on a value of another kind.
class AttrValue {
public:
    AttrValue() = default;
    AttrValue(bool value) : m_kind(AttrKind::Bool), m_integer(value) {}
    template <std::integral T>
    AttrValue(T value) : m_kind(AttrKind::Int), m_integer(static_cast<int64_t>(value)) {}
    AttrValue(double value) : m_kind(AttrKind::Float), m_number(value) {}
    AttrValue(DType value) : m_kind(AttrKind::Type), m_integer(static_cast<int64_t>(value)) {}
    AttrValue(const char* value);
    AttrValue(std::string value);
    AttrValue(Shape value);
    AttrValue(Tensor value) : m_kind(AttrKind::Tensor), m_tensor(std::move(value)) {}
    AttrValue(FunctionPtr value);
    AttrValue(std::vector<int64_t> values);
    AttrValue(std::vector<double> values);
    AttrValue(std::vector<DType> values);
    AttrValue(std::vector<std::string> values);
    AttrValue(std::vector<Shape> values);
    AttrValue(std::vector<FunctionPtr> values);
    AttrValue(PayloadPtr value);

    AttrKind kind() const { return m_kind; }
    bool flag() const { return expect(AttrKind::Bool).m_integer != 0; }
    int64_t integer() const { return expect(AttrKind::Int).m_integer; }
    double number() const { return expect(AttrKind::Float).m_number; }
    DType type() const { return static_cast<DType>(expect(AttrKind::Type).m_integer); }
    const std::string& string() const { return boxed<std::string>(AttrKind::String); }
    const Shape& shape() const { return boxed<Shape>(AttrKind::Shape); }
    const Tensor& tensor() const { return expect(AttrKind::Tensor).m_tensor; }
    const FunctionPtr& function() const { return boxed<FunctionPtr>(AttrKind::Function); }
    const std::vector<int64_t>& integers() const { return boxed<std::vector<int64_t>>(AttrKind::Ints); }
    const std::vector<double>& numbers() const { return boxed<std::vector<double>>(AttrKind::Floats); }
    const std::vector<DType>& types() const { return boxed<std::vector<DType>>(AttrKind::Types); }
    const std::vector<std::string>& strings() const { return boxed<std::vector<std::string>>(AttrKind::Strings); }
    const std::vector<Shape>& shapes() const { return boxed<std::vector<Shape>>(AttrKind::Shapes); }
    const std::vector<FunctionPtr>& functions() const { return boxed<std::vector<FunctionPtr>>(AttrKind::Functions); }
    const PayloadPtr& payload() const { return boxed<PayloadPtr>(AttrKind::Payload); }

    bool operator==(const AttrValue& other) const;

private:
    [[noreturn]] void failKind(AttrKind wanted) const;
    const AttrValue& expect(AttrKind wanted) const {
        if (m_kind != wanted)
            failKind(wanted);
        return *this;
    }
    template <class T>
    const T& boxed(AttrKind wanted) const {
        return *static_cast<const T*>(expect(wanted).m_box.get());
    }

    AttrKind m_kind = AttrKind::None;
    union {
        int64_t m_integer = 0;
        double m_number;
    };
    Tensor m_tensor;
    std::shared_ptr<const void> m_box;
};

struct Attr {
    std::string_view name; ///< A literal, or the result of intern().
    AttrValue value;
    bool operator==(const Attr&) const = default;
};

/// The attributes that were given to one use of an op. Defaults, and what the inputs imply (T, N), are left out.
class Attrs {
public:
    Attrs();
    Attrs(std::initializer_list<Attr> items);
    Attrs(const Attrs&);
    Attrs(Attrs&&) noexcept;
    Attrs& operator=(const Attrs&);
    Attrs& operator=(Attrs&&) noexcept;
    ~Attrs();

    const AttrValue* find(std::string_view name) const;
    void set(std::string_view name, AttrValue value);
    bool empty() const { return m_items.empty(); }
    const Attr* begin() const { return m_items.begin(); }
    const Attr* end() const { return m_items.end(); }
    bool operator==(const Attrs& other) const;

private:
    SmallVector<Attr, 1> m_items;
};

/// A copy of `text` that lasts as long as the process.
std::string_view intern(std::string_view text);

} // namespace tfscope::runtime
