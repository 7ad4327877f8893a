#pragma once

#include <Python.h>

#include "runtime/graph/function.h"

namespace tfscope::python {

/// Thrown when a Python exception is already set on this thread. It may pass through kernels and the executor.
struct PythonError {};

/// Owns one reference. Needs the GIL.
class Ref {
public:
    Ref() = default;
    /// Takes over the result of a C API call, and throws PythonError if that failed.
    static Ref steal(PyObject* object) {
        if (!object)
            throw PythonError{};
        return Ref(object);
    }
    static Ref borrow(PyObject* object) {
        Py_XINCREF(object);
        return Ref(object);
    }
    Ref(const Ref& other) : m_object(other.m_object) { Py_XINCREF(m_object); }
    Ref(Ref&& other) noexcept : m_object(other.release()) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(m_object, other.m_object);
        return *this;
    }
    ~Ref() { Py_XDECREF(m_object); }

    explicit operator bool() const { return m_object != nullptr; }
    PyObject* get() const { return m_object; }
    PyObject* release() { return std::exchange(m_object, nullptr); }

private:
    explicit Ref(PyObject* object) : m_object(object) {}
    PyObject* m_object = nullptr;
};

/// Holds the GIL, from any thread and whether or not it has it already.
class GilLock {
public:
    GilLock() : m_state(PyGILState_Ensure()) {}
    ~GilLock() { PyGILState_Release(m_state); }
    GilLock(const GilLock&) = delete;
    GilLock& operator=(const GilLock&) = delete;

private:
    PyGILState_STATE m_state;
};

/// Any Python object, as an attribute of kind Payload or the element of a resource or variant. It may die on any
/// thread.
class PythonPayload : public runtime::Payload {
public:
    explicit PythonPayload(PyObject* object) : m_object(Ref::borrow(object)) {}
    ~PythonPayload() override;
    PyObject* get() const { return m_object.get(); }

private:
    Ref m_object;
};

/// Sets the Python exception for the C++ one that is being handled. Call it in a catch block.
void raiseCurrentException();

/// Runs `body`, which returns a Ref, as a C API function does. pybind11 functions need no guard.
template <class Body>
PyObject* guarded(Body&& body) noexcept {
    try {
        return body().release();
    } catch (...) {
        raiseCurrentException();
        return nullptr;
    }
}

/// A tf.Tensor, or None for no value.
Ref wrap(runtime::Value value);
/// As tf.convert_to_tensor.
runtime::Value toValue(PyObject* object, runtime::DType dtype = runtime::DType::Invalid);
/// The elements of an eager tensor, array or Python value, whatever is being traced.
runtime::Tensor toTensor(PyObject* object, runtime::DType dtype = runtime::DType::Invalid);

Ref wrap(runtime::FunctionPtr function);
runtime::FunctionPtr toFunction(PyObject* object);
/// A FuncGraph.
Ref wrap(const runtime::GraphPtr& graph);
runtime::GraphPtr toGraph(PyObject* object);

/// At namespace scope, `const BindingGroup kDataBindings(bindData);` has that function add to the module on import.
struct BindingGroup {
    explicit BindingGroup(void (*bind)(PyObject* module));
};

} // namespace tfscope::python
