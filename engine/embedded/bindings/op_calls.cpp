// Calling ops from Python: `op`, `raw`, `scope` and the conversions.

#include "objects.h"

#include <structmember.h>

#include <algorithm>
#include <array>

namespace tfscope::python {

using runtime::ArgDef;
using runtime::Attrs;
using runtime::ErrorCode;
using runtime::fail;
using runtime::OpDef;

namespace {

bool isGiven(PyObject* argument) {
    return argument && argument != Py_None;
}

/// Converts the inputs of one call. Operands that share a type attribute follow the first tensor among them.
class InputConverter {
public:
    InputConverter(const OpDef& op, const Attrs& attrs, runtime::Graph* graph)
        : m_op(op), m_graph(graph), m_bound(op.attrs.size(), DType::Invalid) {
        for (const runtime::Attr& attr : attrs) {
            const runtime::AttrDef* def =
                attr.value.kind() == runtime::AttrKind::Type ? op.findAttr(attr.name) : nullptr;
            if (def)
                m_bound[def - op.attrs.data()] = attr.value.type();
        }
    }

    runtime::SmallVector<Value, 4> convert(std::span<PyObject* const> arguments) {
        for (size_t i = 0; i < arguments.size(); ++i) {
            const int typeIndex = m_op.inputs[i].typeIndex;
            // In a trace TensorFlow goes by the first operand, even if that is a Python number.
            const bool looksAhead = !m_graph || m_op.inputs[i].isList();
            if (typeIndex >= 0 && m_bound[typeIndex] == DType::Invalid && looksAhead)
                m_bound[typeIndex] = dtypeOfTensorsIn(arguments[i]);
        }
        runtime::SmallVector<Value, 4> inputs;
        for (size_t i = 0; i < arguments.size(); ++i) {
            const ArgDef& arg = m_op.inputs[i];
            if (!arg.isList()) {
                inputs.push_back(convertOne(arg, arguments[i], arg.name));
                continue;
            }
            int position = 0;
            for (PyObject* item : Items(arguments[i]))
                inputs.push_back(convertOne(arg, item, m_graph ? fmt::format("{}_{}", arg.name, position++) : ""));
        }
        return inputs;
    }

private:
    Value convertOne(const ArgDef& arg, PyObject* object, std::string_view name) {
        const VariableObject* variable = arg.dtype == DType::Resource ? asVariable(object) : nullptr;
        if (variable || isTensor(object)) {
            const Value& value = variable ? variable->handle : valueOf(object);
            if (arg.typeIndex >= 0 && m_bound[arg.typeIndex] == DType::Invalid)
                m_bound[arg.typeIndex] = value.dtype();
            if (m_graph && value.graph().get() != m_graph)
                m_graph->capture(value, value.isEager() || variable ? name : std::string_view());
            return value;
        }
        if (arg.typeIndex < 0)
            return convertToValue(object, asVariable(object) ? DType::Invalid : arg.dtype, DType::Invalid, name);
        DType& bound = m_bound[arg.typeIndex];
        if (const DType own = dtypeOfTensorsIn(object); own != DType::Invalid) {
            bound = bound == DType::Invalid ? own : bound;
            return convertToValue(object, DType::Invalid, DType::Invalid, name);
        }
        const runtime::AttrDef& def = m_op.attrs[arg.typeIndex];
        const bool hasDefault = def.defaultValue.kind() == runtime::AttrKind::Type;
        // The default serves what has no acceptable dtype of its own, such as an empty list of axes.
        if (bound == DType::Invalid && hasDefault && !def.allowed.contains(naturalDType(object)))
            return convertToValue(object, DType::Invalid, bound = def.defaultValue.type(), name);
        Value value = convertToValue(object, bound, DType::Invalid, name);
        bound = value.dtype();
        return value;
    }

    static DType naturalDType(PyObject* object) {
        if (PyLong_CheckExact(object))
            return DType::Int32;
        const bool isData = PyList_Check(object) || PyTuple_Check(object) || PyFloat_Check(object) || isArray(object);
        return isData ? toTensor(object).dtype() : DType::Invalid;
    }

    const OpDef& m_op;
    runtime::Graph* m_graph;
    runtime::SmallVector<DType, 16> m_bound;
};

Ref packOutputs(const OpDef& op, runtime::Values& outputs, runtime::Node* node, const Attrs& attrs) {
    if (op.outputs.empty())
        return node ? wrap(*node) : none();
    if (op.outputs.size() == 1)
        return op.outputs[0].isList() ? wrapAll(outputs) : wrap(std::move(outputs[0]));
    std::span<const Value> left = outputs;
    const auto lists = std::ranges::count_if(op.outputs, &ArgDef::isList);
    const auto packArgument = [&](const ArgDef& arg) {
        size_t count = 1;
        if (arg.isList() && lists > 1 && attrs.find(arg.typeListAttr))
            count = attrs.find(arg.typeListAttr)->types().size();
        else if (arg.isList())
            count = (outputs.size() - (op.outputs.size() - lists)) / lists;
        const auto taken = left.first(std::min(count, left.size()));
        left = left.subspan(taken.size());
        return arg.isList() ? wrapAll(taken) : wrap(taken[0]);
    };
    return Ref::steal(PyList_AsTuple(listObject(op.outputs, packArgument).get()));
}

/// Inputs come by position or keyword, and then `name`. Attributes come by keyword.
Ref callOp(const OpDef& op, PyObject* const* args, size_t positional, PyObject* keywords) {
    const size_t inputCount = op.inputs.size();
    if (positional > inputCount + 1)
        fail(ErrorCode::TypeError, "{} takes {} inputs, but was given {}", op.name, inputCount, positional);
    runtime::SmallVector<PyObject*, 8> inputs(inputCount + 1, nullptr);
    std::copy_n(args, positional, inputs.begin());
    Attrs attrs;
    runtime::ApplyOptions options;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
        const std::string_view keyword = toText(PyTuple_GET_ITEM(keywords, i));
        PyObject* given = args[positional + i];
        const size_t input = std::ranges::find(op.inputs, keyword, &ArgDef::name) - op.inputs.begin();
        const runtime::AttrDef* def = op.findAttr(keyword);
        if (input < inputCount || keyword == "name")
            inputs[input] = given;
        else if (!def && !keyword.starts_with('_'))
            fail(ErrorCode::TypeError, "{} got an unexpected keyword argument '{}'", op.name, keyword);
        else if (isGiven(given) && keyword == "_gradient")
            options.gradient = toCustomGradient(given);
        else if (isGiven(given))
            attrs.set(def ? def->name : runtime::intern(keyword),
                      toAttr(given, def ? def->kind : runtime::AttrKind::None));
    }
    if (isGiven(inputs.back()))
        options.name = toText(inputs.back());
    inputs.pop_back();
    for (size_t i = 0; i < inputCount; ++i) {
        if (!inputs[i])
            fail(ErrorCode::TypeError, "{} is missing its argument '{}'", op.name, op.inputs[i].name);
    }
    runtime::Node* node = nullptr;
    options.created = &node;
    const Attrs lengths = op.outputs.size() > 1 ? attrs : Attrs();
    runtime::Values outputs = applyToObjects(op, inputs, std::move(attrs), std::move(options));
    return packOutputs(op, outputs, node, lengths);
}

PyObject* callOpByName(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
        if (count < 1)
            fail(ErrorCode::TypeError, "op() needs the name of an op");
        return callOp(runtime::opNamed(toText(args[0])), args + 1, count - 1, keywords);
    });
}

struct RawOpObject {
    PyObject base;
    vectorcallfunc call;
    PyObject* attributes;
    PyObject* weakReferences;
    PyObject* opName;
    const OpDef* op;
};
PyTypeObject* rawOpType;

PyObject* callRawOp(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
    return guarded([&] {
        auto* raw = reinterpret_cast<RawOpObject*>(self);
        if (!raw->op)
            raw->op = &runtime::opNamed(toText(raw->opName));
        return callOp(*raw->op, args, PyVectorcall_NARGS(count), keywords);
    });
}

void deallocateRawOp(PyObject* self) {
    auto* raw = reinterpret_cast<RawOpObject*>(self);
    if (raw->weakReferences)
        PyObject_ClearWeakRefs(self);
    Py_XDECREF(raw->attributes);
    Py_XDECREF(raw->opName);
    freeObject(self);
}

PyObject* makeRawOp(PyObject*, PyObject* const* args, Py_ssize_t count) {
    return guarded([&] {
        if (count < 1)
            fail(ErrorCode::TypeError, "raw() needs the name of an op");
        Ref object = Ref::steal(rawOpType->tp_alloc(rawOpType, 0));
        auto* raw = reinterpret_cast<RawOpObject*>(object.get());
        raw->call = callRawOp;
        raw->opName = Ref::borrow(args[0]).release();
        for (const char* field : {"__name__", "__qualname__"})
            checkStatus(PyObject_SetAttrString(object.get(), field, args[count - 1]));
        checkStatus(PyObject_SetAttrString(object.get(), "op_name", args[0]));
        return object;
    });
}

/// Puts the arguments of a METH_FASTCALL function in the order of `names`. The first is required.
template <size_t N>
std::array<PyObject*, N> namedArguments(const char* function, const std::string_view (&names)[N], PyObject* const* args,
                                        Py_ssize_t count, PyObject* keywords) {
    std::array<PyObject*, N> found{};
    if (static_cast<size_t>(count) > N)
        fail(ErrorCode::TypeError, "{}() takes at most {} arguments", function, N);
    std::copy_n(args, count, found.begin());
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
        const std::string_view keyword = toText(PyTuple_GET_ITEM(keywords, i));
        const size_t position = std::find(names, names + N, keyword) - names;
        if (position == N || found[position])
            fail(ErrorCode::TypeError, "{}() got an unexpected keyword argument '{}'", function, keyword);
        found[position] = args[count + i];
    }
    if (!found[0])
        fail(ErrorCode::TypeError, "{}() is missing its argument '{}'", function, names[0]);
    return found;
}

DType optionalDType(PyObject* argument) {
    return isGiven(argument) ? toDType(argument) : DType::Invalid;
}

PyObject* convertToTensor(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
        const auto [value, dtype, hint, name] =
            namedArguments("convert_to_tensor", {"value", "dtype", "dtype_hint", "name"}, args, count, keywords);
        const DType wanted = optionalDType(dtype);
        if (Py_TYPE(value) == support.eagerTensor && !runtime::currentGraph() &&
            (wanted == DType::Invalid || wanted == valueOf(value).dtype()))
            return Ref::borrow(value);
        return wrap(convertToValue(value, wanted, optionalDType(hint), isGiven(name) ? toText(name) : ""));
    });
}

runtime::Tensor withShape(const runtime::Tensor& tensor, const runtime::Shape& shape) {
    if (!shape.isFullyKnown())
        fail(ErrorCode::ValueError, "a constant needs a fully known shape, not {}", shape);
    if (tensor.size() == shape.elementCount())
        return tensor.reshaped(shape);
    if (tensor.size() != 1)
        fail(ErrorCode::TypeError, "a value of shape {} cannot make a constant of shape {}", tensor.shape(), shape);
    runtime::Tensor filled(tensor.dtype(), shape);
    copyElements(filled, 0, tensor, 0, std::min<int64_t>(filled.size(), 1));
    for (int64_t done = 1; done < filled.size(); done *= 2)
        copyElements(filled, done, filled, 0, std::min(done, filled.size() - done));
    return filled;
}

PyObject* makeConstant(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
        const auto [value, dtype, shape, name] =
            namedArguments("constant", {"value", "dtype", "shape", "name"}, args, count, keywords);
        runtime::Tensor tensor = toTensor(value, optionalDType(dtype));
        if (isGiven(shape))
            tensor = withShape(tensor, toShape(shape));
        else if (isTensor(value) && !runtime::currentGraph())
            return Ref::borrow(value);
        return wrap(constant(std::move(tensor), isGiven(name) ? toText(name) : "Const"));
    });
}

struct ScopeObject {
    PyObject base;
    PyObject* name;
    runtime::NameScope* entered;
};

PyObject* newScope(PyTypeObject* type, PyObject* args, PyObject*) {
    auto* scope = reinterpret_cast<ScopeObject*>(type->tp_alloc(type, 0));
    for (Py_ssize_t i = 0; scope && !scope->name && i < PyTuple_GET_SIZE(args); ++i) {
        if (isGiven(PyTuple_GET_ITEM(args, i)))
            scope->name = Ref::borrow(PyTuple_GET_ITEM(args, i)).release();
    }
    return reinterpret_cast<PyObject*>(scope);
}

PyObject* enterScope(PyObject* self, PyObject*) {
    return guarded([&] {
        auto* scope = reinterpret_cast<ScopeObject*>(self);
        const runtime::Graph* graph = runtime::currentGraph();
        if (!graph || scope->entered)
            return none();
        scope->entered = new runtime::NameScope(scope->name ? toText(scope->name) : "");
        return textObject(graph->nameScope());
    });
}

PyObject* exitScope(PyObject* self, PyObject* const*, Py_ssize_t) {
    delete std::exchange(reinterpret_cast<ScopeObject*>(self)->entered, nullptr);
    return none().release();
}

void deallocateScope(PyObject* self) {
    auto* scope = reinterpret_cast<ScopeObject*>(self);
    delete scope->entered;
    Py_XDECREF(scope->name);
    freeObject(self);
}

PyObject* isExecutingEagerly(PyObject*, PyObject*) {
    return PyBool_FromLong(!runtime::currentGraph());
}

void addOpCalls(PyObject* module) {
    static PyMethodDef functions[] = {{"op", asCFunction(callOpByName), METH_FASTCALL | METH_KEYWORDS},
                                      {"raw", asCFunction(makeRawOp), METH_FASTCALL},
                                      {"convert_to_tensor", asCFunction(convertToTensor), METH_FASTCALL | METH_KEYWORDS,
                                       "convert_to_tensor(value, dtype=None, dtype_hint=None, name=None)\n--\n\n"},
                                      {"constant", asCFunction(makeConstant), METH_FASTCALL | METH_KEYWORDS,
                                       "constant(value, dtype=None, shape=None, name='Const')\n--\n\n"},
                                      {"executing_eagerly", isExecutingEagerly, METH_NOARGS},
                                      {}};
    checkStatus(PyModule_AddFunctions(module, functions));

    static PyMemberDef offsets[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(RawOpObject, call), READONLY},
                                    {"__dictoffset__", T_PYSSIZET, offsetof(RawOpObject, attributes), READONLY},
                                    {"__weaklistoffset__", T_PYSSIZET, offsetof(RawOpObject, weakReferences), READONLY},
                                    {}};
    rawOpType = addType(
        module, "tensorflow.RawOp", sizeof(RawOpObject), Py_TPFLAGS_HAVE_VECTORCALL,
        {slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_dealloc, deallocateRawOp), slot(Py_tp_members, offsets)});

    static PyMethodDef scopeMethods[] = {
        {"__enter__", enterScope, METH_NOARGS}, {"__exit__", asCFunction(exitScope), METH_FASTCALL}, {}};
    addType(module, "tensorflow.scope", sizeof(ScopeObject), 0,
            {slot(Py_tp_new, newScope), slot(Py_tp_dealloc, deallocateScope), slot(Py_tp_methods, scopeMethods)});
}

const BindingGroup kOpCalls(addOpCalls);

} // namespace

runtime::Values applyToObjects(const OpDef& op, std::span<PyObject* const> arguments, Attrs attrs,
                               runtime::ApplyOptions options) {
    runtime::Graph* graph = runtime::currentGraph();
    const auto isReady = [&](PyObject* object) { return isTensor(object) && valueOf(object).graph().get() == graph; };
    if (!op.hasListInput && std::ranges::all_of(arguments, isReady)) {
        runtime::SmallVector<Value, 4> inputs;
        for (PyObject* argument : arguments)
            inputs.push_back(valueOf(argument));
        return applyOp(op, inputs, std::move(attrs), options);
    }
    // The nodes that conversions make are named under the op's own: "add/y".
    const runtime::NameScope scope(options.name.empty() ? op.name.substr(op.name.starts_with('_')) : options.name);
    const auto inputs = InputConverter(op, attrs, graph).convert(arguments);
    const std::string name = graph ? graph->nameScope() : std::string();
    options.name = name;
    return applyOp(op, inputs, std::move(attrs), options);
}

} // namespace tfscope::python
