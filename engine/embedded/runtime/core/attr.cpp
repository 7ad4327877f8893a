#include "runtime/core/attr.h"

#include <algorithm>
#include <mutex>
#include <set>

namespace tfscope::runtime {

namespace {

template <class T>
std::shared_ptr<const void> boxAttr(T value) {
    return std::make_shared<T>(std::move(value));
}

} // namespace

AttrValue::AttrValue(const char* value) : AttrValue(std::string(value)) {}
AttrValue::AttrValue(std::string value) : m_kind(AttrKind::String), m_box(boxAttr(std::move(value))) {}
AttrValue::AttrValue(Shape value) : m_kind(AttrKind::Shape), m_box(boxAttr(std::move(value))) {}
AttrValue::AttrValue(FunctionPtr value) : m_kind(AttrKind::Function), m_box(boxAttr(std::move(value))) {}
AttrValue::AttrValue(std::vector<int64_t> values) : m_kind(AttrKind::Ints), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(std::vector<double> values) : m_kind(AttrKind::Floats), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(std::vector<DType> values) : m_kind(AttrKind::Types), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(std::vector<std::string> values) : m_kind(AttrKind::Strings), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(std::vector<Shape> values) : m_kind(AttrKind::Shapes), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(std::vector<FunctionPtr> values)
    : m_kind(AttrKind::Functions), m_box(boxAttr(std::move(values))) {}
AttrValue::AttrValue(PayloadPtr value) : m_kind(AttrKind::Payload), m_box(boxAttr(std::move(value))) {}

bool AttrValue::operator==(const AttrValue& other) const {
    if (m_kind != other.m_kind)
        return false;
    switch (m_kind) {
    case AttrKind::None: return true;
    case AttrKind::Bool:
    case AttrKind::Int:
    case AttrKind::Type: return m_integer == other.m_integer;
    case AttrKind::Float: return m_number == other.m_number;
    case AttrKind::String: return string() == other.string();
    case AttrKind::Shape: return shape() == other.shape();
    case AttrKind::Tensor: return m_tensor.hasSameContents(other.m_tensor);
    case AttrKind::Function: return function() == other.function();
    case AttrKind::Ints: return integers() == other.integers();
    case AttrKind::Floats: return numbers() == other.numbers();
    case AttrKind::Types: return types() == other.types();
    case AttrKind::Strings: return strings() == other.strings();
    case AttrKind::Shapes: return shapes() == other.shapes();
    case AttrKind::Functions: return functions() == other.functions();
    case AttrKind::Payload: return payload() == other.payload();
    }
    return false;
}

void AttrValue::failKind(AttrKind wanted) const {
    static constexpr std::string_view names[] = {
        "nothing",        "bool",     "int",       "float",       "type",       "string",       "shape",
        "tensor",         "function", "list(int)", "list(float)", "list(type)", "list(string)", "list(shape)",
        "list(function)", "object"};
    fail("an attribute holds {} where {} is needed", names[static_cast<int>(m_kind)], names[static_cast<int>(wanted)]);
}

Attrs::Attrs() = default;
Attrs::Attrs(std::initializer_list<Attr> items) : m_items(items) {}
Attrs::Attrs(const Attrs&) = default;
Attrs::Attrs(Attrs&&) noexcept = default;
Attrs& Attrs::operator=(const Attrs&) = default;
Attrs& Attrs::operator=(Attrs&&) noexcept = default;
Attrs::~Attrs() = default;

const AttrValue* Attrs::find(std::string_view name) const {
    for (const Attr& item : m_items) {
        if (item.name == name)
            return &item.value;
    }
    return nullptr;
}

void Attrs::set(std::string_view name, AttrValue value) {
    for (Attr& item : m_items) {
        if (item.name == name) {
            item.value = std::move(value);
            return;
        }
    }
    m_items.push_back({name, std::move(value)});
}

bool Attrs::operator==(const Attrs& other) const {
    return std::is_permutation(begin(), end(), other.begin(), other.end());
}

std::string_view intern(std::string_view text) {
    static std::mutex mutex;
    static auto& texts = *new std::set<std::string, std::less<>>;
    const std::lock_guard lock(mutex);
    const auto found = texts.find(text);
    return found != texts.end() ? *found : *texts.emplace(text).first;
}

} // namespace tfscope::runtime
