// A cached call from eager code, with nothing else due. tfscope_worker/probe/calls.py has every other case.

#include "probe_native/frames.h"
#include "probe_native/hook.h"
#include "probe_native/module.h"
#include "probe_native/open_call.h"
#include "probe_native/ring.h"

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
        Ref owner = get(function ? attachedTo(m_states, function) : nullptr, NAME("reported"));
        if (!isSet(owner) || !is(m_recording, NAME("active"), Py_True) || !is(m_recording, NAME("dormant"), Py_False) ||
            !is(m_threads, NAME("top"), Py_None) || !is(m_eagerness, NAME("RUN_FUNCTIONS_EAGERLY"), Py_False) ||
            integer(m_threads, NAME("track")) <= 0 || invoke(m_executingEagerly) != Py_True)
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
        return call.cache && PyObject_SetAttr(m_threads, NAME("top"), open) == 0 ? std::move(open) : Ref();
    }

    bool write(const OpenCall& call, int64_t endNs) {
        const int64_t track = integer(m_threads, NAME("track"));
        if (call.flags || isSet(call.firstRun) || !isSet(call.traced) || !call.execute ||
            integer(m_compiled, NAME("value")) != integer(m_compilations, NAME("taken")) ||
            endNs >= integer(m_pipelines, NAME("due")) || call.awaited || !is(m_recording, NAME("active"), Py_True) ||
            !is(m_recording, NAME("dormant"), Py_False))
            return false;
        const Ref trace = get(get(call.traced, NAME("trace")), NAME("id"));
        const bool isLaunched = is(m_devices, NAME("runs_ahead"), Py_True);
        if (isLaunched && PyObject_SetAttr(m_threads, NAME("launched"), trace) < 0)
            return false;
        const protocol::CallRecord record{.id = static_cast<uint64_t>(call.id),
                                          .startNs = call.start,
                                          .executeNs = call.execute,
                                          .endNs = endNs,
                                          .elements = static_cast<uint64_t>(call.elements),
                                          .object = static_cast<uint32_t>(integer(call.owner, NAME("id"))),
                                          .trace = static_cast<uint32_t>(integer(trace)),
                                          .key = static_cast<uint32_t>(call.key),
                                          .site = static_cast<uint32_t>(call.site),
                                          .track = static_cast<uint32_t>(track),
                                          .flags = isLaunched ? protocol::CallLaunched : 0U};
        const Ref ring = get(m_recording, NAME("ring"));
        if (!ring || PyObject_SetAttr(m_threads, NAME("top"), Py_None) < 0)
            return false;
        Wrapped<Ring>::of(ring).writer->write(record);
        return true;
    }

    Ref m_general = part("general"), m_end = part("end"), m_recording = part("recording"), m_threads = part("threads");
    Ref m_states = part("states"), m_eagerness = part("eagerness"), m_executingEagerly = part("executing_eagerly");
    Ref m_ids = part("ids"), m_frames = part("frames"), m_pipelines = part("pipelines"), m_devices = part("devices");
    Ref m_compilations = part("compilations"), m_compiled = get(m_compilations, NAME("made"));
};

class LookupHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        Ref concrete(PyObject_Call(original, arguments, keywords));
        const Ref top = get(m_threads, NAME("top"));
        if (!isSet(top) || callIn(top).cache != PyTuple_GetItem(arguments, 0))
            return concrete;
        OpenCall& call = callIn(top);
        PyObject* traced = attachedTo(m_traced, concrete);
        if (call.id && !call.flags && is(traced, NAME("exact"), Py_True) &&
            call.start < integer(get(traced, NAME("trace")), NAME("reuse_due_ns")) &&
            PySet_Contains(get(traced, NAME("sites")), number(call.site)) == 1) {
            call.traced = Ref::to(traced);
            return concrete;
        }
        const Ref all(PyErr_Occurred() ? nullptr : PySequence_Concat(Ref(PyTuple_Pack(1, &*concrete)), arguments));
        return all && Ref(PyObject_Call(m_general, all, keywords)) ? std::move(concrete) : Ref();
    }

private:
    Ref m_general = part("general"), m_threads = part("threads"), m_traced = part("traced");
};

class RunHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        const bool isPlain = begin(PyTuple_GetItem(arguments, 0));
        return Ref(PyErr_Occurred() ? nullptr : PyObject_Call(isPlain ? original : m_general, arguments, keywords));
    }

private:
    bool begin(PyObject* atomic) {
        const Ref top = get(m_threads, NAME("top"));
        if (!isSet(top))
            return false;
        OpenCall& call = callIn(top);
        if (!call.id || call.flags || call.execute || call.tracing || !isSet(call.traced) ||
            !is(call.traced, NAME("exact"), Py_True) || call.start >= integer(m_schedule, NAME("due")) ||
            !is(m_recording, NAME("watch_call"), Py_None) || integer(m_opHistory, NAME("wanted")))
            return false;
        const Ref name = get(atomic, NAME("_name"));
        Ref history = Ref::to(name ? PyDict_GetItem(m_histories, name) : nullptr);
        const Ref runs = number(integer(history, NAME("runs")) + 1);
        const Ref early = get(history, NAME("early"));
        call.elements = integer(call.traced, NAME("elements"));
        if (!early || call.elements < 0 || PySet_Contains(early, runs) || invoke(m_executingEagerly) != Py_True ||
            PyObject_SetAttr(history, NAME("runs"), runs) < 0)
            return false;
        call.history = std::move(history);
        call.execute = nowNs();
        return true;
    }

    Ref m_general = part("general"), m_recording = part("recording"), m_threads = part("threads");
    Ref m_histories = part("histories"), m_schedule = part("schedule"), m_executingEagerly = part("executing_eagerly");
    Ref m_opHistory = get(m_recording, NAME("history"));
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
