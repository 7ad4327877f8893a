// A cached call from eager code, with nothing else due. tfscope_worker/probe/calls.py has every other case.

#include "probe_native/frames.h"
#include "probe_native/hook.h"
#include "probe_native/module.h"
#include "probe_native/open_call.h"
#include "probe_native/ring.h"
#include "probe_native/tripwire.h"

namespace tfscope::probe {
namespace {

using protocol::nowNs;

OpenCall& callIn(PyObject* object) {
    return Wrapped<OpenCall>::of(object);
}

class CallHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        const int64_t enteredNs = nowNs();
        const Ref open = begin(arguments, keywords);
        if (!open)
            return Ref(PyErr_Occurred() ? nullptr : PyObject_Call(m_general, arguments, keywords));
        OpenCall& call = callIn(open);
        call.start = nowNs();
        ownNs += call.start - enteredNs;
        Ref result(PyObject_Call(original, arguments, keywords));
        const int64_t endNs = nowNs();
        if (!result) {
            const HeldError error;
            call.flags |= protocol::CallFailed;
            invoke(m_end, open, number(endNs));
        } else if (write(call, endNs)) {
            ownNs += nowNs() - endNs;
        } else if (PyErr_Occurred() || !invoke(m_end, open, number(endNs))) {
            return {};
        }
        return result;
    }

private:
    Ref begin(PyObject* arguments, PyObject* keywords) {
        PyObject* function = PyTuple_GetItem(arguments, 0);
        PyObject* state = function ? attachedTo(m_states, function) : nullptr;
        Ref owner = Ref::to(state ? m_reported.of(state) : nullptr);
        if (!isSet(owner) || !isRecording() || isSet(m_threads.find(NAME("top"))) ||
            integer(m_threads.find(NAME("track"))) <= 0 ||
            PyDict_GetItem(m_eagerness, NAME("RUN_FUNCTIONS_EAGERLY")) != Py_False ||
            invoke(m_executingEagerly) != Py_True)
            return {};
        Ref open(Wrapped<OpenCall>::make(OpenCall::type, nullptr, nullptr));
        if (!open)
            return {};
        OpenCall& call = callIn(open);
        call.owner = std::move(owner);
        call.function = Ref::to(function);
        call.args = Ref(PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX));
        if (keywords)
            call.kwargs = Ref::to(keywords);
        call.id = integer(Ref(PyIter_Next(m_ids)));
        call.site = Wrapped<Frames>::of(m_frames).innermost(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
        call.cache = get(function, NAME("_function_cache"));
        return call.cache && m_threads.set(NAME("top"), open) ? std::move(open) : Ref();
    }

    bool write(const OpenCall& call, int64_t endNs) {
        if (call.flags || isSet(call.firstRun) || !isSet(call.traced) || !call.execute || call.awaited ||
            (m_compiled && *m_compiled != m_taken.integer()) || endNs >= m_pollDue.integer() || !isRecording())
            return false;
        const int64_t track = integer(m_threads.find(NAME("track")));
        PyObject* trace = m_traceId.of(m_trace.of(call.traced));
        const bool isLaunched = m_runsAhead.isTrue();
        if (isLaunched && !m_threads.set(NAME("launched"), trace))
            return false;
        const protocol::CallRecord record{.id = static_cast<uint64_t>(call.id),
                                          .startNs = call.start,
                                          .executeNs = call.execute,
                                          .endNs = endNs,
                                          .elements = static_cast<uint64_t>(call.elements),
                                          .object = static_cast<uint32_t>(m_ownerId.integerOf(call.owner)),
                                          .trace = static_cast<uint32_t>(integer(trace)),
                                          .key = static_cast<uint32_t>(call.key),
                                          .site = static_cast<uint32_t>(call.site),
                                          .track = static_cast<uint32_t>(track),
                                          .flags = isLaunched ? protocol::CallLaunched : 0U};
        if (!isSet(m_ring.value()) || !m_threads.set(NAME("top"), Py_None))
            return false;
        Wrapped<Ring>::of(m_ring.value()).writer->write(record);
        return true;
    }

    bool isRecording() const { return m_active.isTrue() && !m_dormant.isTrue(); }

    Ref m_general = part("general"), m_end = part("end"), m_states = part("states"), m_eagerness = part("eagerness");
    Ref m_executingEagerly = part("executing_eagerly"), m_ids = part("ids"), m_frames = part("frames");
    ThreadLocal m_threads{part("threads")};
    Slot m_active = slot("recording", "active"), m_dormant = slot("recording", "dormant");
    Slot m_ring = slot("recording", "ring"), m_pollDue = slot("pipelines", "due");
    Slot m_runsAhead = slot("devices", "runs_ahead"), m_taken = slot("compilations", "taken");
    Field m_reported = field("FunctionState", "reported"), m_ownerId = field("FunctionObject", "id");
    Field m_trace = field("Traced", "trace"), m_traceId = field("Trace", "id");
    /// XLA's count of compilations, if there is one.
    const volatile int64_t* m_compiled =
        PyErr_Occurred() ? nullptr : static_cast<int64_t*>(PyLong_AsVoidPtr(part("compiled_at")));
};

class LookupHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        Ref concrete(PyObject_Call(original, arguments, keywords));
        const Ref top = Ref::to(concrete ? m_threads.find(NAME("top")) : nullptr);
        if (!isSet(top) || callIn(top).cache != PyTuple_GetItem(arguments, 0))
            return concrete;
        OpenCall& call = callIn(top);
        PyObject* traced = attachedTo(m_traced, concrete);
        if (call.id && !call.flags && traced && m_exact.of(traced) == Py_True &&
            call.start < m_reuseDue.integerOf(m_trace.of(traced)) &&
            PySet_Contains(m_sites.of(traced), number(call.site)) == 1 &&
            !isTripped(m_tripwire.of(m_trace.of(traced)))) {
            call.traced = Ref::to(traced);
            return concrete;
        }
        const Ref all(PyErr_Occurred() ? nullptr : PySequence_Concat(Ref(PyTuple_Pack(1, &*concrete)), arguments));
        return all && Ref(PyObject_Call(m_general, all, keywords)) ? std::move(concrete) : Ref();
    }

private:
    Ref m_general = part("general"), m_traced = part("traced");
    ThreadLocal m_threads{part("threads")};
    Field m_exact = field("Traced", "exact"), m_trace = field("Traced", "trace"), m_sites = field("Traced", "sites");
    Field m_reuseDue = field("Trace", "reuse_due_ns"), m_tripwire = field("Trace", "tripwire");
};

class RunHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        const bool isPlain = begin(arguments);
        return Ref(PyErr_Occurred() ? nullptr : PyObject_Call(isPlain ? original : m_general, arguments, keywords));
    }

private:
    bool begin(PyObject* arguments) {
        const Ref top = Ref::to(m_threads.find(NAME("top")));
        if (!isSet(top))
            return false;
        OpenCall& call = callIn(top);
        if (!call.id || call.flags || call.execute || call.tracing || !isSet(call.traced) ||
            m_exact.of(call.traced) != Py_True || call.start >= m_timingDue.integer() ||
            m_watchCall.value() != Py_None || m_opsWanted.integer())
            return false;
        // While TensorFlow builds a gradient, it adds calls to that graph through this hook too, but not of this one.
        if (get(PyTuple_GetItem(arguments, 0), NAME("_name")) != m_lastName.of(call.traced))
            return false;
        Ref history = Ref::to(m_lastHistory.of(call.traced));
        Ref runs = number(integer(m_runs.of(history)) + 1);
        call.elements = m_sizesVary.of(call.traced) == Py_True
                            ? countElements(arguments, m_inputs.integerOf(call.traced))
                            : m_elements.integerOf(call.traced);
        if (call.elements < 0 || PySet_Contains(m_early.of(history), runs))
            return false;
        m_runs.set(history, std::move(runs));
        call.history = std::move(history);
        call.execute = nowNs();
        return true;
    }

    /// Of the first inputs, which follow the function. -1 if one is no plain tensor.
    static int64_t countElements(PyObject* arguments, int64_t inputs) {
        int64_t elements = 0;
        for (int64_t at = 1; at <= inputs && !PyErr_Occurred(); ++at)
            elements += integer(invoke(get(PyTuple_GetItem(arguments, at), NAME("_num_elements"))));
        const bool hasFailed = PyErr_Occurred();
        PyErr_Clear();
        return hasFailed ? -1 : elements;
    }

    Ref m_general = part("general");
    Field m_sizesVary = field("Traced", "sizes_vary"), m_inputs = field("Traced", "inputs");
    ThreadLocal m_threads{part("threads")};
    Slot m_timingDue = slot("schedule", "due"), m_watchCall = slot("recording", "watch_call");
    Slot m_opsWanted = slot("op_history", "wanted");
    Field m_exact = field("Traced", "exact"), m_elements = field("Traced", "elements");
    Field m_lastName = field("Traced", "last_name"), m_lastHistory = field("Traced", "last_history");
    Field m_runs = field("RunHistory", "runs"), m_early = field("RunHistory", "early");
};

} // namespace

PyObject* defineCallHook() {
    return defineHook<CallHook>("tfscope_probe.CallHook");
}

PyObject* defineLookupHook() {
    return defineHook<LookupHook>("tfscope_probe.LookupHook");
}

PyObject* defineRunHook() {
    return defineHook<RunHook>("tfscope_probe.RunHook");
}

} // namespace tfscope::probe
