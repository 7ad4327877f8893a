#include "probe_native/module.h"

namespace tfscope::probe {
namespace {

PyObject* takeOwnNs(PyObject*, PyObject*) {
    return number(std::exchange(ownNs, 0)).release();
}

PyMethodDef functions[] = {{"spare_libraries", spareLibraries, METH_VARARGS, nullptr},
                           {"take_own_ns", takeOwnNs, METH_NOARGS, nullptr},
                           {"fingerprint", fingerprint, METH_VARARGS, nullptr},
                           {"has_tripped", hasTripped, METH_O, nullptr},
                           {}};
PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "tfscope_probe", nullptr, -1, functions, nullptr, nullptr, nullptr, nullptr};

} // namespace
} // namespace tfscope::probe

PyMODINIT_FUNC PyInit_tfscope_probe() { // NOLINT(readability-identifier-naming)
    using namespace tfscope::probe;
    Ref module(PyModule_Create(&definition));
    for (const auto define : {defineRing, defineFrames, defineOpenCall, defineCallHook, defineLookupHook, defineRunHook,
                              defineEagerOpHook, defineNodeHook}) {
        const Ref type(module ? define() : nullptr);
        if (!type || PyObject_SetAttr(module, get(type, NAME("__name__")), type) < 0)
            return nullptr;
    }
    return module.release();
}
