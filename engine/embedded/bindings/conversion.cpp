// Python values, NumPy arrays and variables, as tensors.

#include "objects.h"

#include "runtime/exec/runner.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace tfscope::python {

using runtime::ErrorCode;
using runtime::fail;
using runtime::Tensor;

namespace {

constexpr size_t kMaxNesting = 64;

bool isListOrTuple(PyObject* object) {
    return PyList_Check(object) || PyTuple_Check(object);
}

Tensor castTensor(Tensor tensor, DType dtype) {
    if (dtype == DType::Invalid || dtype == tensor.dtype())
        return tensor;
    if (dtype == DType::String || tensor.dtype() == DType::String)
        fail(ErrorCode::TypeError, "an array of {} cannot become a tensor of {}", tensor.dtype(), dtype);
    return runOp(runtime::opNamed("Cast"), {&tensor, 1}, {{"DstT", dtype}})[0];
}

DType dtypeOfBuffer(const Py_buffer& view) {
    std::string_view format = view.format ? view.format : "B";
    if (format.starts_with('@') || format.starts_with('=') || format.starts_with('<'))
        format.remove_prefix(1);
    if (format == "Zf" || format == "Zd")
        return format == "Zf" ? DType::Complex64 : DType::Complex128;
    const bool wide = view.itemsize == 8;
    switch (format.size() == 1 ? format[0] : 0) {
    case 'e': return DType::Float16;
    case 'f': return DType::Float32;
    case 'd': return DType::Float64;
    case 'b': return DType::Int8;
    case 'h': return DType::Int16;
    case 'i':
    case 'l':
    case 'q': return wide ? DType::Int64 : DType::Int32;
    case 'B': return DType::UInt8;
    case 'H': return DType::UInt16;
    case 'I':
    case 'L':
    case 'Q': return wide ? DType::UInt64 : DType::UInt32;
    case '?': return DType::Bool;
    default: return DType::Invalid;
    }
}

/// No tensor unless the array is contiguous and holds plain numbers.
Tensor copyOfArray(PyObject* array) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return {};
    }
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
    const DType dtype = dtypeOfBuffer(view);
    // Scalars that have no buffer format of their own, such as dates, show themselves as bytes.
    if (dtype == DType::Invalid || (view.ndim > 0 && !isInstance(array, support.ndarray)))
        return {};
    Tensor tensor(dtype, runtime::Shape(std::span<const int64_t>(view.shape, view.ndim)));
    if (tensor.size() > 0)
        std::memcpy(tensor.data(), view.buf, tensor.byteSize());
    return tensor;
}

/// Nested sequences of Python or NumPy scalars. The rules for mixed types are TensorFlow's.
class NestedScalars {
public:
    explicit NestedScalars(PyObject* root) { visit(root, 0); }

    Tensor toTensor(DType dtype) const {
        if (dtype == DType::Invalid)
            dtype = naturalDType();
        else if (!canTake(dtype))
            fail(ErrorCode::TypeError, "a Python {} cannot become a tensor of {}",
                 m_leaves.empty() ? "list" : Py_TYPE(m_leaves[0].get())->tp_name, dtype);
        Tensor tensor(dtype, m_dims);
        if (dtype == DType::String) {
            fill<std::string>(tensor, [](PyObject* leaf) { return std::string(toText(leaf)); });
        } else if (runtime::kComplexTypes.contains(dtype)) {
            runtime::visitAmong<std::complex<float>, std::complex<double>>(dtype, [&]<class T>(T) {
                fill<T>(tensor, [](PyObject* leaf) {
                    const Py_complex number = PyComplex_AsCComplex(leaf);
                    return T(number.real, number.imag);
                });
            });
        } else if (runtime::kFloatTypes.contains(dtype)) {
            runtime::visitAmong<float, double, runtime::Half, runtime::BFloat16>(dtype, [&]<class T>(T) {
                fill<T>(tensor, [](PyObject* leaf) { return static_cast<T>(PyFloat_AsDouble(leaf)); });
            });
        } else {
            visitRealOrBool(dtype, [&]<class T>(T) {
                fill<T>(tensor, [&](PyObject* leaf) { return static_cast<T>(bitsOf(leaf, dtype)); });
            });
        }
        if (PyErr_Occurred())
            throw PythonError{};
        return tensor;
    }

    bool canTake(DType dtype) const {
        switch (m_kind) {
        case Kind::Empty: return !runtime::kHandleTypes.contains(dtype);
        case Kind::Bool: return runtime::kPlainTypes.contains(dtype);
        case Kind::Integer: return runtime::kNumericTypes.contains(dtype);
        case Kind::Float: return runtime::kInexactTypes.contains(dtype);
        case Kind::Complex: return runtime::kComplexTypes.contains(dtype);
        case Kind::Text: return dtype == DType::String;
        }
        return false;
    }

private:
    enum class Kind { Empty, Bool, Integer, Float, Complex, Text };

    void visit(PyObject* object, size_t depth) {
        if (const Kind kind = scalarKind(object); kind != Kind::Empty)
            return addLeaf(object, kind, depth);
        if (depth > kMaxNesting)
            fail(ErrorCode::ValueError, "this value is nested too deeply to become a tensor");
        if (isTensor(object) && valueOf(object).node())
            fail(ErrorCode::TypeError,
                 "a symbolic tensor has no value to make a constant of. Use tf.convert_to_tensor");
        if (object == Py_None && depth > 0 && runtime::currentGraph())
            fail(ErrorCode::TypeError, "a list that holds a NoneType cannot become a tensor. For a size that is "
                                       "unknown while tracing, use tf.shape(x), or -1 in tf.reshape");
        if (!isListOrTuple(object)) {
            const Ref plain = callObject(support.plainValue, object);
            if (!isArray(plain.get()))
                return visit(plain.get(), depth);
            if (const Tensor array = m_leaves.empty() ? copyOfArray(plain.get()) : Tensor())
                m_firstArray = array.dtype();
            return visit(callMethod(plain.get(), "tolist").get(), depth);
        }
        const Items items(object);
        if (depth == m_dims.size() && m_leaves.empty())
            m_dims.push_back(static_cast<int64_t>(items.size()));
        if (depth >= m_dims.size() || m_dims[depth] != std::ssize(items))
            failRagged();
        for (PyObject* item : items)
            visit(item, depth + 1);
    }

    static Kind scalarKind(PyObject* object) {
        if (PyBool_Check(object))
            return Kind::Bool;
        if (PyLong_Check(object))
            return Kind::Integer;
        if (PyUnicode_Check(object) || PyBytes_Check(object))
            return Kind::Text;
        if (!PyFloat_Check(object) && !PyComplex_Check(object))
            return Kind::Empty;
        // np.float64 is a float too, but has a dtype of its own.
        return isInstance(object, support.numpyScalar) ? Kind::Empty
               : PyFloat_Check(object)                 ? Kind::Float
                                                       : Kind::Complex;
    }

    void addLeaf(PyObject* leaf, Kind kind, size_t depth) {
        if (depth != m_dims.size())
            failRagged();
        if (m_kind != Kind::Empty && (kind == Kind::Text) != (m_kind == Kind::Text))
            failMixed();
        m_mixesBool |= m_kind == Kind::Bool && kind != Kind::Bool;
        m_kind = std::max(m_kind, kind);
        m_leaves.push_back(Ref::borrow(leaf));
    }

    DType naturalDType() const {
        if (m_mixesBool)
            failMixed();
        switch (m_kind) {
        case Kind::Bool: return DType::Bool;
        case Kind::Text: return DType::String;
        case Kind::Complex: return DType::Complex128;
        case Kind::Integer:
            for (const Ref& leaf : m_leaves) {
                if (const int64_t value = bitsOf(leaf.get(), DType::Int64); value != static_cast<int32_t>(value))
                    return DType::Int64;
            }
            return DType::Int32;
        default: return runtime::kFloatTypes.contains(m_firstArray) ? m_firstArray : DType::Float32;
        }
    }

    static int64_t bitsOf(PyObject* integer, DType dtype) {
        int overflow = 0;
        const int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
        if (overflow > 0 && dtype == DType::UInt64)
            return static_cast<int64_t>(PyLong_AsUnsignedLongLong(integer));
        if (overflow != 0)
            fail(ErrorCode::ValueError, "this Python int is too large for a tensor of integers");
        return value;
    }

    template <class T, class Convert>
    void fill(Tensor& tensor, const Convert& convert) const {
        for (size_t i = 0; i < m_leaves.size(); ++i)
            tensor.data<T>()[i] = convert(m_leaves[i].get());
    }

    [[noreturn]] static void failRagged() {
        fail(ErrorCode::ValueError, "these nested sequences are not rectangular, so they cannot become a tensor");
    }
    [[noreturn]] static void failMixed() {
        fail(ErrorCode::ValueError, "this sequence mixes types that one tensor cannot hold");
    }

    runtime::Dims m_dims;
    runtime::SmallVector<Ref, 8> m_leaves;
    Kind m_kind = Kind::Empty;
    bool m_mixesBool = false;
    DType m_firstArray = DType::Invalid;
};

/// For anything but tensors and variables.
Tensor tensorFromData(PyObject* object, DType dtype, DType hint) {
    if (Tensor number = numberAsTensor(object, dtype == DType::Invalid ? hint : dtype))
        return number;
    Ref plain = Ref::borrow(object);
    const bool isBuiltin = isListOrTuple(object) || PyLong_Check(object) || PyFloat_CheckExact(object) ||
                           PyUnicode_Check(object) || PyBytes_Check(object) || PyComplex_CheckExact(object);
    if (!isBuiltin) {
        Tensor array = isArray(object) ? copyOfArray(object) : Tensor();
        if (!array) {
            plain = callObject(support.plainValue, object);
            array = isArray(plain.get()) ? copyOfArray(plain.get()) : Tensor();
        }
        // A type that NumPy lacks, or strings, whose dtype even an empty array keeps.
        if (isInstance(object, support.ndarray) && dtype == DType::Invalid && (!array || plain.get() != object))
            hint = runtime::kPlainTypes.contains(hint) && array ? hint : toDType(attributeOf(object, "dtype").get());
        if (array)
            return castTensor(std::move(array),
                              dtype == DType::Invalid && runtime::kPlainTypes.contains(hint) ? hint : dtype);
    }
    const NestedScalars scalars(plain.get());
    return scalars.toTensor(dtype == DType::Invalid && hint != DType::Invalid && scalars.canTake(hint) ? hint : dtype);
}

Value packedValue(PyObject* sequence, DType dtype, std::string_view name) {
    const runtime::NameScope scope(name);
    runtime::Values parts;
    for (PyObject* item : Items(sequence)) {
        const DType found = isListOrTuple(item) ? DType::Invalid : dtypeOfTensorsIn(item);
        if (found != DType::Invalid && found != dtype && runtime::currentGraph())
            fail(ErrorCode::TypeError, "a list that holds a tensor of {} cannot become a tensor of {}", found, dtype);
        const std::string position = std::to_string(parts.size());
        if (isListOrTuple(item) && dtypeOfTensorsIn(item) != DType::Invalid)
            parts.push_back(packedValue(item, dtype, position));
        else
            parts.push_back(convertToValue(item, found == DType::Invalid ? dtype : found, DType::Invalid, position));
    }
    const runtime::Graph* graph = runtime::currentGraph();
    return applyOp(runtime::opNamed("Pack"), parts, {}, {graph ? graph->nameScope() : std::string_view()})[0];
}

Value checkedDType(Value value, DType dtype) {
    if (dtype != DType::Invalid && value.dtype() != dtype)
        fail(ErrorCode::ValueError, "a tensor of {} was given where {} is needed. Convert it with tf.cast",
             value.dtype(), dtype);
    return value;
}

DType firstDTypeIn(PyObject* object, size_t depth) {
    if (isTensor(object))
        return valueOf(object).dtype();
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object))
        return DType::Invalid;
    if (const VariableObject* variable = asVariable(object))
        return variable->declared->dtype;
    if (isListOrTuple(object) && depth < kMaxNesting) {
        for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); ++i) {
            if (const DType found = firstDTypeIn(PySequence_Fast_GET_ITEM(object, i), depth + 1);
                found != DType::Invalid)
                return found;
        }
    }
    return DType::Invalid;
}

} // namespace

DType dtypeOfTensorsIn(PyObject* object) {
    return firstDTypeIn(object, 0);
}

Tensor numberAsTensor(PyObject* object, DType dtype) {
    if (PyFloat_CheckExact(object)) {
        const double value = PyFloat_AS_DOUBLE(object);
        if (dtype == DType::Float32)
            return Tensor::scalar(static_cast<float>(value));
        return runtime::kInexactTypes.contains(dtype) ? Tensor::filled(dtype, {}, value) : Tensor();
    }
    if (!PyLong_CheckExact(object) || !runtime::kRealTypes.contains(dtype))
        return {};
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow != 0)
        return {};
    Tensor tensor(dtype, {});
    visitRealOrBool(dtype, [&]<class T>(T) { *tensor.data<T>() = static_cast<T>(value); });
    return tensor;
}

Value convertToValue(PyObject* object, DType dtype, DType hint, std::string_view name) {
    if (isTensor(object)) {
        const Value& value = valueOf(object);
        runtime::Graph* graph = runtime::currentGraph();
        if (graph && value.isEager())
            return checkedDType(Value(graph->capture(value, name)), dtype);
        return checkedDType(value, dtype);
    }
    if (const VariableObject* variable = asVariable(object))
        return checkedDType(readVariable(*variable), dtype);
    if (isListOrTuple(object)) {
        if (const DType found = dtypeOfTensorsIn(object); found != DType::Invalid) {
            // TensorFlow casts the tensors of such a list to a dtype that is asked for.
            const Value packed = packedValue(object, found, name.empty() ? "packed" : name);
            return dtype == DType::Invalid || dtype == found ? packed
                                                             : runtime::apply("Cast", {packed}, {{"DstT", dtype}});
        }
    } else if (!PyLong_Check(object) && !PyFloat_Check(object) && !PyUnicode_Check(object) && !isArray(object)) {
        const Ref converted = callObject(support.convertRegistered, object, wrap(dtype).get(),
                                         (name.empty() ? none() : textObject(name)).get());
        if (converted.get() != object)
            return convertToValue(converted.get(), dtype, hint, name);
    }
    return constant(tensorFromData(object, dtype, hint), name.empty() ? "Const" : name);
}

Value toValue(PyObject* object, DType dtype) {
    return isTensor(object) ? checkedDType(valueOf(object), dtype) : convertToValue(object, dtype, DType::Invalid, {});
}

runtime::Values toValues(PyObject* iterable) {
    runtime::Values values;
    for (PyObject* item : Items(iterable))
        values.push_back(toValue(item));
    return values;
}

Tensor toTensor(PyObject* object, DType dtype) {
    if (!isTensor(object) && !asVariable(object))
        return tensorFromData(object, dtype, DType::Invalid);
    const runtime::GraphScope eagerly(nullptr);
    const Value value = toValue(object);
    if (!value.isEager())
        fail(ErrorCode::TypeError, "a symbolic tensor has no value to make a constant of. Use tf.convert_to_tensor");
    if (dtype != DType::Invalid && value.dtype() != dtype)
        fail(ErrorCode::TypeError, "a tensor of {} was given where {} is needed", value.dtype(), dtype);
    return value.tensor();
}

} // namespace tfscope::python
