// Gradient tapes, and gradient rules written in Python.

#include "pybind_support.h"

#include "runtime/autodiff/tape.h"

namespace tfscope::python {

using runtime::Gradient;
using runtime::Gradients;
using runtime::Tape;

namespace {

Ref wrapGradient(const Gradient& gradient) {
    if (!gradient.isSparse())
        return wrap(gradient.values);
    return callObject(support.indexedSlices, wrap(gradient.values).get(), wrap(gradient.indices).get(),
                      wrap(gradient.denseShape).get());
}

Gradient toGradient(PyObject* object) {
    if (object == Py_None)
        return {};
    if (!isInstance(object, support.indexedSlices))
        return toValue(object);
    const auto part = [&](const char* name) { return toValue(attributeOf(object, name).get()); };
    return {part("values"), part("indices"), part("dense_shape")};
}

Gradients toGradients(PyObject* iterable) {
    Gradients gradients;
    for (PyObject* item : Items(iterable))
        gradients.push_back(toGradient(item));
    return gradients;
}

class PythonGradient : public runtime::CustomGradient {
public:
    explicit PythonGradient(PyObject* function) : m_function(function) {}

    void differentiate(runtime::GradientContext& g) const override {
        const GilLock lock;
        const Ref upstream = Ref::steal(PyTuple_New(g.outputCount()));
        for (int i = 0; i < g.outputCount(); ++i)
            PyTuple_SET_ITEM(upstream.get(), i, wrapGradient(g.rawUpstream(i)).release());
        Gradients results = toGradients(Ref::steal(PyObject_CallObject(m_function.get(), upstream.get())).get());
        if (std::ssize(results) != g.inputCount())
            runtime::fail(runtime::ErrorCode::ValueError, "a gradient function gave {} gradients for {} inputs",
                          results.size(), g.inputCount());
        for (int i = 0; i < g.inputCount(); ++i)
            g.set(i, std::move(results[i]));
    }

private:
    PythonPayload m_function;
};

py::object tapeGradient(Tape& tape, py::handle targets, py::handle upstream, py::handle sources, bool consume) {
    const runtime::Values targetValues = toValues(targets.ptr());
    Gradients seeds = toGradients(upstream.ptr());
    seeds.resize(targetValues.size());
    return toPy(listObject(tape.gradient(targetValues, seeds, toValues(sources.ptr()), consume), wrapGradient));
}

py::object symbolicGradients(py::handle targets, py::handle upstream, py::handle sources, py::handle stops) {
    runtime::Graph* graph = runtime::currentGraph();
    if (!graph)
        runtime::fail(runtime::ErrorCode::RuntimeError, "tf.gradients works only in a graph. Use tf.GradientTape");
    const auto inGraph = [&](py::handle tensors) {
        std::vector<runtime::Output> outputs;
        for (const Value& value : toValues(tensors.ptr()))
            outputs.push_back(graph->capture(value));
        return outputs;
    };
    const std::vector<runtime::Output> ends = inGraph(targets);
    Gradients seeds = toGradients(upstream.ptr());
    seeds.resize(ends.size());
    return toPy(listObject(graphGradients(*graph, ends, seeds, inGraph(sources), inGraph(stops)), wrapGradient));
}

void addTapes(PyObject* object) {
    auto module = py::reinterpret_borrow<py::module_>(object);
    py::class_<Tape, std::shared_ptr<Tape>>(module, "Tape")
        .def(py::init<bool>())
        .def("start", &Tape::start)
        .def("stop", &Tape::stop)
        .def("watch", [](Tape& tape, py::handle tensor) { tape.watch(toValue(tensor.ptr())); })
        .def("watched_resources", [](const Tape& tape) { return toPy(wrapAll(tape.watchedResources())); })
        .def("gradient", tapeGradient);
    module.def("symbolic_gradients", symbolicGradients);
}

const BindingGroup kTapes(addTapes);

} // namespace

std::shared_ptr<const runtime::CustomGradient> toCustomGradient(PyObject* function) {
    return std::make_shared<PythonGradient>(function);
}

} // namespace tfscope::python
