#pragma once

// The part of Python's interface that this module uses. It is the stable ABI of 3.9, and three functions that every
// Python since has exported.

#define Py_LIMITED_API 0x03090000
#include <Python.h>
#include <structmember.h>

#include <cstdint>
#include <utility>

extern "C" {
PyFrameObject* PyFrame_GetBack(PyFrameObject* frame);
PyObject* PyObject_GenericGetDict(PyObject* object, void* context);
PyObject* PyMethod_New(PyObject* function, PyObject* self);
}

namespace tfscope::probe {

/// An owned reference, which is null after a failure.
class Ref {
public:
    Ref() = default;
    explicit Ref(PyObject* owned) : m_object(owned) {}
    Ref(Ref&& other) noexcept : m_object(other.release()) {}
    Ref& operator=(Ref&& other) noexcept {
        std::swap(m_object, other.m_object);
        return *this;
    }
    Ref(const Ref&) = delete;
    Ref& operator=(const Ref&) = delete;
    ~Ref() {
        if (m_object)
            Py_DecRef(m_object);
    }

    static Ref to(PyObject* borrowed) {
        Py_IncRef(borrowed);
        return Ref(borrowed);
    }
    operator PyObject*() const { return m_object; }
    PyObject* release() { return std::exchange(m_object, nullptr); }

private:
    PyObject* m_object = nullptr;
};

/// An interned string, made once for each place in the code.
#define NAME(text)                                                                                                     \
    ([] {                                                                                                              \
        static PyObject* const name = PyUnicode_InternFromString(text);                                                \
        return name;                                                                                                   \
    }())

/// These pass a failure on, so that one test of PyErr_Occurred can follow a run of them.
inline Ref get(PyObject* holder, PyObject* name) {
    return Ref(holder && !PyErr_Occurred() ? PyObject_GetAttr(holder, name) : nullptr);
}
inline int64_t integer(PyObject* number) {
    return number ? PyLong_AsLongLong(number) : -1;
}
inline int64_t integer(PyObject* holder, PyObject* name) {
    return integer(get(holder, name));
}
inline Ref number(int64_t value) {
    return Ref(PyLong_FromLongLong(value));
}

/// What a dict keeps under an object's `id`. Borrowed.
inline PyObject* attachedTo(PyObject* notes, PyObject* target) {
    return PyDict_GetItem(notes, Ref(PyLong_FromVoidPtr(target)));
}

template <class... Arguments>
Ref invoke(PyObject* function, const Arguments&... arguments) {
    return Ref(function ? PyObject_CallFunctionObjArgs(function, static_cast<PyObject*>(arguments)..., nullptr)
                        : nullptr);
}

/// Holds the exception that is on its way, so that Python can be called meanwhile. A newer one takes its place.
class HeldError {
public:
    HeldError() {
        PyErr_Fetch(&m_type, &m_value, &m_traceback);
        PyErr_NormalizeException(&m_type, &m_value, &m_traceback);
    }
    HeldError(const HeldError&) = delete;
    HeldError& operator=(const HeldError&) = delete;
    ~HeldError() {
        if (!PyErr_Occurred()) {
            PyErr_Restore(m_type, m_value, m_traceback);
            return;
        }
        for (PyObject* part : {m_type, m_value, m_traceback})
            Py_DecRef(part);
    }
    PyObject* value() const { return m_value; }

private:
    PyObject* m_type = nullptr;
    PyObject* m_value = nullptr;
    PyObject* m_traceback = nullptr;
};

/// A Python object around a C++ one, which is made by `Body(arguments)` and tells of failure by setting an exception.
template <class Body>
struct Wrapped {
    PyObject head;
    Body body;

    static Body& of(PyObject* self) { return reinterpret_cast<Wrapped*>(self)->body; }

    static PyObject* make(PyTypeObject* type, PyObject* arguments, PyObject*) {
        Ref self(PyType_GenericAlloc(type, 0));
        if (self)
            new (&of(self)) Body(arguments);
        return PyErr_Occurred() ? nullptr : self.release();
    }

    static void destroy(PyObject* self) {
        const Ref type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
        of(self).~Body();
        PyObject_Free(self);
    }

    template <class... Slots>
    static PyObject* define(const char* name, unsigned flags, Slots... more) {
        PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(make)},
                               {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                               more...,
                               {0, nullptr}};
        PyType_Spec spec{name, sizeof(Wrapped), 0, Py_TPFLAGS_DEFAULT | flags, slots};
        return PyType_FromSpec(&spec);
    }
};

} // namespace tfscope::probe
