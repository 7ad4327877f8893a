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
        const Ref top = Ref::to(m_threads.find(NAME("top")));
        if (isSet(top) && !(Wrapped<OpenCall>::of(top).flags & protocol::CallEager))
            return Ref(PyObject_Call(original, arguments, keywords));
        if (PyErr_Occurred() || (m_dormant.isTrue() && !invoke(get(m_recording, NAME("wake")))))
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
    /// A row of `eager_totals`.
    struct Total {
        int64_t stack, count, busyNs, firstNs, lastNs, elements;
    };

    bool count(PyObject* name, PyObject* result, int64_t startNs, int64_t endNs) {
        if (endNs - startNs > m_notableNs || endNs >= m_timingDue.integer() || endNs >= m_reportAt.integer() ||
            m_opsWanted.integer() || m_polling.isTrue() || !m_active.isTrue() || PySet_Contains(m_special, name) ||
            m_threads.find(NAME("foreign")) != Py_False)
            return false;
        const int64_t site = Wrapped<Frames>::of(m_frames).innermost(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
        const Ref bytes = Ref::to(site < 0 ? nullptr : PyDict_GetItem(m_totals, number(site)));
        auto* total = bytes ? reinterpret_cast<Total*>(PyByteArray_AsString(bytes)) : nullptr;
        if (!total || total->count <= m_keptOps)
            return false;
        total->elements += elementsOf(PyList_Check(result) && PyList_Size(result) ? PyList_GetItem(result, 0) : result);
        total->count += 1;
        total->busyNs += endNs - startNs;
        total->lastNs = endNs;
        return true;
    }

    /// Asking an asynchronous op's result would wait for it.
    int64_t elementsOf(PyObject* tensor) {
        if (reinterpret_cast<PyObject*>(Py_TYPE(tensor)) != m_tensorClass || m_isAsync.isTrue())
            return 0;
        const int64_t elements = integer(invoke(m_countElements, tensor));
        if (elements < 0) // A tensor of a parallel device has no one shape.
            PyErr_Clear();
        return elements < 0 ? 0 : elements;
    }

    Ref m_general = part("general"), m_failed = part("failed"), m_totals = part("totals");
    Ref m_recording = part("recording"), m_frames = part("frames"), m_special = part("special");
    Ref m_tensorClass = part("tensor_class"), m_countElements = get(m_tensorClass, NAME("_num_elements"));
    ThreadLocal m_threads{part("threads")};
    Slot m_active = slot("recording", "active"), m_dormant = slot("recording", "dormant");
    Slot m_timingDue = slot("schedule", "due"), m_reportAt = slot("ops", "report_at");
    Slot m_opsWanted = slot("op_history", "wanted"), m_polling = slot("pipelines", "polling");
    Slot m_isAsync = slot("devices", "is_async");
    int64_t m_notableNs = integer(part("notable_ns")), m_keptOps = integer(part("kept_ops"));
};

} // namespace

PyObject* defineEagerOpHook() {
    return defineHook<EagerOpHook>("tfscope_probe.EagerOpHook");
}

} // namespace tfscope::probe
