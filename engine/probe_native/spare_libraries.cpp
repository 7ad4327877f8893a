// Under `sys.settrace`, Python 3.11 runs every frame at half its speed. This evaluator of frames (PEP 523) turns
// tracing off for those of libraries, and on again for what they call. Later versions have `sys.monitoring`.

#include "probe_native/module.h"

#include <array>
#include <unordered_map>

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
PyObject* closedCode = nullptr; ///< A tuple of pairs: how a file ends, and how the name of a function in it does.

enum class Kind : uint8_t {
    Followed,
    Spared,
    Closed, ///< It calls none of the user's code, however deep.
};

/// Whether a text ends as the item of a pair does.
bool endsAs(PyObject* text, PyObject* pair, Py_ssize_t item) {
    return PyUnicode_Tailmatch(text, PyTuple_GetItem(pair, item), 0, PY_SSIZE_T_MAX, 1) == 1;
}

Kind classify(PyObject* code, PyObject* files) {
    const HeldError thrownIn;
    const Ref name = get(code, NAME("co_name")), file = get(code, NAME("co_filename"));
    const bool makesVariable = PyUnicode_Compare(name, NAME("__init__")) == 0 &&
                               PySequence_Contains(get(code, NAME("co_varnames")), NAME("initial_value"));
    if (makesVariable ||
        (PySet_Contains(files, file) != 1 && PySet_Contains(files, Ref(PyLong_FromVoidPtr(code))) != 1))
        return Kind::Followed;
    for (Py_ssize_t at = 0; at < PyTuple_Size(closedCode); ++at) {
        if (PyObject* pair = PyTuple_GetItem(closedCode, at); endsAs(file, pair, 0) && endsAs(name, pair, 1))
            return Kind::Closed;
    }
    return Kind::Spared;
}

Kind kindOf(PyObject* code, PyObject* files) {
    static std::array<std::pair<PyObject*, Kind>, 4096> recent;
    auto& last = recent[reinterpret_cast<uintptr_t>(code) / 16 % recent.size()];
    if (last.first == code)
        return last.second;
    static auto* const libraries = new std::unordered_map<PyObject*, Kind>; // It owns them.
    auto known = libraries->find(code);
    if (known == libraries->end()) {
        const Kind kind = classify(code, files);
        if (kind == Kind::Followed)
            return kind;
        known = libraries->emplace(Ref::to(code).release(), kind).first;
    }
    last = *known;
    return known->second;
}

PyObject* evaluate(PyThreadState* thread, InterpreterFrame* frame, int throwing);

/// It leaves another tool's evaluator alone.
void useEvaluator(bool isWanted) {
    PyInterpreterState* interpreter = PyInterpreterState_Get();
    const Evaluator current = _PyInterpreterState_GetEvalFrameFunc(interpreter);
    if (current == evaluate || current == _PyEval_EvalFrameDefault)
        _PyInterpreterState_SetEvalFrameFunc(interpreter, isWanted ? evaluate : _PyEval_EvalFrameDefault);
}

/// Python calls its own functions faster while there is no evaluator.
PyObject* evaluateClosed(PyThreadState* thread, InterpreterFrame* frame, int throwing) {
    useEvaluator(sparingThreads > 1);
    PyObject* result = _PyEval_EvalFrameDefault(thread, frame, throwing);
    useEvaluator(sparingThreads > 0);
    return result;
}

PyObject* evaluate(PyThreadState* thread, InterpreterFrame* frame, int throwing) {
    Sparing& state = sparing;
    const Kind kind = state.files ? kindOf(frame->code, state.files) : Kind::Followed;
    const Evaluator next = kind == Kind::Closed ? evaluateClosed : _PyEval_EvalFrameDefault;
    const bool suspend = kind != Kind::Followed;
    if (suspend == state.isSuspended)
        return next(thread, frame, throwing);
    (suspend ? PyThreadState_EnterTracing : PyThreadState_LeaveTracing)(thread);
    state.isSuspended = suspend;
    PyObject* result = next(thread, frame, throwing);
    state.isSuspended = !suspend;
    (suspend ? PyThreadState_LeaveTracing : PyThreadState_EnterTracing)(thread);
    return result;
}

} // namespace

/// `(files, closed)`: for this thread, until `files` is None. It does nothing while another tool evaluates frames.
PyObject* spareLibraries(PyObject*, PyObject* arguments) {
    PyObject* files = nullptr;
    PyObject* closed = nullptr;
    if (!PyArg_ParseTuple(arguments, "OO!", &files, &PyTuple_Type, &closed))
        return nullptr;
    const Ref earlier(std::exchange(closedCode, Ref::to(closed).release()));
    const Ref before(std::exchange(sparing.files, files == Py_None ? nullptr : Ref::to(files).release()));
    sparingThreads += (sparing.files != nullptr) - (before != nullptr);
    useEvaluator(sparingThreads > 0);
    return Ref::to(Py_None).release();
}

} // namespace tfscope::probe
