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
    if (const auto known = m_codes.find(key); known != m_codes.end())
        return &known->second;
    const Ref answer = invoke(m_matters, frame);
    return answer ? &m_codes.try_emplace(key, Code{std::move(code), answer == Py_True, {}}).first->second : nullptr;
}

Ref Frames::walk(PyObject* frame, PyObject* outermost) {
    Ref found(PyList_New(0));
    for (Ref at = Ref::to(frame); found && at && at != outermost; at = callerOf(at)) {
        const Code* code = codeOf(at);
        if (!code || (code->matters && PyList_Append(found, at) < 0))
            return {};
    }
    return found;
}

int64_t Frames::innermost(PyObject* frame) {
    for (Ref at = Ref::to(frame); at; at = callerOf(at)) {
        Code* code = codeOf(at);
        if (!code)
            return -1;
        if (!code->matters)
            continue;
        const int64_t instruction = integer(at, NAME("f_lasti"));
        auto known = code->sites.find(instruction);
        if (known == code->sites.end()) {
            const int64_t site = integer(invoke(m_siteOf, at));
            if (site < 0)
                return -1;
            known = code->sites.emplace(instruction, site).first;
        }
        if (known->second)
            return known->second;
    }
    return 0;
}

PyObject* defineFrames() {
    static PyMethodDef methods[] = {
        {"walk", walkFrames, METH_VARARGS, nullptr}, {"innermost", innermostSite, METH_O, nullptr}, {}};
    return Wrapped<Frames>::define("tfscope_probe.Frames", 0, PyType_Slot{Py_tp_methods, methods});
}

} // namespace tfscope::probe
