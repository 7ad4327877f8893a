// The native half of tf.function and of concrete functions. A call whose flat key has been seen is keyed, looked up and
// run here. Any other goes to the Python subclass's `_resolve`, which knows the dispatch rules, and is then remembered.

#include "call_key.h"
#include "call_log.h"

#include "runtime/autodiff/call_gradient.h"
#include "runtime/core/environment.h"
#include "runtime/exec/plan.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::python {

namespace {

/// How many keys are remembered beyond those that traced: one general trace may serve endless shapes.
constexpr size_t kMaxGeneralRoutes = 4096;

bool functionsRunEagerly = false;

/// A trace, ready to call.
struct CompiledTrace {
    runtime::FunctionPtr function;
    std::vector<Value> captures;
    /// The result, with an int for each output, in tuples, lists and dicts; or else a function of the outputs.
    Ref layout;
    RecordedTrace recorded;
};

struct CompiledObject {
    PyObject base;
    CompiledTrace trace;
};
PyTypeObject* compiledType;

struct Route {
    CallKey key;
    Ref compiled;
    uint32_t recordedKey;
};

struct DispatchState {
    std::vector<Parameter> parameters;
    std::unordered_multimap<size_t, std::shared_ptr<const Route>> routes;
    size_t generalRoutes = 0;
    RecordedObject recorded;
};

struct DispatcherObject {
    PyObject base;
    DispatchState state;
};

DispatchState& dispatchStateOf(PyObject* self) {
    return reinterpret_cast<DispatcherObject*>(self)->state;
}

CompiledTrace& compiledTraceOf(PyObject* object) {
    if (Py_TYPE(object) != compiledType)
        runtime::fail(runtime::ErrorCode::TypeError, "a compiled trace is needed here");
    return reinterpret_cast<CompiledObject*>(object)->trace;
}

Ref packResults(PyObject* layout, std::span<const Value> results) {
    const auto packItem = [&](PyObject* item) { return packResults(item, results); };
    if (PyLong_CheckExact(layout))
        return wrap(results[PyLong_AsSize_t(layout)]);
    if (layout == Py_None)
        return none();
    if (PyList_CheckExact(layout))
        return listObject(Items(layout), packItem);
    if (PyTuple_CheckExact(layout))
        return Ref::steal(PyList_AsTuple(listObject(Items(layout), packItem).get()));
    if (!PyDict_CheckExact(layout))
        return callObject(layout, wrapAll(results).get());
    Ref dict = Ref::steal(PyDict_New());
    PyObject* name = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(layout, &position, &name, &item);)
        checkStatus(PyDict_SetItem(dict.get(), name, packItem(item).get()));
    return dict;
}

Ref runCompiled(CompiledTrace& trace, runtime::SmallVector<Value, 8>& arguments, uint32_t recordedKey, CallLog& log) {
    log.served(trace.recorded, trace.function, recordedKey, arguments);
    const runtime::ThreadState& state = runtime::threadState();
    const auto isEager = [](const Value& value) { return value.isEager(); };
    if (state.graph || state.tapes || !std::ranges::all_of(arguments, isEager) ||
        !std::ranges::all_of(trace.captures, isEager)) {
        arguments.append(trace.captures);
        return packResults(trace.layout.get(), callFunction(trace.function, arguments));
    }
    runtime::SmallVector<runtime::Tensor, 16> inputs;
    for (const Value& argument : arguments)
        inputs.push_back(argument.tensor());
    for (const Value& capture : trace.captures)
        inputs.push_back(capture.tensor());
    runtime::Tensors outputs(trace.function->outputs().size());
    runFunction(*trace.function, inputs, outputs);
    runtime::Values results;
    for (runtime::Tensor& output : outputs)
        results.push_back(Value(std::move(output)));
    return packResults(trace.layout.get(), results);
}

std::shared_ptr<const Route> findRoute(const DispatchState& state, const CallKey& key) {
    // Comparing may run Python code, which may change the table.
    runtime::SmallVector<std::shared_ptr<const Route>, 2> candidates;
    for (auto [route, end] = state.routes.equal_range(key.hash); route != end; ++route)
        candidates.push_back(route->second);
    for (auto& candidate : candidates) {
        if (candidate->key.equals(key))
            return std::move(candidate);
    }
    return nullptr;
}

void forgetRoutes(DispatchState& state) {
    const auto forgotten = std::move(state.routes);
    state.routes.clear();
    state.generalRoutes = 0;
}

/// Whether the walk found just the inputs that Python chose, with nothing converted or reordered.
bool walkSuffices(const ArgumentWalk& walk, const Items& inputs, bool orderIsInDoubt) {
    if (inputs.size() != walk.sources.size())
        return false;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] != walk.sources[i].get() &&
            !(isTensor(inputs[i]) && valueOf(inputs[i]).id() == walk.tensors[i].id()))
            return false;
        if (orderIsInDoubt && std::ranges::count(inputs, inputs[i]) > 1)
            return false;
    }
    return true;
}

Ref dispatchCall(PyObject* self, PyObject* args, PyObject* kwargs, CallLog& log) {
    DispatchState& state = dispatchStateOf(self);
    if ((functionsRunEagerly || log.forcesEager()) && !state.recorded.direct) {
        const Ref body = attributeOf(self, "_python_function");
        log.runsEagerly(args);
        return Ref::steal(PyObject_Call(body.get(), args, kwargs));
    }
    const BoundArguments bound(state.parameters, args, kwargs);
    ArgumentWalk walk;
    const bool hasKey = !runtime::currentGraph() && walk.run(bound);
    if (const auto route = hasKey ? findRoute(state, walk.key) : nullptr)
        return runCompiled(compiledTraceOf(route->compiled.get()), walk.tensors, route->recordedKey, log);

    const Ref keywords = kwargs ? Ref::borrow(kwargs) : Ref::steal(PyDict_New());
    const Items resolved(callMethod(self, "_resolve", args, keywords.get()).get());
    const Items inputs(resolved[1]);
    const auto recordedKey = static_cast<uint32_t>(toInteger(resolved[2]));
    if (hasKey && walkSuffices(walk, inputs, state.recorded.direct && !bound.keywords.empty())) {
        if (!isTrue(resolved[3]) && ++state.generalRoutes > kMaxGeneralRoutes)
            forgetRoutes(state);
        const size_t hash = walk.key.hash;
        state.routes.emplace(
            hash, std::make_shared<Route>(Route{std::move(walk.key), Ref::borrow(resolved[0]), recordedKey}));
    } else {
        walk.tensors.clear();
        for (PyObject* input : inputs) {
            const VariableObject* variable = asVariable(input);
            walk.tensors.push_back(variable ? variable->handle : toValue(input));
        }
    }
    return runCompiled(compiledTraceOf(resolved[0]), walk.tensors, recordedKey, log);
}

PyObject* callDispatcher(PyObject* self, PyObject* args, PyObject* kwargs) {
    return guarded([&] {
        CallLog log(dispatchStateOf(self).recorded);
        Ref result = dispatchCall(self, args, kwargs, log);
        log.returned(self, args, kwargs, result.get());
        return result;
    });
}

PyObject* setParameters(PyObject* self, PyObject* const* args, Py_ssize_t) {
    return guarded([&] {
        DispatchState& state = dispatchStateOf(self);
        state.parameters.clear();
        for (PyObject* parameter : Items(args[0])) {
            const Items parts(parameter);
            state.parameters.push_back({Ref::borrow(parts[0]), static_cast<Passing>(toInteger(parts[1])),
                                        parts[2] == args[1] ? Ref() : Ref::borrow(parts[2])});
        }
        return none();
    });
}

PyObject* bindArguments(PyObject*, PyObject* const* args, Py_ssize_t) {
    return guarded([&] {
        const BoundArguments bound(dispatchStateOf(args[0]).parameters, args[1], args[2]);
        return Ref::steal(PyTuple_Pack(2, listObject(bound.values, Ref::borrow).get(),
                                       listObject(bound.keywords, Ref::borrow).get()));
    });
}

PyObject* forgetRoutesOf(PyObject* self, PyObject*) {
    forgetRoutes(dispatchStateOf(self));
    return none().release();
}

PyObject* identifyDispatcher(PyObject* self, PyObject* args) {
    RecordedObject& recorded = dispatchStateOf(self).recorded;
    int direct = 0;
    if (!PyArg_ParseTuple(args, "IIp", &recorded.id, &recorded.function, &direct))
        return nullptr;
    recorded.direct = direct != 0;
    return none().release();
}

PyObject* newDispatcher(PyTypeObject* type, PyObject*, PyObject*) {
    PyObject* self = type->tp_alloc(type, 0);
    if (self)
        new (&dispatchStateOf(self)) DispatchState;
    return self;
}

void deallocateDispatcher(PyObject* self) {
    std::destroy_at(&dispatchStateOf(self));
    freeObject(self);
}

PyObject* newCompiled(PyTypeObject* type, PyObject* args, PyObject*) {
    return guarded([&] {
        PyObject* function = nullptr;
        PyObject* captures = nullptr;
        PyObject* layout = nullptr;
        unsigned id = 0;
        if (!PyArg_ParseTuple(args, "OOOI", &function, &captures, &layout, &id))
            throw PythonError{};
        const runtime::Values values = toValues(captures);
        CompiledTrace trace{toFunction(function), {values.begin(), values.end()}, Ref::borrow(layout), {.id = id}};
        Ref self = Ref::steal(type->tp_alloc(type, 0));
        new (&reinterpret_cast<CompiledObject*>(self.get())->trace) CompiledTrace(std::move(trace));
        return self;
    });
}

void deallocateCompiled(PyObject* self) {
    std::destroy_at(&reinterpret_cast<CompiledObject*>(self)->trace);
    freeObject(self);
}

PyObject* runFunctionsEagerly(PyObject*, PyObject* setting) {
    return guarded([&] {
        if (setting != Py_None)
            functionsRunEagerly = isTrue(setting);
        return Ref::steal(PyBool_FromLong(functionsRunEagerly || CallLog::forcesEager()));
    });
}

void addDispatcher(PyObject* module) {
    static PyMethodDef methods[] = {{"_set_parameters", asCFunction(setParameters), METH_FASTCALL},
                                    {"_forget_routes", forgetRoutesOf, METH_NOARGS},
                                    {"_identify", identifyDispatcher, METH_VARARGS},
                                    {}};
    addType(module, "tensorflow.Dispatcher", sizeof(DispatcherObject), Py_TPFLAGS_BASETYPE,
            {slot(Py_tp_new, newDispatcher), slot(Py_tp_dealloc, deallocateDispatcher),
             slot(Py_tp_call, callDispatcher), slot(Py_tp_methods, methods)});
    compiledType = addType(module, "tensorflow.CompiledTrace", sizeof(CompiledObject), 0,
                           {slot(Py_tp_new, newCompiled), slot(Py_tp_dealloc, deallocateCompiled)});
    static PyMethodDef functions[] = {{"bind_arguments", asCFunction(bindArguments), METH_FASTCALL},
                                      {"functions_run_eagerly", runFunctionsEagerly, METH_O},
                                      {}};
    checkStatus(PyModule_AddFunctions(module, functions));
}

const BindingGroup kDispatcher(addDispatcher);

} // namespace

} // namespace tfscope::python
