#include "probe_native/frames.h"

#include "probe_native/module.h"

namespace tfscope::probe {
namespace {

Ref callerOf(PyObject* frame) {
    return Ref(reinterpret_cast<PyObject*>(PyFrame_GetBack(reinterpret_cast<PyFrameObject*>(frame))));
}

PyObject* walkFrames(PyObject* self, PyObject* arguments) {
    PyObject* frame = nullptr;
    PyObject* outermost = nullptr;
    if (!PyArg_ParseTuple(arguments, "O|O", &frame, &outermost))
        return nullptr;
    return Wrapped<Frames>::of(self).walk(frame, outermost).release();
}

PyObject* innermostSite(PyObject* self, PyObject* frame) {
    const int64_t site = Wrapped<Frames>::of(self).innermost(frame);
    return site < 0 ? nullptr : number(site).release();
}

PyObject* stackSite(PyObject* self, PyObject* arguments) {
    PyObject* frame = nullptr;
    PyObject* outermost = nullptr;
    long long callers = 0;
    if (!PyArg_ParseTuple(arguments, "OOL", &frame, &outermost, &callers))
        return nullptr;
    const int64_t site = Wrapped<Frames>::of(self).stack(frame, outermost, callers);
    return site < 0 ? nullptr : number(site).release();
}

} // namespace

Frames::Frames(PyObject* arguments) {
    PyObject* matters = nullptr;
    PyObject* siteOf = nullptr;
    PyArg_ParseTuple(arguments, "O|O", &matters, &siteOf);
    m_matters = Ref::to(matters);
    m_siteOf = Ref::to(siteOf);
}

Frames::Code* Frames::codeOf(PyObject* frame) {
    Ref code(reinterpret_cast<PyObject*>(PyFrame_GetCode(reinterpret_cast<PyFrameObject*>(frame))));
    PyObject* const key = code;
    Recent& recent = m_recent[reinterpret_cast<uintptr_t>(key) / 16 % m_recent.size()];
    if (recent.code != key) {
        auto known = m_codes.find(key);
        if (known == m_codes.end()) {
            const Ref answer = invoke(m_matters, frame);
            if (!answer)
                return nullptr;
            known = m_codes.try_emplace(key, Code{std::move(code), answer == Py_True, {}}).first;
        }
        recent = {key, known->second.matters ? &known->second : nullptr};
    }
    return recent.mattering;
}

Ref Frames::walk(PyObject* frame, PyObject* outermost) {
    Ref found(PyList_New(0));
    for (Ref at = Ref::to(frame); !PyErr_Occurred() && at && at != outermost; at = callerOf(at)) {
        if (codeOf(at))
            PyList_Append(found, at);
    }
    return PyErr_Occurred() ? Ref() : std::move(found);
}

int64_t Frames::siteOf(PyObject* frame, Code& code, int64_t callers) {
    const std::pair key(integer(frame, NAME("f_lasti")), callers);
    if (const auto known = code.sites.find(key); known != code.sites.end())
        return known->second;
    const int64_t site = integer(invoke(m_siteOf, frame, number(callers)));
    return site < 0 ? -1 : code.sites[key] = site;
}

int64_t Frames::innermost(PyObject* frame) {
    for (Ref at = Ref::to(frame); at; at = callerOf(at)) {
        Code* code = codeOf(at);
        if (const int64_t site = code ? siteOf(at, *code, 0) : PyErr_Occurred() ? -1 : 0)
            return site;
    }
    return 0;
}

int64_t Frames::stack(PyObject* frame, PyObject* outermost, int64_t callers) {
    const Ref frames = walk(frame, outermost);
    for (Py_ssize_t left = frames ? PyList_Size(frames) : 0; left > 0 && callers >= 0; --left) {
        PyObject* each = PyList_GetItem(frames, left - 1);
        callers = siteOf(each, *codeOf(each), callers);
    }
    return frames ? callers : -1;
}

PyObject* defineFrames() {
    static PyMethodDef methods[] = {{"walk", walkFrames, METH_VARARGS, nullptr},
                                    {"innermost", innermostSite, METH_O, nullptr},
                                    {"stack", stackSite, METH_VARARGS, nullptr},
                                    {}};
    return Wrapped<Frames>::define("tfscope_probe.Frames", 0, PyType_Slot{Py_tp_methods, methods});
}

} // namespace tfscope::probe
