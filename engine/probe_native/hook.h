#pragma once

#include "probe_native/slot.h"

#include <cstddef>

namespace tfscope::probe {

/// `SomeHook(original, parts)` stands in for a function or method of TensorFlow's, with no frame of its own. It does
/// what is common itself, and leaves all else to Python. `parts` has what it reads and calls, as attributes.
struct Hook {
    explicit Hook(PyObject* arguments) {
        PyObject* function = nullptr;
        PyObject* given = nullptr;
        PyArg_ParseTuple(arguments, "OO", &function, &given);
        original = Ref::to(function);
        parts = Ref::to(given);
    }

    Ref part(const char* name) const { return get(parts, Ref(PyUnicode_FromString(name))); }
    Slot slot(const char* holder, const char* name) const { return {part(holder), name}; }
    Field field(const char* type, const char* name) const { return {part(type), name}; }

    Ref attributes; ///< Its `__dict__`, for `functools.wraps`.
    Ref original;
    Ref parts;
};

template <class Body>
PyObject* defineHook(const char* name) {
    constexpr unsigned methodDescriptor = 1U << 17;
    static PyMemberDef members[] = {{"__dictoffset__", T_PYSSIZET, sizeof(PyObject), READONLY, nullptr}, {}};
    static PyGetSetDef properties[] = {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
    const ternaryfunc call = [](PyObject* self, PyObject* arguments, PyObject* keywords) {
        const Ref kept = Ref::to(self); // The recording can end, and drop its hooks, while one is at work.
        return Wrapped<Body>::of(self).call(arguments, keywords).release();
    };
    const descrgetfunc bind = [](PyObject* self, PyObject* instance, PyObject*) {
        return instance && instance != Py_None ? PyMethod_New(self, instance) : Ref::to(self).release();
    };
    return Wrapped<Body>::define(name, methodDescriptor, PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call)},
                                 PyType_Slot{Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                                 PyType_Slot{Py_tp_members, members}, PyType_Slot{Py_tp_getset, properties});
}

} // namespace tfscope::probe
