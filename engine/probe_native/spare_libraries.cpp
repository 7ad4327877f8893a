// Under `sys.settrace`, Python 3.11 runs every frame at half its speed. This evaluator of frames (PEP 523) turns
// tracing off for those of libraries, and on again for what they call. Later versions have `sys.monitoring`.

#include "probe_native/module.h"

#include <unordered_set>

/// How an interpreter frame of 3.11 begins.
struct InterpreterFrame {
    PyObject *function, *globals, *builtins, *locals, *code;
};
using Evaluator = PyObject* (*)(PyThreadState*, InterpreterFrame*, int);

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] PyObject* _PyEval_EvalFrameDefault(PyThreadState*, InterpreterFrame*, int);
[[gnu::weak]] Evaluator _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState*);
[[gnu::weak]] void _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState*, Evaluator);
[[gnu::weak]] void PyThreadState_EnterTracing(PyThreadState*);
[[gnu::weak]] void PyThreadState_LeaveTracing(PyThreadState*);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace tfscope::probe {
namespace {

struct Sparing {
    PyObject* files = nullptr; ///< A set of files and of ids of code, which grows as the tracer meets libraries.
    bool isSuspended = false;
};
thread_local Sparing sparing;
int sparingThreads = 0;

bool isSpared(PyObject* code, PyObject* files) {
    static auto* const spared = new std::unordered_set<PyObject*>; // It owns them.
    if (spared->contains(code))
        return true;
    const HeldError thrownIn;
    const bool makesVariable = PyUnicode_Compare(get(code, NAME("co_name")), NAME("__init__")) == 0 &&
                               PySequence_Contains(get(code, NAME("co_varnames")), NAME("initial_value"));
    if (makesVariable || (PySet_Contains(files, get(code, NAME("co_filename"))) != 1 &&
                          PySet_Contains(files, Ref(PyLong_FromVoidPtr(code))) != 1))
        return false;
    spared->insert(Ref::to(code).release());
    return true;
}

PyObject* evaluate(PyThreadState* thread, InterpreterFrame* frame, int throwing) {
    Sparing& state = sparing;
    const bool suspend = state.files && isSpared(frame->code, state.files);
    if (suspend == state.isSuspended)
        return _PyEval_EvalFrameDefault(thread, frame, throwing);
    (suspend ? PyThreadState_EnterTracing : PyThreadState_LeaveTracing)(thread);
    state.isSuspended = suspend;
    PyObject* result = _PyEval_EvalFrameDefault(thread, frame, throwing);
    state.isSuspended = !suspend;
    (suspend ? PyThreadState_LeaveTracing : PyThreadState_EnterTracing)(thread);
    return result;
}

} // namespace

/// For this thread, until it is called with None. It does nothing while another tool evaluates frames.
PyObject* spareLibraries(PyObject*, PyObject* files) {
    PyInterpreterState* interpreter = PyInterpreterState_Get();
    const Evaluator current = _PyInterpreterState_GetEvalFrameFunc(interpreter);
    const Ref before(std::exchange(sparing.files, files == Py_None ? nullptr : Ref::to(files).release()));
    sparingThreads += (sparing.files != nullptr) - (before != nullptr);
    if (current == evaluate || current == _PyEval_EvalFrameDefault)
        _PyInterpreterState_SetEvalFrameFunc(interpreter, sparingThreads ? evaluate : _PyEval_EvalFrameDefault);
    return Ref::to(Py_None).release();
}

} // namespace tfscope::probe
