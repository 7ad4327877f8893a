#include "call_key.h"

#include <algorithm>
#include <cmath>

namespace tfscope::python {

namespace {

constexpr int kMaxKeyDepth = 100;

enum KeyTag : int64_t { TagTensor = -100, TagVariable, TagLiteral, TagNan, TagList, TagTuple, TagDict, TagOther };

template <class... Args>
[[noreturn]] void failBinding(fmt::format_string<Args...> format, Args&&... arguments) {
    runtime::fail(runtime::ErrorCode::TypeError, "these arguments do not fit the function: {}",
                  fmt::format(format, std::forward<Args>(arguments)...));
}

} // namespace

BoundArguments::BoundArguments(std::span<const Parameter> parameters, PyObject* args, PyObject* kwargs) {
    const size_t given = PyTuple_GET_SIZE(args);
    Py_ssize_t keywordsLeft = kwargs ? PyDict_GET_SIZE(kwargs) : 0;
    size_t taken = 0;
    bool takesAnyKeyword = false;
    for (const Parameter& parameter : parameters) {
        if (parameter.passing == Passing::VarPositional) {
            while (taken < given)
                values.push_back(PyTuple_GET_ITEM(args, taken++));
            continue;
        }
        if (parameter.passing == Passing::VarKeyword) {
            takesAnyKeyword = true;
            continue;
        }
        const bool mayBeNamed = keywordsLeft > 0 && parameter.passing != Passing::PositionalOnly;
        PyObject* value = mayBeNamed ? PyDict_GetItem(kwargs, parameter.name.get()) : nullptr;
        keywordsLeft -= value != nullptr;
        if (parameter.passing == Passing::KeywordOnly) {
            keywords.push_back(parameter.name.get());
        } else if (taken < given) {
            if (value)
                failBinding("'{}' is given twice", toText(parameter.name.get()));
            value = PyTuple_GET_ITEM(args, taken++);
        }
        if (!value && !parameter.defaultValue)
            failBinding("'{}' is missing", toText(parameter.name.get()));
        values.push_back(value ? value : parameter.defaultValue.get());
    }
    if (taken < given)
        failBinding("it takes {} by position, but {} are given", taken, given);
    if (keywordsLeft == 0)
        return;

    const Ref names = Ref::steal(PyDict_Keys(kwargs));
    checkStatus(PyList_Sort(names.get()));
    for (PyObject* name : Items(names.get())) {
        const auto isNamed = [&](const Parameter& parameter) {
            return (parameter.passing == Passing::PositionalOrKeyword || parameter.passing == Passing::KeywordOnly) &&
                   toText(parameter.name.get()) == toText(name);
        };
        if (std::ranges::any_of(parameters, isNamed))
            continue;
        if (!takesAnyKeyword)
            failBinding("it has no keyword '{}'", toText(name));
        keywords.push_back(name);
        values.push_back(PyDict_GetItem(kwargs, name));
    }
}

bool CallKey::equals(const CallKey& other) const {
    if (tokens != other.tokens || objects.size() != other.objects.size())
        return false;
    for (size_t i = 0; i < objects.size(); ++i) {
        const int equal = PyObject_RichCompareBool(objects[i].get(), other.objects[i].get(), Py_EQ);
        checkStatus(equal);
        if (equal == 0)
            return false;
    }
    return true;
}

bool ArgumentWalk::run(const BoundArguments& arguments) {
    try {

        addToken(static_cast<int64_t>(arguments.keywords.size()));
        for (PyObject* keyword : arguments.keywords)
            addObject(keyword);
        for (PyObject* value : arguments.values)
            addArgument(value, 0);
        return true;
    } catch (const PythonError&) {
        if (!PyErr_ExceptionMatches(PyExc_Exception))
            throw;
        PyErr_Clear();
    } catch (const runtime::Error&) { // NOLINT(bugprone-empty-catch)
    }
    return false;
}

void ArgumentWalk::addToken(int64_t token) {
    key.tokens.push_back(token);
    key.hash = (key.hash ^ static_cast<size_t>(token)) * 0x100000001b3;
}

void ArgumentWalk::addObject(PyObject* object) {
    const Py_hash_t hash = PyObject_Hash(object);
    if (hash == -1)
        throw PythonError{};
    addToken(hash);
    key.objects.push_back(Ref::borrow(object));
}

void ArgumentWalk::addType(DType dtype, const runtime::Shape& shape) {
    addToken(static_cast<int64_t>(dtype) + int64_t{256} * shape.rank());
    for (const int64_t size : shape)
        addToken(size);
}

void ArgumentWalk::addArgument(PyObject* object, int depth) {
    if (depth > kMaxKeyDepth)
        runtime::fail("the arguments are nested too deeply");
    if (Py_TYPE(object) == support.eagerTensor ||
        (isArray(object) && !PyUnicode_Check(object) && !PyBytes_Check(object))) {
        tensors.push_back(toValue(object));
        sources.push_back(Ref::borrow(object));
        addToken(TagTensor);
        addType(tensors.back().dtype(), tensors.back().shape());
    } else if (PyFloat_CheckExact(object) && std::isnan(PyFloat_AS_DOUBLE(object))) {
        addToken(TagNan);
    } else if (object == Py_None || PyBool_Check(object) || PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
               PyUnicode_CheckExact(object) || PyBytes_CheckExact(object)) {
        addToken(TagLiteral);
        addObject(object);
    } else if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) {
        addToken(PyList_CheckExact(object) ? TagList : TagTuple);
        addItems(object, depth);
    } else if (PyDict_CheckExact(object)) {
        addDict(object, depth);
    } else if (const VariableObject* variable = asVariable(object)) {
        addVariable(object, *variable);
    } else {
        const Items described(callObject(support.describeArgument, object).get());
        addToken(TagOther);
        addObject(described[0]);
        addItems(described[1], depth);
    }
}

void ArgumentWalk::addVariable(PyObject* object, const VariableObject& variable) {
    // The graph takes each variable once, so the key says which arguments are the same one.
    const auto position = std::ranges::find(tensors, variable.handle.id(), &Value::id) - tensors.begin();
    if (position == std::ssize(tensors)) {
        tensors.push_back(variable.handle);
        sources.push_back(Ref::borrow(object));
    }
    addToken(TagVariable);
    addToken(2 * position + variable.declared->trainable);
    addType(variable.declared->dtype, variable.declared->shape);
}

void ArgumentWalk::addItems(PyObject* sequence, int depth) {
    const Items items(sequence);
    addToken(static_cast<int64_t>(items.size()));
    for (PyObject* item : items)
        addArgument(item, depth + 1);
}

void ArgumentWalk::addDict(PyObject* dict, int depth) {
    const Ref names = Ref::steal(PyDict_Keys(dict));
    checkStatus(PyList_Sort(names.get()));
    addToken(TagDict);
    addToken(PyList_GET_SIZE(names.get()));
    for (PyObject* name : Items(names.get())) {
        addObject(name);
        addArgument(Ref::steal(PyObject_GetItem(dict, name)).get(), depth + 1);
    }
}

} // namespace tfscope::python
