#include "probe_native/ring.h"

#include "probe_native/module.h"

#include <system_error>

namespace tfscope::probe {
namespace {

PyObject* writeFrames(PyObject* self, PyObject* frames) {
    char* data = nullptr;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(frames, &data, &size) < 0)
        return nullptr;
    Wrapped<Ring>::of(self).writer->write(std::string_view(data, static_cast<size_t>(size)));
    return Ref::to(Py_None).release();
}

} // namespace

Ring::Ring(PyObject* arguments) {
    try {
        if (int descriptor = 0; PyArg_ParseTuple(arguments, "i", &descriptor))
            writer.emplace(descriptor);
    } catch (const std::system_error& error) {
        PyErr_SetString(PyExc_OSError, error.what());
    }
}

Ring::~Ring() {
    if (writer)
        writer->unmap();
}

PyObject* defineRing() {
    static PyMethodDef methods[] = {{"write", writeFrames, METH_O, nullptr}, {}};
    return Wrapped<Ring>::define("tfscope_probe.Ring", 0, PyType_Slot{Py_tp_methods, methods});
}

} // namespace tfscope::probe
