// How the worker starts and stops the native side of a recording, and what it asks of it.

#include "recording.h"

#include "call_log.h"
#include "pybind_support.h"

#include "runtime/cpu/loops.h"

#include "runtime/core/memory.h"
#include "runtime/graph/graph_def.h"

#include <set>

namespace tfscope::python {

Recording& recording = *new Recording;

namespace {

constexpr size_t kReportedConstantBytes = size_t{64} << 10;

/// Gathers the `details` of a graph and of the functions that it calls.
class GraphSurvey {
public:
    void add(const std::string& function, const std::vector<runtime::Node*>& nodes) {
        sites[toPy(textObject(function))] =
            toPy(listObject(nodes, [](const runtime::Node* node) { return integerObject(node->site); }));
        for (const runtime::Node* node : nodes) {
            retainedBytes += sizeof(runtime::Node) + node->name.size();
            if (node->is("Const"))
                addConstant(function, *node);
            for (const runtime::FunctionPtr& body : bodiesOf(*node)) {
                if (m_seen.insert(body.get()).second)
                    add(body->name(), bodyNodes(*body));
            }
        }
    }

    py::dict sites;
    py::list constants;
    size_t retainedBytes = 0;

private:
    void addConstant(const std::string& function, const runtime::Node& node) {
        const size_t bytes = node.attr("value").tensor().byteSize();
        retainedBytes += bytes;
        if (bytes >= kReportedConstantBytes)
            constants.append(py::dict(py::arg("node") = function.empty() ? node.name : function + "::" + node.name,
                                      py::arg("bytes") = bytes, py::arg("site") = node.site));
    }

    std::set<const runtime::Function*> m_seen;
};

py::tuple surveyGraph(const runtime::Graph& graph) {
    GraphSurvey survey;
    survey.add("", graph.nodesInOrder(graph.nodeCount()));
    return py::make_tuple(py::bytes(serializeGraph(graph, graph.nodeCount(), runtime::kExportForViewing)), survey.sites,
                          survey.constants, survey.retainedBytes);
}

void startRecording(py::object bridge, const py::object& options, bool wantsNodes, bool wantsResults,
                    bool watchesCalls) {
    const auto timing = options.attr("op_timing").cast<std::string>();
    recording.bridge = bridge.release().ptr();
    recording.opTiming = timing == "all" ? OpTiming::All : timing == "off" ? OpTiming::Off : OpTiming::Sampled;
    recording.eager = options.attr("eager").cast<bool>();
    recording.skipCalls = options.attr("skip_calls").cast<uint64_t>();
    recording.maxCalls = options.attr("max_calls").cast<uint64_t>();
    recording.wantsResults = wantsResults;
    recording.watchesCalls = watchesCalls;
    recording.active = true;
    runtime::host.eagerObserver = &eagerOpLog();
    runtime::host.currentSite = [] { return recording.active && PyGILState_Check() ? currentUserStack() : 0; };
    if (wantsNodes) {
        runtime::host.nodeAdded = [](runtime::Node& node) {
            if (recording.active && PyGILState_Check())
                callBridge("node_added", "O", wrap(node).get());
        };
    }
}

/// In a fork. The old writer is left as it is, since a thread that the fork lacks may hold its lock.
void reopenChannel(py::object open) {
    [[maybe_unused]] const auto* abandoned = recording.channel.release();
    recording.channel = std::make_unique<protocol::ChannelWriter>([open = open.release().ptr()] {
        const GilLock lock;
        return static_cast<int>(toInteger(callObject(open).get()));
    });
    for (UserLine* line : allUserLines())
        *line = {.site = line->site};
}

PyObject* writeFrames(PyObject*, PyObject* frames) {
    return guarded([&] {
        recording.channel->write(toText(frames));
        return none();
    });
}

void addRecording(PyObject* object) {
    auto module = py::reinterpret_borrow<py::module_>(object);
    module.attr("recorder") = py::none();
    module.def("open_channel",
               [](int descriptor) { recording.channel = std::make_unique<protocol::ChannelWriter>(descriptor); });
    module.def("reopen_channel", reopenChannel);
    module.def("start_recording", startRecording);
    module.def("stop_recording", [](bool flush) {
        if (std::exchange(recording.active, false) && flush)
            flushEagerOps();
    });
    module.def("flush_eager_ops", [] { recording.active ? flushEagerOps() : void(); });
    module.def("count_calls", [] { return recording.realCalls; });
    module.def("survey_graph", surveyGraph);
    module.def("user_stack", currentUserStack);
    module.def("user_site", [] { return currentUserLine().site; });
    module.def("current_call", []() -> uint64_t { return CallLog::current() ? CallLog::current()->id() : 0; });
    module.def("claim_call", [](uint32_t object) -> uint64_t {
        CallLog* call = CallLog::current();
        return call && call->markTraced(object) ? call->id() : 0;
    });
    module.def("large_bytes_in_use", runtime::largeBytesInUse);
    module.def("describe_cpu", [] { return py::dict(py::arg("Instruction set") = cpu::loops().instructionSet); });
    static PyMethodDef functions[] = {{"write_frames", writeFrames, METH_O}, {}};
    checkStatus(PyModule_AddFunctions(object, functions));
}

const BindingGroup kRecording(addRecording);

} // namespace

uint32_t currentTrack() {
    constinit static thread_local uint32_t track = 0;
    if (track == 0)
        track = static_cast<uint32_t>(toInteger(callBridge("thread_track", nullptr).get()));
    return track;
}

} // namespace tfscope::python
