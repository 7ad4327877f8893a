#pragma once

// What the files of the extension share: its object layouts, and small helpers over the C API.

#include "bindings.h"

namespace tfscope::python {

using runtime::DType;
using runtime::Value;

struct TensorObject {
    PyObject base;
    Value value;
    PyObject* attributes;
    PyObject* weakReferences;
};

/// The base of tf.Variable.
struct VariableObject {
    PyObject base;
    Value handle;
    runtime::HandleDataPtr declared;
};

/// The extension's types, and what the stand-in package lends it through `configure`.
struct Support {
    PyTypeObject* tensor;
    PyTypeObject* eagerTensor;
    PyTypeObject* symbolicTensor;
    PyTypeObject* variable;

    PyObject* dtypes; ///< A list, by enum value.
    PyObject* asDType;
    PyObject* tensorShape;
    PyObject* asShape;
    PyObject* indexedSlices;
    PyObject* makeError;
    PyObject* ndarray;
    PyObject* numpyScalar;
    PyObject* convertRegistered;
    PyObject* plainValue;
    PyObject* describeArgument;
};
extern Support support;

inline bool isTensor(PyObject* object) {
    return Py_TYPE(object) == support.eagerTensor || Py_TYPE(object) == support.symbolicTensor;
}
inline const Value& valueOf(PyObject* tensor) {
    return reinterpret_cast<TensorObject*>(tensor)->value;
}
inline bool isInstance(PyObject* object, PyObject* type) {
    return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type)) != 0;
}
inline bool isArray(PyObject* object) {
    return isInstance(object, support.ndarray) || isInstance(object, support.numpyScalar);
}
/// Null unless it is a variable that has been given its handle.
inline VariableObject* asVariable(PyObject* object) {
    auto* variable = reinterpret_cast<VariableObject*>(object);
    return PyObject_TypeCheck(object, support.variable) && variable->declared ? variable : nullptr;
}
Value readVariable(const VariableObject& variable);

inline Ref none() {
    return Ref::borrow(Py_None);
}
inline Ref integerObject(int64_t value) {
    return Ref::steal(PyLong_FromLongLong(value));
}
inline Ref textObject(std::string_view text) {
    return Ref::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}
inline Ref attributeOf(PyObject* object, const char* name) {
    return Ref::steal(PyObject_GetAttrString(object, name));
}
inline void checkStatus(int status) {
    if (status < 0)
        throw PythonError{};
}
inline bool isTrue(PyObject* object) {
    const int answer = PyObject_IsTrue(object);
    checkStatus(answer);
    return answer != 0;
}
int64_t toInteger(PyObject* object);
/// Of a str or bytes, and valid while that lives.
std::string_view toText(PyObject* object);

template <class... Objects>
Ref callObject(PyObject* callable, Objects*... arguments) {
    return Ref::steal(PyObject_CallFunctionObjArgs(callable, arguments..., nullptr));
}
template <class... Objects>
Ref callMethod(PyObject* object, const char* name, Objects*... arguments) {
    return callObject(attributeOf(object, name).get(), arguments...);
}

/// The items of any sequence or iterable, as they are now.
class Items {
public:
    explicit Items(PyObject* iterable) : m_tuple(Ref::steal(PySequence_Tuple(iterable))) {}
    size_t size() const { return PyTuple_GET_SIZE(m_tuple.get()); }
    PyObject* const* begin() const { return PySequence_Fast_ITEMS(m_tuple.get()); }
    PyObject* const* end() const { return begin() + size(); }
    PyObject* operator[](size_t index) const { return begin()[index]; }

private:
    Ref m_tuple;
};

template <class Range, class Convert>
Ref listObject(const Range& items, const Convert& convert) {
    Ref list = Ref::steal(PyList_New(static_cast<Py_ssize_t>(std::size(items))));
    Py_ssize_t index = 0;
    for (const auto& item : items)
        PyList_SET_ITEM(list.get(), index++, convert(item).release());
    return list;
}
Ref wrapAll(std::span<const Value> values);
runtime::Values toValues(PyObject* iterable);

Ref wrap(DType dtype);
/// Invalid for None.
DType toDType(PyObject* object);
/// A tuple with None for what is unknown, or None for an unknown rank.
Ref dimsObject(const runtime::Shape& shape);
Ref wrap(const runtime::Shape& shape);
runtime::Shape toShape(PyObject* object);
/// A tf.Operation.
Ref wrap(runtime::Node& node);

Ref wrap(const runtime::AttrValue& value);
/// With no kind, it goes by the object's type.
runtime::AttrValue toAttr(PyObject* object, runtime::AttrKind kind);
/// `function(*upstream)` gives a gradient for each input; a missing gradient is None.
std::shared_ptr<const runtime::CustomGradient> toCustomGradient(PyObject* function);

/// As tf.convert_to_tensor. `hint` is used where the object can take it, and `name` names the node, if one is made.
Value convertToValue(PyObject* object, DType dtype, DType hint, std::string_view name);
/// No tensor unless the object is a Python int or float that can take the dtype.
runtime::Tensor numberAsTensor(PyObject* object, DType dtype);
/// That of the first tensor or variable in nested lists and tuples, or Invalid.
DType dtypeOfTensorsIn(PyObject* object);

/// Applies an op to Python objects, one for each of its input arguments, converting them as TensorFlow does.
runtime::Values applyToObjects(const runtime::OpDef& op, std::span<PyObject* const> arguments, runtime::Attrs attrs,
                               runtime::ApplyOptions options);

/// Operators, for tensors and variables.
std::vector<PyType_Slot> operatorSlots();

PyTypeObject* addType(PyObject* module, const char* name, size_t size, unsigned flags, std::vector<PyType_Slot> slots,
                      PyTypeObject* base = nullptr);

template <class Function>
PyType_Slot slot(int id, Function* function) {
    return {id, reinterpret_cast<void*>(function)};
}

/// For a table entry of a METH_FASTCALL function.
template <class Function>
PyCFunction asCFunction(Function* function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

/// The end of a tp_dealloc.
inline void freeObject(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

} // namespace tfscope::python
