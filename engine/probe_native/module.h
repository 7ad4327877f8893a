#pragma once

// What each file adds to the module. tfscope_worker/native.py says how Python uses it.

#include "probe_native/python.h"

namespace tfscope::probe {

PyObject* defineRing();
PyObject* defineFrames();
PyObject* defineOpenCall();
PyObject* defineCallHook();
PyObject* defineLookupHook();
PyObject* defineRunHook();
PyObject* defineEagerOpHook();
PyObject* defineNodeHook();

PyObject* spareLibraries(PyObject* module, PyObject* arguments);
PyObject* fingerprint(PyObject* module, PyObject* arguments);
PyObject* hasTripped(PyObject* module, PyObject* trace);

/// What the hooks have spent on their own work.
inline int64_t ownNs = 0;

} // namespace tfscope::probe
