#include "objects.h"

#include "runtime/core/environment.h"
#include "runtime/graph/graph_error.h"

#include <cstring>
#include <unistd.h>

namespace tfscope::python {

Support support;

namespace {

std::vector<void (*)(PyObject*)>& bindingGroups() {
    static std::vector<void (*)(PyObject*)> groups;
    return groups;
}

PyObject* configureSupport(PyObject*, PyObject*, PyObject* keywords) {
    const std::pair<const char*, PyObject**> fields[] = {
        {"dtypes", &support.dtypes},
        {"as_dtype", &support.asDType},
        {"tensor_shape", &support.tensorShape},
        {"as_shape", &support.asShape},
        {"indexed_slices", &support.indexedSlices},
        {"make_error", &support.makeError},
        {"ndarray", &support.ndarray},
        {"numpy_scalar", &support.numpyScalar},
        {"convert_registered", &support.convertRegistered},
        {"plain_value", &support.plainValue},
        {"describe_argument", &support.describeArgument},
    };
    for (const auto& [name, field] : fields) {
        if (PyObject* given = keywords ? PyDict_GetItemString(keywords, name) : nullptr)
            *field = Ref::borrow(given).release();
    }
    return none().release();
}

void reenterInterpreter(void* state) {
    try {
        PyEval_RestoreThread(static_cast<PyThreadState*>(state));
    } catch (...) {
        // Python ends a daemon thread that comes back during shutdown by unwinding it, which would abort the process.
        while (true)
            pause();
    }
}

void installHost() {
    runtime::host.leaveInterpreter = []() -> void* { return PyGILState_Check() ? PyEval_SaveThread() : nullptr; };
    runtime::host.reenterInterpreter = reenterInterpreter;
    runtime::host.checkInterrupt = [] {
        const GilLock lock;
        checkStatus(PyErr_CheckSignals());
    };
}

} // namespace

BindingGroup::BindingGroup(void (*bind)(PyObject*)) {
    bindingGroups().push_back(bind);
}

PythonPayload::~PythonPayload() {
    if (!Py_IsInitialized()) {
        m_object.release();
        return;
    }
    const GilLock lock;
    m_object = {};
}

void raiseCurrentException() {
    try {
        throw;
    } catch (const PythonError&) {
        if (!PyErr_Occurred())
            PyErr_SetString(PyExc_RuntimeError, "Python code that the engine called on another thread failed");
    } catch (const runtime::Error& error) {
        PyErr_Clear();
        const auto* ofNode = dynamic_cast<const runtime::NodeError*>(&error);
        const auto* ofScope = dynamic_cast<const runtime::OutOfScopeError*>(&error);
        PyObject* raised = PyObject_CallFunction(
            support.makeError, "iNsIss", static_cast<int>(error.code),
            PyUnicode_DecodeUTF8(error.message.data(), static_cast<Py_ssize_t>(error.message.size()), "replace"),
            error.node.c_str(), error.site, ofNode ? ofNode->op.c_str() : "", ofScope ? ofScope->tensor.c_str() : "");
        if (raised)
            PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(raised)), raised);
        Py_XDECREF(raised);
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
}

int64_t toInteger(PyObject* object) {
    const Ref index = Ref::steal(PyNumber_Index(object));
    const int64_t value = PyLong_AsLongLong(index.get());
    if (value == -1 && PyErr_Occurred())
        throw PythonError{};
    return value;
}

std::string_view toText(PyObject* object) {
    if (PyBytes_Check(object))
        return {PyBytes_AS_STRING(object), static_cast<size_t>(PyBytes_GET_SIZE(object))};
    if (!PyUnicode_Check(object))
        runtime::fail(runtime::ErrorCode::TypeError, "a string is needed here, not {}", Py_TYPE(object)->tp_name);
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(object, &size);
    if (!text)
        throw PythonError{};
    return {text, static_cast<size_t>(size)};
}

PyTypeObject* addType(PyObject* module, const char* name, size_t size, unsigned flags, std::vector<PyType_Slot> slots,
                      PyTypeObject* base) {
    slots.push_back({0, nullptr});
    PyType_Spec spec{name, static_cast<int>(size), 0, static_cast<unsigned>(Py_TPFLAGS_DEFAULT | flags), slots.data()};
    const Ref bases = base ? Ref::steal(PyTuple_Pack(1, base)) : Ref();
    Ref type = Ref::steal(PyType_FromSpecWithBases(&spec, bases.get()));
    checkStatus(PyObject_SetAttrString(module, std::strrchr(name, '.') + 1, type.get()));
    return reinterpret_cast<PyTypeObject*>(type.release());
}

} // namespace tfscope::python

PyMODINIT_FUNC PyInit__tfscope_engine() {
    using namespace tfscope::python;
    static PyMethodDef functions[] = {{"configure", asCFunction(configureSupport), METH_VARARGS | METH_KEYWORDS}, {}};
    static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_tfscope_engine", "tfscope's embedded engine.", -1,
                                  functions};
    return guarded([] {
        Ref module = Ref::steal(PyModule_Create(&definition));
        for (const auto bind : bindingGroups())
            bind(module.get());
        installHost();
        return module;
    });
}
