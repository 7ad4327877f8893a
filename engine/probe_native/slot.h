#pragma once

// Attributes that the hooks read for every call or op. TensorFlow leaves the processor's caches cold in between, and
// looking an attribute up by its name then costs more than all else that a hook does.

#include "probe_native/python.h"

namespace tfscope::probe {

/// An attribute that its class names in `__slots__`, read where it lies in any instance.
class Field {
public:
    /// Sets an exception if it is no slot.
    Field(PyObject* type, const char* name) {
        struct MemberDescriptor {
            PyObject head;
            PyObject *type, *name, *qualifiedName;
            PyMemberDef* member;
        };
        const Ref descriptor = get(type, Ref(PyUnicode_FromString(name)));
        if (descriptor && Py_TYPE(&*descriptor) == &PyMemberDescr_Type)
            m_offset = reinterpret_cast<MemberDescriptor*>(&*descriptor)->member->offset;
        else if (descriptor)
            PyErr_Format(PyExc_TypeError, "%s is not among the __slots__ of %R", name, type);
    }

    /// Borrowed. Null if it has not been set.
    PyObject* of(PyObject* instance) const { return *place(instance); }
    void set(PyObject* instance, Ref value) const { const Ref old(std::exchange(*place(instance), value.release())); }

    /// It converts an integer only when that is another than the last time.
    int64_t integerOf(PyObject* instance) {
        if (of(instance) != m_last) {
            m_last = Ref::to(of(instance));
            m_value = integer(m_last);
        }
        return m_value;
    }

private:
    PyObject** place(PyObject* instance) const {
        return reinterpret_cast<PyObject**>(reinterpret_cast<char*>(instance) + m_offset);
    }

    Py_ssize_t m_offset = 0;
    Ref m_last;
    int64_t m_value = -1;
};

/// A field of one object.
class Slot {
public:
    Slot(Ref holder, const char* name) : m_holder(std::move(holder)), m_field(get(m_holder, NAME("__class__")), name) {}

    PyObject* value() const { return m_field.of(m_holder); }
    bool isTrue() const { return value() == Py_True; }
    int64_t integer() { return m_field.integerOf(m_holder); }

private:
    Ref m_holder;
    Field m_field;
};

/// The attributes of a `threading.local`, without those of its class.
class ThreadLocal {
public:
    explicit ThreadLocal(Ref local) : m_local(std::move(local)) {}

    /// Borrowed. Null if this thread has not set it.
    PyObject* find(PyObject* name) { return enter() ? PyDict_GetItem(m_attributes, name) : nullptr; }
    bool set(PyObject* name, PyObject* value) { return enter() && PyDict_SetItem(m_attributes, name, value) == 0; }

private:
    bool enter() {
        if (const uint64_t thread = PyThreadState_GetID(PyThreadState_Get()); thread != m_thread || !m_attributes) {
            m_attributes = get(m_local, NAME("__dict__"));
            m_thread = thread;
        }
        return m_attributes;
    }

    Ref m_local;
    Ref m_attributes;
    uint64_t m_thread = 0;
};

} // namespace tfscope::probe
