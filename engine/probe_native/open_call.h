#pragma once

#include "probe_native/python.h"

namespace tfscope::probe {

/// A call in progress. tfscope_worker/probe/state.py describes its fields. A null one reads as None.
struct OpenCall {
    explicit OpenCall(PyObject*) {}

    static inline PyTypeObject* type = nullptr;

    Ref owner, parent, function, cache, traced, request, firstRun, history;
    Ref args{PyTuple_New(0)};
    Ref kwargs{PyDict_New()};
    int64_t id = 0, flags = 0, site = 0, key = 0, start = 0, execute = 0, elements = 0;
    int64_t failedTrace = 0, compiledUntil = 0;
    bool tracing = false, createdVariables = false, awaited = false;
};

inline bool isSet(PyObject* field) {
    return field && field != Py_None;
}

} // namespace tfscope::probe
