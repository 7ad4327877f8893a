#pragma once

// For the files that bind with pybind11: our values as arguments and results.

#include "objects.h"

#include <pybind11/pybind11.h>

namespace tfscope::python {

namespace py = pybind11;

inline py::object toPy(Ref object) {
    return py::reinterpret_steal<py::object>(object.release());
}

inline Ref fromPy(py::object object) {
    return Ref::steal(object.release().ptr());
}

} // namespace tfscope::python
