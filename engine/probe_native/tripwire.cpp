// Walks to the Python values that a trace read and mixes them into one number, quickly enough for every call.

#include "probe_native/tripwire.h"

#include "probe_native/module.h"

#include <bit>

namespace tfscope::probe {
namespace {

enum Step : char {
    Start = 's',
    Referent = 'r',
    Attribute = 'a',
    Item = 'i',
    Length = 'n',
    Value = 'v', ///< Its key is the class of arrays.
};

/// A value that has grown since the steps were laid out is not read further than this.
constexpr int64_t mostItems = 512;
constexpr int mostDepth = 3; ///< MAX_DEPTH in watch/snapshots.py.

Py_ssize_t sequenceSize(PyObject* holder) {
    return PyList_Check(holder) ? PyList_Size(holder) : PyTuple_Check(holder) ? PyTuple_Size(holder) : -1;
}

PyObject* sequenceItem(PyObject* holder, Py_ssize_t at) {
    return PyList_Check(holder) ? PyList_GetItem(holder, at) : PyTuple_GetItem(holder, at);
}

Ref itemOf(PyObject* holder, PyObject* key) {
    if (PyDict_Check(holder))
        return Ref::to(PyDict_GetItemWithError(holder, key));
    if (Py_TYPE(holder) == &PyDictProxy_Type)
        return Ref(PyObject_GetItem(holder, key));
    const Py_ssize_t size = sequenceSize(holder);
    if (size < 0 || !PyLong_CheckExact(key))
        return {};
    const Py_ssize_t at = PyLong_AsSsize_t(key);
    return Ref::to(sequenceItem(holder, at < 0 ? at + size : at));
}

class Fingerprint {
public:
    Fingerprint(PyObject* steps, PyObject* keys) {
        const char* letters = PyBytes_AsString(steps);
        const Py_ssize_t count = PyTuple_Size(keys);
        Ref at;
        for (Py_ssize_t index = 0; index < count; ++index) {
            PyObject* key = PyTuple_GetItem(keys, index);
            if (letters[index] == Start)
                at = Ref::to(key);
            else if (letters[index] == Referent)
                at = invoke(key);
            else if (!at)
                mix(0);
            else if (letters[index] == Attribute)
                at = Ref(PyObject_GenericGetAttr(at, key));
            else if (letters[index] == Item)
                at = itemOf(at, key);
            else if (letters[index] == Length)
                mix(PyDict_Check(at) ? PyDict_Size(at) : sequenceSize(at));
            else
                mixValue(at, key, 0);
            if (!at)
                PyErr_Clear();
        }
        PyErr_Clear();
    }

    int64_t value() const { return static_cast<int64_t>(m_hash); }

private:
    void mix(uint64_t number) { m_hash = std::rotl((m_hash ^ number) * 0x9e3779b97f4a7c15U, 29) + 1; }

    /// A new number or text often gets the address of the one before, so those go by their value.
    void mixValue(PyObject* value, PyObject* arrayClass, int depth) { // NOLINT(misc-no-recursion)
        --m_itemsLeft;
        if (PyFloat_CheckExact(value)) {
            mix(std::bit_cast<uint64_t>(PyFloat_AsDouble(value)));
        } else if (PyLong_CheckExact(value)) {
            mix(PyLong_AsUnsignedLongLongMask(value));
        } else if (PyUnicode_CheckExact(value)) {
            mix(PyObject_Hash(value));
        } else if (reinterpret_cast<PyObject*>(Py_TYPE(value)) == arrayClass) {
            mixArray(value);
        } else if (const Py_ssize_t size = sequenceSize(value); size >= 0 && depth < mostDepth) {
            mix(size);
            for (Py_ssize_t at = 0; at < sequenceSize(value) && m_itemsLeft > 0; ++at)
                mixValue(sequenceItem(value, at), arrayClass, depth + 1);
        } else if (PyDict_Check(value) && depth < mostDepth) {
            mix(PyDict_Size(value));
            PyObject *key = nullptr, *item = nullptr;
            for (Py_ssize_t at = 0; m_itemsLeft > 0 && PyDict_Next(value, &at, &key, &item);) {
                mixValue(key, arrayClass, depth + 1);
                mixValue(item, arrayClass, depth + 1);
            }
        } else {
            mix(reinterpret_cast<uintptr_t>(value));
        }
    }

    void mixArray(PyObject* array) {
        const Ref kept = Ref::to(array);
        const int64_t size = integer(array, NAME("nbytes"));
        const Ref bytes = size <= 8 * mostItems ? invoke(get(array, NAME("tobytes"))) : Ref();
        mix(bytes ? PyObject_Hash(bytes) : size);
    }

    uint64_t m_hash = 0;
    int64_t m_itemsLeft = mostItems;
};

} // namespace

bool isTripped(PyObject* tripwire) {
    if (tripwire == Py_None)
        return false;
    const Ref kept = Ref::to(tripwire);
    const Fingerprint now(PyTuple_GetItem(tripwire, 0), PyTuple_GetItem(tripwire, 1));
    return now.value() != integer(PyTuple_GetItem(tripwire, 2));
}

/// `(steps, keys)`
PyObject* fingerprint(PyObject*, PyObject* arguments) {
    PyObject* steps = nullptr;
    PyObject* keys = nullptr;
    if (!PyArg_ParseTuple(arguments, "SO!", &steps, &PyTuple_Type, &keys))
        return nullptr;
    return number(Fingerprint(steps, keys).value()).release();
}

/// `(trace)`, or a weak proxy of one.
PyObject* hasTripped(PyObject*, PyObject* trace) {
    const Ref tripwire = get(trace, NAME("tripwire"));
    PyErr_Clear();
    return PyBool_FromLong(tripwire && isTripped(tripwire));
}

} // namespace tfscope::probe
