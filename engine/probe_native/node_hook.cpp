// Tells of each new node once it is made. TensorFlow copies the stack for it, so no frame of ours may be there.

#include "probe_native/hook.h"
#include "probe_native/module.h"

namespace tfscope::probe {
namespace {

class NodeHook : Hook {
public:
    using Hook::Hook;

    Ref call(PyObject* arguments, PyObject* keywords) {
        Ref operation(PyObject_Call(original, arguments, keywords));
        return operation && invoke(m_added, PyTuple_GetItem(arguments, 0), operation) ? std::move(operation) : Ref();
    }

private:
    Ref m_added = part("added");
};

} // namespace

PyObject* defineNodeHook() {
    return defineHook<NodeHook>("tfscope_probe.NodeHook");
}

} // namespace tfscope::probe
