// An eager op of a line that has run many. tfscope_worker/probe/eager_ops.py has every other case.

#include "probe_native/frames.h"
#include "probe_native/hook.h"
#include "probe_native/module.h"
#include "probe_native/open_call.h"
#include "protocol/records.h"

namespace tfscope::probe {
namespace {

using protocol::nowNs;

class EagerOpHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        const Ref top = get(m_threads, NAME("top"));
        if (isSet(top) && !(Wrapped<OpenCall>::of(top).flags & protocol::CallEager))
            return Ref(PyObject_Call(original, arguments, keywords));
        if (!top || (is(m_recording, NAME("dormant"), Py_True) && !invoke(get(m_recording, NAME("wake")))))
            return {};
        const int64_t startNs = nowNs();
        Ref result(PyObject_Call(original, arguments, keywords));
        const int64_t endNs = nowNs();
        if (!result) {
            const HeldError error;
            invoke(m_failed, arguments, error.value(), number(startNs));
        } else if (!isSet(top) && count(PyTuple_GetItem(arguments, 1), result, startNs, endNs)) {
            ownNs += nowNs() - endNs;
        } else if (PyErr_Occurred() || !invoke(m_general, arguments, result, number(startNs), number(endNs))) {
            return {};
        }
        return result;
    }

private:
    enum Column : uint8_t { Count = 1, BusyNs = 2, LastNs = 4, Elements = 5 };

    bool count(PyObject* name, PyObject* result, int64_t startNs, int64_t endNs) {
        if (endNs - startNs > m_notableNs || endNs >= integer(m_schedule, NAME("due")) ||
            endNs >= integer(m_ops, NAME("report_at")) || PySet_Contains(m_special, name) ||
            integer(m_opHistory, NAME("wanted")) || !is(m_pipelines, NAME("polling"), Py_False) ||
            !is(m_threads, NAME("foreign"), Py_False) || !is(m_recording, NAME("active"), Py_True))
            return false;
        const int64_t site = Wrapped<Frames>::of(m_frames).innermost(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
        const Ref total = Ref::to(site < 0 ? nullptr : PyDict_GetItem(m_totals, number(site)));
        if (!total || integer(PyList_GetItem(total, Count)) <= m_keptOps)
            return false;
        const auto add = [&](Column column, int64_t amount) {
            PyList_SetItem(total, column, number(integer(PyList_GetItem(total, column)) + amount).release());
        };
        add(Elements, elementsOf(PyList_Check(result) && PyList_Size(result) ? PyList_GetItem(result, 0) : result));
        add(Count, 1);
        add(BusyNs, endNs - startNs);
        PyList_SetItem(total, LastNs, number(endNs).release());
        return true;
    }

    /// Asking an asynchronous op's result would wait for it.
    int64_t elementsOf(PyObject* tensor) {
        if (reinterpret_cast<PyObject*>(Py_TYPE(tensor)) != m_tensorClass || !is(m_devices, NAME("is_async"), Py_False))
            return 0;
        const int64_t elements = integer(invoke(m_countElements, tensor));
        if (elements < 0) // A tensor of a parallel device has no one shape.
            PyErr_Clear();
        return elements < 0 ? 0 : elements;
    }

    Ref m_general = part("general"), m_failed = part("failed"), m_ops = part("ops"), m_totals = part("totals");
    Ref m_recording = part("recording"), m_threads = part("threads"), m_frames = part("frames");
    Ref m_schedule = part("schedule"), m_pipelines = part("pipelines"), m_devices = part("devices");
    Ref m_special = part("special"), m_tensorClass = part("tensor_class");
    Ref m_countElements = get(m_tensorClass, NAME("_num_elements")), m_opHistory = get(m_recording, NAME("history"));
    int64_t m_notableNs = integer(part("notable_ns")), m_keptOps = integer(part("kept_ops"));
};

} // namespace

PyObject* defineEagerOpHook() {
    return defineHook<EagerOpHook>("tfscope_probe.EagerOpHook");
}

} // namespace tfscope::probe
