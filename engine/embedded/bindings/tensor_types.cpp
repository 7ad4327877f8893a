// The Python types of tensors and variables. The stand-in package adds their slower methods.

#include "objects.h"

#include <structmember.h>

#include <unordered_map>

namespace tfscope::python {

namespace {

struct OutputHash {
    size_t operator()(const runtime::Output& output) const { return std::hash<void*>()(output.node) + output.index; }
};

/// A symbolic tensor is one Python object for as long as anything refers to it.
auto& liveSymbolicTensors = *new std::unordered_map<runtime::Output, PyObject*, OutputHash>;

void deallocateTensor(PyObject* self) {
    auto* tensor = reinterpret_cast<TensorObject*>(self);
    if (tensor->value.node())
        liveSymbolicTensors.erase(tensor->value.output());
    if (tensor->weakReferences)
        PyObject_ClearWeakRefs(self);
    Py_XDECREF(tensor->attributes);
    tensor->value.~Value();
    freeObject(self);
}

PyObject* refuseConstruction(PyTypeObject*, PyObject*, PyObject*) {
    PyErr_SetString(PyExc_TypeError, "tensors are made by ops, such as tf.constant");
    return nullptr;
}

template <Ref (*Read)(const Value&)>
PyObject* tensorGetter(PyObject* self, void*) {
    return guarded([&] { return Read(valueOf(self)); });
}

Ref tensorDType(const Value& value) {
    return wrap(value.dtype());
}
Ref tensorShape(const Value& value) {
    return wrap(value.shape());
}
Ref tensorDims(const Value& value) {
    return dimsObject(value.shape());
}
Ref tensorRank(const Value& value) {
    return value.rank() < 0 ? none() : integerObject(value.rank());
}
Ref tensorId(const Value& value) {
    return integerObject(static_cast<int64_t>(value.id()));
}
Ref tensorOperation(const Value& value) {
    return wrap(*value.node());
}
Ref tensorGraph(const Value& value) {
    return wrap(value.graph());
}
Ref tensorIndex(const Value& value) {
    return integerObject(value.output().index);
}

Ref tensorHandleData(const Value& value) {
    const runtime::HandleDataPtr handle = value.handle();
    if (!handle || handle->dtype == DType::Invalid)
        return none();
    return Ref::steal(PyTuple_Pack(2, wrap(handle->dtype).get(), wrap(handle->shape).get()));
}

Ref tensorStrings(const Value& value) {
    const runtime::Tensor& tensor = value.tensor();
    const size_t count = tensor.dtype() == DType::String ? tensor.size() : 0;
    return listObject(std::span(tensor.data<std::string>(), count), [](const std::string& text) {
        return Ref::steal(PyBytes_FromStringAndSize(text.data(), static_cast<Py_ssize_t>(text.size())));
    });
}

runtime::ValueType& tracedTypeOf(PyObject* tensor) {
    const Value& value = valueOf(tensor);
    if (!value.node())
        runtime::fail(runtime::ErrorCode::TypeError, "only a symbolic tensor's type can be refined");
    return value.node()->outputs[value.output().index];
}

int setHandleData(PyObject* self, PyObject* given, void*) {
    PyObject* done = guarded([&] {
        runtime::HandleDataPtr& handle = tracedTypeOf(self).handle;
        if (!given || given == Py_None) {
            handle = nullptr;
        } else {
            const Items parts(given);
            if (parts.size() < 2)
                runtime::fail(runtime::ErrorCode::ValueError, "handle data is a dtype and a shape");
            const bool trainable = parts.size() > 2 ? isTrue(parts[2]) : handle && handle->trainable;
            handle = std::make_shared<runtime::HandleData>(
                runtime::HandleData{toDType(parts[0]), toShape(parts[1]), trainable});
        }
        return none();
    });
    Py_XDECREF(done);
    return done ? 0 : -1;
}

PyObject* setTensorShape(PyObject* self, PyObject* given) {
    return guarded([&] {
        const runtime::Shape shape = toShape(given);
        const auto merged = valueOf(self).shape().mergedWith(shape);
        if (!merged)
            runtime::fail(runtime::ErrorCode::ValueError, "a tensor of shape {} cannot be given the shape {}",
                          valueOf(self).shape(), shape);
        if (valueOf(self).node())
            tracedTypeOf(self).shape = *merged;
        return none();
    });
}

const char* bufferFormatOf(DType dtype) {
    switch (dtype) {
    case DType::Float16: return "e";
    case DType::Float32: return "f";
    case DType::Float64: return "d";
    case DType::Int8: return "b";
    case DType::Int16: return "h";
    case DType::Int32: return "i";
    case DType::Int64: return "l";
    case DType::UInt8: return "B";
    case DType::UInt16: return "H";
    case DType::UInt32: return "I";
    case DType::UInt64: return "L";
    case DType::Bool: return "?";
    case DType::Complex64: return "Zf";
    case DType::Complex128: return "Zd";
    default: return nullptr;
    }
}

int getTensorBuffer(PyObject* self, Py_buffer* view, int flags) {
    const runtime::Tensor& tensor = valueOf(self).tensor();
    const char* format = bufferFormatOf(tensor.dtype());
    if (!format || (flags & PyBUF_WRITABLE) != 0) {
        view->obj = nullptr;
        PyErr_SetString(PyExc_BufferError, "only a tensor of NumPy's numbers is a buffer, and it is read-only");
        return -1;
    }
    static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));
    auto* strides = new Py_ssize_t[tensor.rank() + 1];
    strides[tensor.rank()] = static_cast<Py_ssize_t>(sizeOf(tensor.dtype()));
    for (int axis = tensor.rank(); axis-- > 0;)
        strides[axis] = strides[axis + 1] * tensor.shape()[axis];
    *view = {.buf = const_cast<void*>(tensor.data()),
             .obj = Ref::borrow(self).release(),
             .len = static_cast<Py_ssize_t>(tensor.byteSize()),
             .itemsize = strides[tensor.rank()],
             .readonly = 1,
             .ndim = tensor.rank(),
             .format = const_cast<char*>(format),
             .shape = const_cast<Py_ssize_t*>(tensor.shape().begin()),
             .strides = strides + 1,
             .internal = strides};
    return 0;
}

void releaseTensorBuffer(PyObject*, Py_buffer* view) {
    delete[] static_cast<Py_ssize_t*>(view->internal);
}

int eagerTensorTruth(PyObject* self) {
    const runtime::Tensor& tensor = valueOf(self).tensor();
    if (tensor.dtype() == DType::Bool && tensor.size() == 1)
        return *tensor.data<bool>();
    PyObject* array = PyObject_CallMethod(self, "numpy", nullptr);
    const int answer = array ? PyObject_IsTrue(array) : -1;
    Py_XDECREF(array);
    return answer;
}

PyObject* newVariable(PyTypeObject* type, PyObject*, PyObject*) {
    auto* variable = reinterpret_cast<VariableObject*>(type->tp_alloc(type, 0));
    if (variable) {
        new (&variable->handle) Value;
        new (&variable->declared) runtime::HandleDataPtr;
    }
    return reinterpret_cast<PyObject*>(variable);
}

void deallocateVariable(PyObject* self) {
    auto* variable = reinterpret_cast<VariableObject*>(self);
    std::destroy_at(&variable->handle);
    std::destroy_at(&variable->declared);
    freeObject(self);
}

PyObject* bindVariable(PyObject* self, PyObject* handle) {
    return guarded([&] {
        if (!isTensor(handle) || valueOf(handle).dtype() != DType::Resource || !valueOf(handle).handle())
            runtime::fail(runtime::ErrorCode::TypeError, "this is not the handle of a variable");
        auto* variable = reinterpret_cast<VariableObject*>(self);
        variable->handle = valueOf(handle);
        variable->declared = variable->handle.handle();
        return none();
    });
}

void addTensorTypes(PyObject* module) {
    static PyGetSetDef properties[] = {{"dtype", tensorGetter<tensorDType>},
                                       {"shape", tensorGetter<tensorShape>},
                                       {"ndim", tensorGetter<tensorRank>},
                                       {"_dims", tensorGetter<tensorDims>},
                                       {"_id", tensorGetter<tensorId>},
                                       {"_handle_data", tensorGetter<tensorHandleData>, setHandleData},
                                       {}};
    static PyMemberDef offsets[] = {
        {"__dictoffset__", T_PYSSIZET, sizeof(PyObject) + sizeof(Value), READONLY},
        {"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject) + sizeof(Value) + sizeof(PyObject*), READONLY},
        {}};
    static PyMethodDef methods[] = {{"set_shape", setTensorShape, METH_O}, {}};
    std::vector<PyType_Slot> slots = operatorSlots();
    slots.insert(slots.end(),
                 {slot(Py_tp_new, refuseConstruction), slot(Py_tp_dealloc, deallocateTensor),
                  slot(Py_tp_getset, properties), slot(Py_tp_members, offsets), slot(Py_tp_methods, methods)});
    support.tensor = addType(module, "tensorflow.Tensor", sizeof(TensorObject), Py_TPFLAGS_BASETYPE, slots);

    static PyGetSetDef eagerProperties[] = {{"_strings", tensorGetter<tensorStrings>}, {}};
    support.eagerTensor = addType(module, "tensorflow.EagerTensor", sizeof(TensorObject), 0,
                                  {slot(Py_tp_dealloc, deallocateTensor), slot(Py_tp_getset, eagerProperties),
                                   slot(Py_bf_getbuffer, getTensorBuffer),
                                   slot(Py_bf_releasebuffer, releaseTensorBuffer), slot(Py_nb_bool, eagerTensorTruth)},
                                  support.tensor);

    static PyGetSetDef symbolicProperties[] = {{"op", tensorGetter<tensorOperation>},
                                               {"graph", tensorGetter<tensorGraph>},
                                               {"value_index", tensorGetter<tensorIndex>},
                                               {}};
    support.symbolicTensor =
        addType(module, "tensorflow.SymbolicTensor", sizeof(TensorObject), 0,
                {slot(Py_tp_dealloc, deallocateTensor), slot(Py_tp_getset, symbolicProperties)}, support.tensor);

    static PyMethodDef variableMethods[] = {{"_bind", bindVariable, METH_O}, {}};
    slots = operatorSlots();
    slots.insert(slots.end(), {slot(Py_tp_new, newVariable), slot(Py_tp_dealloc, deallocateVariable),
                               slot(Py_tp_methods, variableMethods)});
    support.variable = addType(module, "tensorflow.VariableBase", sizeof(VariableObject), Py_TPFLAGS_BASETYPE, slots);
}

const BindingGroup kTensorTypes(addTensorTypes);

} // namespace

Ref wrap(Value value) {
    if (!value)
        return none();
    if (value.node()) {
        if (const auto live = liveSymbolicTensors.find(value.output()); live != liveSymbolicTensors.end())
            return Ref::borrow(live->second);
    }
    auto* tensor = PyObject_New(TensorObject, value.node() ? support.symbolicTensor : support.eagerTensor);
    if (!tensor)
        throw PythonError{};
    new (&tensor->value) Value(std::move(value));
    tensor->attributes = tensor->weakReferences = nullptr;
    if (tensor->value.node())
        liveSymbolicTensors.emplace(tensor->value.output(), &tensor->base);
    return Ref::steal(&tensor->base);
}

Ref wrapAll(std::span<const Value> values) {
    return listObject(values, [](const Value& value) { return wrap(value); });
}

Value readVariable(const VariableObject& variable) {
    static const runtime::OpDef& read = runtime::opNamed("ReadVariableOp");
    PyObject* self = const_cast<PyObject*>(&variable.base);
    return applyToObjects(read, {&self, 1}, {{"dtype", variable.declared->dtype}}, {})[0];
}

} // namespace tfscope::python
