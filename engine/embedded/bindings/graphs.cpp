// Graphs, their nodes, and the functions made of them.

#include "pybind_support.h"

#include "runtime/autodiff/call_gradient.h"
#include "runtime/core/environment.h"
#include "runtime/exec/plan.h"
#include "runtime/graph/graph_def.h"

namespace tfscope::python {

using runtime::Function;
using runtime::Graph;
using runtime::GraphPtr;
using runtime::Node;
using runtime::Output;

namespace {

py::object outputList(std::span<const Output> outputs) {
    return toPy(listObject(outputs, [](Output output) { return wrap(Value(output)); }));
}

py::object nodeList(const std::vector<Node*>& nodes) {
    return toPy(listObject(nodes, [](Node* node) { return wrap(*node); }));
}

std::vector<Output> toOutputs(py::handle tensors) {
    std::vector<Output> outputs;
    for (const Value& value : toValues(tensors.ptr()))
        outputs.push_back(value.output());
    return outputs;
}

/// `with graph.as_default()`, and eager execution when there is no graph.
struct GraphEntry {
    GraphPtr graph;
    std::vector<std::shared_ptr<runtime::GraphScope>> entered;
};

void bindOperation(py::module_& module) {
    py::class_<Node, std::unique_ptr<Node, py::nodelete>>(module, "Operation", py::dynamic_attr())
        .def_readonly("name", &Node::name)
        .def_readonly("_site", &Node::site)
        .def_readonly("_index", &Node::index)
        .def_property_readonly("type", [](const Node& node) { return node.op->name; })
        .def_property_readonly("device", [](const Node& node) { return node.device; })
        .def_property_readonly("graph", [](const Node& node) { return node.graph->shared_from_this(); })
        .def_property_readonly("inputs", [](const Node& node) { return py::tuple(outputList(node.inputs)); })
        .def_property_readonly("control_inputs", [](const Node& node) { return nodeList(node.controlInputs); })
        .def_property_readonly("_is_stateful", [](const Node& node) { return node.effect() != runtime::Effect::None; })
        .def_property_readonly("outputs",
                               [](Node& node) {
                                   std::vector<Output> outputs(node.outputs.size());
                                   for (size_t i = 0; i < outputs.size(); ++i)
                                       outputs[i] = {&node, static_cast<int>(i)};
                                   return outputList(outputs);
                               })
        .def("_serialize", [](const Node& node) { return py::bytes(serializeNode(node)); })
        .def("_attrs", [](const Node& node) {
            py::dict attrs;
            for (const runtime::Attr& attr : completeAttrs(*node.op, node.inputTypes(), node.attrs))
                attrs[toPy(textObject(attr.name))] = toPy(wrap(attr.value));
            return attrs;
        });
}

py::object addPlaceholder(Graph& graph, const runtime::ValueType& type, py::handle name, py::handle givenName) {
    Value placeholder = graph.addPlaceholder(type, name.is_none() ? "Placeholder" : toText(name.ptr()));
    if (!givenName.is_none())
        placeholder.node()->attrs.set("_user_specified_name", std::string(toText(givenName.ptr())));
    return toPy(wrap(std::move(placeholder)));
}

void bindGraph(py::module_& module) {
    py::class_<GraphEntry>(module, "GraphEntry")
        .def(py::init<>())
        .def("__enter__",
             [](GraphEntry& entry) {
                 entry.entered.push_back(std::make_shared<runtime::GraphScope>(entry.graph));
                 return entry.graph;
             })
        .def("__exit__", [](GraphEntry& entry, const py::args&) {
            if (!entry.entered.empty())
                entry.entered.pop_back();
        });

    py::class_<Graph, GraphPtr>(module, "FuncGraph", py::dynamic_attr())
        .def(py::init([](std::string name) { return Graph::make(std::move(name), runtime::currentGraphPtr()); }),
             py::arg("name") = "")
        .def_property_readonly("name", &Graph::name)
        .def_property_readonly("_outer", &Graph::outer)
        .def_property_readonly("_node_count", &Graph::nodeCount)
        .def_property("_name_scope", &Graph::nameScope, &Graph::setNameScope)
        .def_property(
            "_control_scope", [](Graph& graph) { return nodeList(graph.controlScope()); },
            [](Graph& graph, const py::list& nodes) {
                graph.controlScope().clear();
                for (const py::handle item : nodes) {
                    if (Node& node = item.cast<Node&>(); node.graph == &graph)
                        graph.controlScope().push_back(&node);
                }
            })
        .def_property_readonly("internal_captures",
                               [](const Graph& graph) { return outputList(graph.internalCaptures()); })
        .def_property_readonly("external_captures",
                               [](const Graph& graph) { return toPy(wrapAll(graph.externalCaptures())); })
        .def("as_default",
             [](const GraphPtr& graph) {
                 return GraphEntry{graph, {}};
             })
        .def("unique_name", &Graph::uniqueName)
        .def("get_operations", [](const Graph& graph) { return nodeList(graph.nodesInOrder(graph.nodeCount())); })
        .def("_find_operation",
             [](const Graph& graph, std::string_view name) {
                 Node* node = graph.findNode(name);
                 return toPy(node ? wrap(*node) : none());
             })
        .def("_captured_by", [](const Graph& graph, const Node& node) { return toPy(wrap(graph.capturedBy(node))); })
        .def(
            "placeholder",
            [](Graph& graph, py::handle dtype, py::handle shape, py::handle name, py::handle givenName) {
                return addPlaceholder(graph, {toDType(dtype.ptr()), toShape(shape.ptr())}, name, givenName);
            },
            py::arg("dtype"), py::arg("shape") = py::none(), py::arg("name") = py::none(),
            py::arg("given_name") = py::none())
        .def(
            "placeholder_like",
            [](Graph& graph, py::handle like, py::handle name) {
                return addPlaceholder(graph, toValue(like.ptr()).type(), name, py::none());
            },
            py::arg("tensor"), py::arg("name") = py::none())
        .def(
            "capture",
            [](Graph& graph, py::handle tensor, py::handle name) {
                return toPy(
                    wrap(Value(graph.capture(toValue(tensor.ptr()), name.is_none() ? "" : toText(name.ptr())))));
            },
            py::arg("tensor"), py::arg("name") = py::none())
        .def(
            "finish",
            [](const GraphPtr& graph, std::string name, py::handle arguments, py::handle results, bool areIdentities) {
                const runtime::GraphScope scope(graph);
                return toPy(wrap(Function::finish(std::move(name), graph, toValues(arguments.ptr()),
                                                  toValues(results.ptr()), areIdentities)));
            },
            py::arg("name"), py::arg("arguments"), py::arg("results"), py::arg("results_are_identities") = false)
        .def("_serialize", [](const Graph& graph, bool shapes) {
            return py::bytes(serializeGraph(graph, graph.nodeCount(), {.outputShapes = shapes}));
        });
}

void bindGraphFunction(py::module_& module) {
    py::class_<Function, std::shared_ptr<Function>>(module, "GraphFunction")
        .def_property_readonly("name", &Function::name)
        .def_property_readonly("graph", &Function::graph)
        .def_property_readonly("inputs", [](const Function& function) { return outputList(function.inputs()); })
        .def_property_readonly("outputs", [](const Function& function) { return outputList(function.outputs()); })
        .def_property_readonly("stateful",
                               [](const Function& function) { return function.effect() != runtime::Effect::None; })
        .def("call",
             [](const std::shared_ptr<Function>& function, py::handle arguments) {
                 return toPy(wrapAll(callFunction(function, toValues(arguments.ptr()))));
             })
        .def("_serialize", [](const Function& function) { return py::bytes(serializeFunction(function)); })
        .def("inline", [](const Function& function, py::handle arguments) {
            return toPy(wrapAll(inlineFunction(function, toValues(arguments.ptr()))));
        });
    module.def("make_function", [](std::string name, GraphPtr graph, py::handle inputs, py::handle outputs) {
        return toPy(wrap(Function::make(std::move(name), std::move(graph), toOutputs(inputs), toOutputs(outputs))));
    });
    module.def("unique_function_name", runtime::uniqueFunctionName);
}

/// Runs the nodes that a symbolic tensor depends on, and no others. `feed` gives the eager value of a placeholder.
py::object evaluateTensor(py::handle tensor, const py::function& feed) {
    const runtime::GraphScope eagerly(nullptr);
    const Value target = toValue(tensor.ptr());
    if (target.isEager())
        return toPy(wrap(target));
    const std::vector<Node*> order = target.graph()->nodesInOrder(target.node()->index + 1);
    std::vector<bool> needed(target.graph()->nodeCount());
    needed[target.node()->index] = true;
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
        for (const Output& input : (*node)->inputs)
            needed[input.node->index] = needed[input.node->index] || needed[(*node)->index];
    }
    std::vector<runtime::Values> values(needed.size());
    for (Node* node : order) {
        if (!needed[node->index])
            continue;
        runtime::Values inputs;
        for (const Output& input : node->inputs)
            inputs.push_back(values[input.node->index][input.index]);
        values[node->index] = node->is("Placeholder")
                                  ? runtime::Values{toValue(feed(toPy(wrap(Value(Output{node, 0})))).ptr())}
                                  : applyOp(*node->op, inputs, node->attrs);
    }
    return toPy(wrap(values[target.node()->index][target.output().index]));
}

py::object describeOp(std::string_view name) {
    const runtime::OpDef* op = runtime::findOp(name);
    if (!op)
        return py::none();
    const auto names = [](const auto& parts) {
        return toPy(listObject(parts, [](const auto& part) { return textObject(part.name); }));
    };
    py::dict facts;
    facts["inputs"] = names(op->inputs);
    facts["outputs"] = names(op->outputs);
    facts["attrs"] = names(op->attrs);
    facts["stateful"] = op->effect != runtime::Effect::None;
    facts["differentiable"] = op->differentiable;
    facts["has_gradient"] = op->gradientRule != nullptr;
    return facts;
}

void bindQueries(py::module_& module) {
    module.def("current_graph", runtime::currentGraphPtr);
    module.def("evaluate", evaluateTensor);
    module.def("describe_op", describeOp);
    module.def("op_names", [] {
        return toPy(listObject(runtime::allOps(), [](const runtime::OpDef* op) { return textObject(op->name); }));
    });
    module.def("static_value",
               [](py::handle tensor) { return toPy(wrap(Value(constantValue(toValue(tensor.ptr()))))); });
    module.def("static_shape_value", [](py::handle tensor) { return toPy(wrap(valueAsShape(toValue(tensor.ptr())))); });
    module.def("current_device", [] { return runtime::threadState().device; });
    module.def("set_device", [](std::string_view name) { runtime::threadState().device = runtime::intern(name); });
    module.def("set_plan_optimization", runtime::setPlanOptimization);
}

void addGraphs(PyObject* object) {
    auto module = py::reinterpret_borrow<py::module_>(object);
    py::register_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const runtime::Error&) {
            raiseCurrentException();
        } catch (const PythonError&) {
            raiseCurrentException();
        }
    });
    bindOperation(module);
    bindGraph(module);
    bindGraphFunction(module);
    bindQueries(module);
}

const BindingGroup kGraphs(addGraphs);

template <class T>
T castOrFail(PyObject* object, std::string_view what) {
    try {
        if (object != Py_None)
            return py::handle(object).cast<T>();
    } catch (const py::cast_error&) { // NOLINT(bugprone-empty-catch)
    }
    runtime::fail(runtime::ErrorCode::TypeError, "{} is needed here, not {}", what, Py_TYPE(object)->tp_name);
}

} // namespace

Ref wrap(Node& node) {
    return fromPy(
        py::cast(&node, py::return_value_policy::reference_internal, py::cast(node.graph->shared_from_this())));
}

Ref wrap(runtime::FunctionPtr function) {
    return fromPy(py::cast(std::const_pointer_cast<Function>(function)));
}

runtime::FunctionPtr toFunction(PyObject* object) {
    return castOrFail<std::shared_ptr<Function>>(object, "a graph function");
}

Ref wrap(const GraphPtr& graph) {
    return fromPy(py::cast(graph));
}

GraphPtr toGraph(PyObject* object) {
    return castOrFail<GraphPtr>(object, "a graph");
}

} // namespace tfscope::python
