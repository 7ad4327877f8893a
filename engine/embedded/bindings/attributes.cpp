// Dtypes, shapes and attribute values, to and from Python.

#include "objects.h"

namespace tfscope::python {

using runtime::AttrKind;
using runtime::AttrValue;
using runtime::Shape;

namespace {

PyObject* dimsAttributeName() {
    static PyObject* const name = PyUnicode_InternFromString("_dims");
    return name;
}

double toNumber(PyObject* object) {
    const double value = PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred())
        throw PythonError{};
    return value;
}

template <class Convert>
auto vectorFrom(PyObject* iterable, const Convert& convert) {
    std::vector<decltype(convert(iterable))> values;
    for (PyObject* item : Items(iterable))
        values.push_back(convert(item));
    return values;
}

Ref bytesObject(const std::string& text) {
    return Ref::steal(PyBytes_FromStringAndSize(text.data(), static_cast<Py_ssize_t>(text.size())));
}

Ref floatObject(double value) {
    return Ref::steal(PyFloat_FromDouble(value));
}

AttrKind attrKindOf(PyObject* object) {
    if (PyBool_Check(object))
        return AttrKind::Bool;
    if (PyLong_Check(object))
        return AttrKind::Int;
    if (PyFloat_Check(object))
        return AttrKind::Float;
    return PyUnicode_Check(object) || PyBytes_Check(object) ? AttrKind::String : AttrKind::Payload;
}

} // namespace

Ref wrap(DType dtype) {
    return Ref::borrow(PyList_GET_ITEM(support.dtypes, static_cast<int>(dtype)));
}

DType toDType(PyObject* object) {
    PyObject** known = PySequence_Fast_ITEMS(support.dtypes);
    for (int i = 0; i < runtime::kDTypeCount; ++i) {
        if (known[i] == object)
            return static_cast<DType>(i);
    }
    return toDType(callObject(support.asDType, object).get());
}

Ref dimsObject(const Shape& shape) {
    if (!shape.hasRank())
        return none();
    Ref dims = Ref::steal(PyTuple_New(shape.rank()));
    for (int axis = 0; axis < shape.rank(); ++axis)
        PyTuple_SET_ITEM(dims.get(), axis, (shape[axis] < 0 ? none() : integerObject(shape[axis])).release());
    return dims;
}

Ref wrap(const Shape& shape) {
    auto* type = reinterpret_cast<PyTypeObject*>(support.tensorShape);
    Ref object = Ref::steal(type->tp_alloc(type, 0));
    checkStatus(PyObject_SetAttr(object.get(), dimsAttributeName(), dimsObject(shape).get()));
    return object;
}

Shape toShape(PyObject* object) {
    const Ref shape =
        isInstance(object, support.tensorShape) ? Ref::borrow(object) : callObject(support.asShape, object);
    const Ref dims = Ref::steal(PyObject_GetAttr(shape.get(), dimsAttributeName()));
    if (dims.get() == Py_None)
        return Shape::unknown();
    runtime::Dims sizes;
    for (PyObject* size : Items(dims.get()))
        sizes.push_back(size == Py_None ? runtime::kUnknownDim : toInteger(size));
    return sizes;
}

AttrValue toAttr(PyObject* object, AttrKind kind) {
    const auto toString = [](PyObject* item) { return std::string(toText(item)); };
    switch (kind == AttrKind::None ? attrKindOf(object) : kind) {
    case AttrKind::Bool: return isTrue(object);
    case AttrKind::Int: return toInteger(object);
    case AttrKind::Float: return toNumber(object);
    case AttrKind::Type: return toDType(object);
    case AttrKind::String: return toString(object);
    case AttrKind::Shape: return toShape(object);
    case AttrKind::Tensor: return toTensor(object);
    case AttrKind::Function: return toFunction(object);
    case AttrKind::Ints: return vectorFrom(object, toInteger);
    case AttrKind::Floats: return vectorFrom(object, toNumber);
    case AttrKind::Types: return vectorFrom(object, toDType);
    case AttrKind::Strings: return vectorFrom(object, toString);
    case AttrKind::Shapes: return vectorFrom(object, toShape);
    case AttrKind::Functions: return vectorFrom(object, toFunction);
    default: return runtime::PayloadPtr(std::make_shared<PythonPayload>(object));
    }
}

Ref wrap(const AttrValue& value) {
    const auto wrapItem = [](const auto& item) { return wrap(item); };
    switch (value.kind()) {
    case AttrKind::Bool: return Ref::borrow(value.flag() ? Py_True : Py_False);
    case AttrKind::Int: return integerObject(value.integer());
    case AttrKind::Float: return floatObject(static_cast<float>(value.number()));
    case AttrKind::Type: return wrap(value.type());
    case AttrKind::String: return bytesObject(value.string());
    case AttrKind::Shape: return wrap(value.shape());
    case AttrKind::Tensor: return wrap(Value(value.tensor()));
    case AttrKind::Function: return wrap(value.function());
    case AttrKind::Ints: return listObject(value.integers(), integerObject);
    case AttrKind::Floats: return listObject(value.numbers(), floatObject);
    case AttrKind::Types: return listObject(value.types(), wrapItem);
    case AttrKind::Strings: return listObject(value.strings(), bytesObject);
    case AttrKind::Shapes: return listObject(value.shapes(), wrapItem);
    case AttrKind::Functions: return listObject(value.functions(), wrapItem);
    case AttrKind::Payload:
        if (const auto* payload = dynamic_cast<const PythonPayload*>(value.payload().get()))
            return Ref::borrow(payload->get());
        return none();
    default: return none();
    }
}

} // namespace tfscope::python
