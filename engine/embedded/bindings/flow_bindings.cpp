// Control flow, Python callbacks as ops, and the files of checkpoints and SavedModels.

#include "bindings.h"
#include "runtime/flow/checkpoint_files.h"
#include "runtime/flow/control_flow.h"
#include "runtime/flow/dataset.h"
#include "runtime/flow/graph_import.h"
#include "runtime/flow/saved_model_file.h"

namespace tfscope::python {
namespace {

namespace rt = runtime;

template <class... Targets>
void unpackFlowArguments(PyObject* tuple, const char* format, Targets*... targets) {
    if (!PyArg_ParseTuple(tuple, format, targets...))
        throw PythonError{};
}

template <class Convert>
auto convertEach(PyObject* sequence, const Convert& convert) {
    const Ref items = Ref::steal(PySequence_Tuple(sequence));
    std::vector<decltype(convert(sequence))> converted;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items.get()); ++i)
        converted.push_back(convert(PyTuple_GET_ITEM(items.get(), i)));
    return converted;
}

template <class Items, class Wrap>
Ref wrapEach(const Items& items, const Wrap& wrapOne) {
    Ref list = Ref::steal(PyList_New(0));
    for (const auto& item : items) {
        if (PyList_Append(list.get(), wrapOne(item).get()) != 0)
            throw PythonError{};
    }
    return list;
}

std::vector<rt::Value> flowValues(PyObject* sequence) {
    return convertEach(sequence, [](PyObject* item) { return toValue(item); });
}

Ref flowTensors(std::span<const rt::Value> values) {
    return wrapEach(values, [](const rt::Value& value) { return wrap(value); });
}

std::string flowText(PyObject* object) {
    const char* text = PyUnicode_AsUTF8(object);
    if (!text)
        throw PythonError{};
    return text;
}

std::string_view onlyBytes(PyObject* args) {
    const char* bytes = nullptr;
    Py_ssize_t size = 0;
    unpackFlowArguments(args, "y#", &bytes, &size);
    return {bytes, static_cast<size_t>(size)};
}

/// From (graph, arguments, results).
rt::Body toBody(PyObject* description) {
    PyObject *graph = nullptr, *arguments = nullptr, *results = nullptr;
    unpackFlowArguments(description, "OOO", &graph, &arguments, &results);
    return {toGraph(graph)->name(), toGraph(graph), flowValues(arguments), flowValues(results)};
}

Ref bodyGraph(PyObject* args) {
    const char* name = nullptr;
    unpackFlowArguments(args, "s", &name);
    const rt::GraphPtr graph = rt::Graph::make(rt::uniqueFunctionName(name), rt::currentGraphPtr());
    if (const rt::Graph* outer = rt::currentGraph())
        graph->setNameScope(outer->nameScope());
    return wrap(graph);
}

Ref addConditionalNode(PyObject* args) {
    PyObject *selector = nullptr, *branches = nullptr;
    int indexed = 0;
    const char* name = nullptr;
    unpackFlowArguments(args, "OOps", &selector, &branches, &indexed, &name);
    return flowTensors(rt::addConditional(toValue(selector), convertEach(branches, toBody), indexed != 0, name));
}

Ref addLoopNode(PyObject* args) {
    PyObject *test = nullptr, *body = nullptr, *initial = nullptr;
    const char* name = nullptr;
    int parallelIterations = 0;
    unpackFlowArguments(args, "OOOsi", &test, &body, &initial, &name, &parallelIterations);
    return flowTensors(rt::addLoop(toBody(test), toBody(body), flowValues(initial), name, parallelIterations));
}

Ref stopInputThreads(PyObject*) {
    rt::stopReadingAhead();
    return Ref::borrow(Py_None);
}

Ref describeCheckpoint(PyObject* args) {
    const char* prefix = nullptr;
    unpackFlowArguments(args, "s", &prefix);
    return wrapEach(rt::listCheckpoint(prefix), [](const auto& entry) {
        const Ref dims = wrapEach(entry.second.shape, [](int64_t dim) { return Ref::steal(PyLong_FromLongLong(dim)); });
        return Ref::steal(Py_BuildValue("s#iO", entry.first.data(), std::ssize(entry.first),
                                        static_cast<int>(entry.second.dtype), dims.get()));
    });
}

Ref encodeModel(PyObject* args) {
    const char* description = nullptr;
    PyObject *graph = nullptr, *functions = nullptr;
    unpackFlowArguments(args, "sOO", &description, &graph, &functions);
    const std::string file = rt::encodeSavedModel(description, *toGraph(graph), convertEach(functions, toFunction));
    return Ref::steal(PyBytes_FromStringAndSize(file.data(), std::ssize(file)));
}

Ref decodeModel(PyObject* args) {
    return wrapEach(rt::decodeSavedModel(onlyBytes(args)), [](const rt::MetaGraph& meta) {
        return Ref::steal(
            Py_BuildValue("sy#", meta.description.c_str(), meta.graphDef.data(), std::ssize(meta.graphDef)));
    });
}

Ref encodeObjects(PyObject* args) {
    const char* description = nullptr;
    unpackFlowArguments(args, "s", &description);
    const std::string bytes = rt::encodeObjectGraph(description);
    return Ref::steal(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

Ref decodeObjects(PyObject* args) {
    return Ref::steal(PyUnicode_FromString(rt::decodeObjectGraph(onlyBytes(args)).c_str()));
}

constexpr const char* kImportedGraphCapsule = "tfscope.ImportedGraph";

const rt::ImportedGraph& toImportedGraph(PyObject* capsule) {
    const void* graph = PyCapsule_GetPointer(capsule, kImportedGraphCapsule);
    if (!graph)
        throw PythonError{};
    return *static_cast<const rt::ImportedGraph*>(graph);
}

Ref openGraphDef(PyObject* args) {
    auto graph = std::make_unique<rt::ImportedGraph>(onlyBytes(args));
    return Ref::steal(PyCapsule_New(graph.release(), kImportedGraphCapsule,
                                    [](PyObject* capsule) { delete &toImportedGraph(capsule); }));
}

Ref importLibraryFunction(PyObject* args) {
    PyObject *graph = nullptr, *captures = nullptr;
    const char* name = nullptr;
    unpackFlowArguments(args, "OsO", &graph, &name, &captures);
    return wrap(toImportedGraph(graph).function(name, flowValues(captures)));
}

Ref importGraphNodes(PyObject* args) {
    PyObject *graph = nullptr, *fed = nullptr, *values = nullptr, *fetches = nullptr;
    int whole = 0;
    unpackFlowArguments(args, "OOOOp", &graph, &fed, &values, &fetches, &whole);
    const std::vector<std::string> names = convertEach(fed, flowText);
    const std::vector<rt::Value> given = flowValues(values);
    std::map<std::string, rt::Value> feeds;
    for (size_t i = 0; i < std::min(names.size(), given.size()); ++i)
        feeds[names[i]] = given[i];
    return flowTensors(toImportedGraph(graph).apply(feeds, convertEach(fetches, flowText), whole != 0));
}

PyObject* callbackOf(const rt::OpContext& context) {
    const rt::AttrValue* given = context.attrs().find("callback");
    const auto* callback = given ? dynamic_cast<const PythonPayload*>(given->payload().get()) : nullptr;
    if (!callback)
        rt::fail(rt::ErrorCode::NotFound, "a Python function is not saved with its graph, and so cannot be run");
    return callback->get();
}

/// The callback takes a list of tensors. It answers with another, or with the status code and message of an error.
void runCallback(rt::KernelContext& k) {
    const GilLock lock;
    const rt::GraphScope eager(nullptr);
    std::vector<rt::Value> inputs;
    inputs.reserve(k.inputCount());
    for (int i = 0; i < k.inputCount(); ++i)
        inputs.emplace_back(k.input(i));
    const Ref answer = Ref::steal(PyObject_CallOneArg(callbackOf(k), flowTensors(inputs).get()));
    if (PyTuple_Check(answer.get())) {
        int code = 0;
        const char* message = nullptr;
        unpackFlowArguments(answer.get(), "is", &code, &message);
        rt::fail(static_cast<rt::ErrorCode>(code), "{}", message);
    }
    const std::vector<rt::Tensor> results = convertEach(answer.get(), [](PyObject* item) { return toTensor(item); });
    if (std::ssize(results) != k.outputCount())
        rt::fail("the Python function returned {} values, but Tout lists {}", results.size(), k.outputCount());
    for (int i = 0; i < k.outputCount(); ++i) {
        if (results[i].dtype() != k.outputType(i))
            rt::fail("the Python function returned {} as value {}, but Tout says {}", results[i].dtype(), i,
                     k.outputType(i));
        k.set(i, results[i]);
    }
}

void differentiateCallback(rt::GradientContext& g) {
    std::vector<rt::Value> upstream;
    upstream.reserve(g.outputCount());
    for (int i = 0; i < g.outputCount(); ++i)
        upstream.push_back(g.upstream(i));
    std::vector<rt::DType> types;
    types.reserve(g.inputCount());
    for (int i = 0; i < g.inputCount(); ++i)
        types.push_back(g.input(i).dtype());
    const GilLock lock;
    const Ref backward = Ref::steal(PyObject_CallMethod(callbackOf(g), "backward", nullptr));
    rt::Attrs attrs = g.attrs();
    attrs.set("Tout", types);
    attrs.set("callback", rt::PayloadPtr(std::make_shared<PythonPayload>(backward.get())));
    const rt::Values gradients = rt::applyOp(g.op(), upstream, std::move(attrs));
    for (int i = 0; i < g.inputCount(); ++i)
        g.set(i, gradients[i]);
}

void defineCallbackOps() {
    const auto define = [](const char* name, rt::Effect effect) {
        return rt::defineOp(fmt::format("{}(input: list(Tin)) -> (output: list(Tout))", name))
            .attr("token", rt::AttrKind::String)
            .attr("callback", rt::PayloadPtr())
            .effect(effect)
            .kernel(runCallback);
    };
    define("EagerPyFunc", rt::Effect::Writes).gradient(differentiateCallback);
    define("PyFunc", rt::Effect::Writes).noGradient();
    define("PyFuncStateless", rt::Effect::Random).noGradient();
}

template <Ref (*Function)(PyObject*)>
constexpr PyMethodDef flowMethod(const char* name) {
    return {name, [](PyObject*, PyObject* args) { return guarded([args] { return Function(args); }); }, METH_VARARGS,
            nullptr};
}

void bindFlow(PyObject* module) {
    static PyMethodDef methods[] = {
        flowMethod<bodyGraph>("body_graph"),
        flowMethod<addConditionalNode>("add_conditional"),
        flowMethod<addLoopNode>("add_loop"),
        flowMethod<stopInputThreads>("stop_input_threads"),
        flowMethod<describeCheckpoint>("list_checkpoint"),
        flowMethod<encodeModel>("encode_saved_model"),
        flowMethod<decodeModel>("decode_saved_model"),
        flowMethod<encodeObjects>("encode_object_graph"),
        flowMethod<decodeObjects>("decode_object_graph"),
        flowMethod<openGraphDef>("open_graph_def"),
        flowMethod<importLibraryFunction>("import_function"),
        flowMethod<importGraphNodes>("import_nodes"),
        {},
    };
    if (PyModule_AddFunctions(module, methods) != 0)
        throw PythonError{};
}

const rt::OpGroup kCallbackOps(defineCallbackOps);
const BindingGroup kFlowBindings(bindFlow);

} // namespace
} // namespace tfscope::python
