#include "probe_native/open_call.h"

#include "probe_native/module.h"

#include <cstddef>

namespace tfscope::probe {

PyObject* defineOpenCall() {
#define FIELD(name, kind, member)                                                                                      \
    { name, kind, offsetof(Wrapped<OpenCall>, body) + offsetof(OpenCall, member), 0, nullptr }
    static PyMemberDef members[] = {FIELD("owner", T_OBJECT, owner),
                                    FIELD("parent", T_OBJECT, parent),
                                    FIELD("function", T_OBJECT, function),
                                    FIELD("cache", T_OBJECT, cache),
                                    FIELD("traced", T_OBJECT, traced),
                                    FIELD("request", T_OBJECT, request),
                                    FIELD("first_run", T_OBJECT, firstRun),
                                    FIELD("history", T_OBJECT, history),
                                    FIELD("args", T_OBJECT, args),
                                    FIELD("kwargs", T_OBJECT, kwargs),
                                    FIELD("id", T_LONGLONG, id),
                                    FIELD("flags", T_LONGLONG, flags),
                                    FIELD("site", T_LONGLONG, site),
                                    FIELD("key", T_LONGLONG, key),
                                    FIELD("start", T_LONGLONG, start),
                                    FIELD("execute", T_LONGLONG, execute),
                                    FIELD("elements", T_LONGLONG, elements),
                                    FIELD("failed_trace", T_LONGLONG, failedTrace),
                                    FIELD("compiled_until", T_LONGLONG, compiledUntil),
                                    FIELD("tracing", T_BOOL, tracing),
                                    FIELD("created_variables", T_BOOL, createdVariables),
                                    FIELD("awaited", T_BOOL, awaited),
                                    {}};
#undef FIELD
    PyObject* type = Wrapped<OpenCall>::define("tfscope_probe.OpenCall", 0, PyType_Slot{Py_tp_members, members});
    OpenCall::type = reinterpret_cast<PyTypeObject*>(Ref::to(type).release());
    return type;
}

} // namespace tfscope::probe
