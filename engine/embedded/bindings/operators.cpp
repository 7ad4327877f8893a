// The operators of tensors and variables. Plain cases go straight to their op, and the rest to Python.

#include "objects.h"

#include <array>

namespace tfscope::python {

namespace {

enum Operator : size_t { // The comparisons are in the order of Py_LT to Py_GE.
    Less,
    LessEqual,
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    MatMul,
    And,
    Or,
    Xor,
    Negative,
    Positive,
    Absolute,
    Invert,
    Subscript,
    OperatorCount
};

struct OperatorInfo {
    std::string_view method;
    std::string_view op;
    std::string_view nodeName;
    runtime::DTypeSet direct;
};

constexpr OperatorInfo kOperators[OperatorCount] = {
    {"lt", "Less", "Less", runtime::kRealTypes},
    {"le", "LessEqual", "LessEqual", runtime::kRealTypes},
    {"eq", "Equal", "Equal", runtime::kRealTypes},
    {"ne", "NotEqual", "NotEqual", runtime::kRealTypes},
    {"gt", "Greater", "Greater", runtime::kRealTypes},
    {"ge", "GreaterEqual", "GreaterEqual", runtime::kRealTypes},
    {"add", "AddV2", "add", runtime::kNumericTypes},
    {"sub", "Sub", "sub", runtime::kNumericTypes},
    {"mul", "Mul", "mul", runtime::kNumericTypes},
    {"truediv", "RealDiv", "truediv", runtime::kInexactTypes},
    {"floordiv", "FloorDiv", "floordiv", runtime::kRealTypes},
    {"mod", "FloorMod", "mod", runtime::kRealTypes},
    {"pow", "Pow", "pow", runtime::kNumericTypes},
    {"matmul", "MatMul", "matmul", runtime::kFloatTypes},
    {"and"},
    {"or"},
    {"xor"},
    {"neg", "Neg", "Neg", runtime::kNumericTypes},
    {"pos"},
    {"abs"},
    {"invert"},
    {"getitem"},
};

/// The Python function of each operator, and of its reflection.
std::array<std::array<PyObject*, 2>, OperatorCount> operatorFallbacks;

struct Operand {
    explicit Operand(PyObject* object) : variable(isTensor(object) ? nullptr : asVariable(object)) {
        if (isTensor(object)) {
            dtype = valueOf(object).dtype();
            rank = valueOf(object).rank();
        } else if (variable) {
            dtype = variable->declared->dtype;
            rank = variable->declared->shape.rank();
        }
    }
    bool isOurs() const { return dtype != DType::Invalid; }

    const VariableObject* variable;
    DType dtype = DType::Invalid;
    int rank = 0;
};

bool isNumberFor(PyObject* object, DType dtype) {
    return PyLong_CheckExact(object) || (PyFloat_CheckExact(object) && runtime::kInexactTypes.contains(dtype));
}

template <Operator Which>
Ref applyOperator(std::span<PyObject* const> operands, runtime::Attrs attrs = {}) {
    static const runtime::OpDef& op = runtime::opNamed(kOperators[Which].op);
    if constexpr (Which == Equal || Which == NotEqual)
        attrs.set("incompatible_shape_error", false);
    return wrap(std::move(applyToObjects(op, operands, std::move(attrs), {kOperators[Which].nodeName})[0]));
}

Ref fallBack(Operator which, bool reflected, PyObject* self, PyObject* other) {
    PyObject* function = operatorFallbacks[which][reflected];
    if (!function && !other)
        runtime::fail(runtime::ErrorCode::TypeError, "a tensor has no __{}__ operator", kOperators[which].method);
    return function ? callObject(function, self, other) : Ref::borrow(Py_NotImplemented);
}

template <Operator Which>
PyObject* binaryOperator(PyObject* a, PyObject* b) {
    return guarded([&] {
        const Operand left(a);
        const Operand right(b);
        const bool reflected = !left.isOurs();
        const Operand& self = reflected ? right : left;
        const bool matches = left.dtype == right.dtype || isNumberFor(reflected ? a : b, self.dtype);
        if (!kOperators[Which].direct.contains(self.dtype) || !matches ||
            (Which == MatMul && (left.rank != 2 || right.rank != 2)))
            return fallBack(Which, reflected, reflected ? b : a, reflected ? a : b);
        PyObject* operands[] = {a, b};
        // The variable whose operator this is gets read before the op's name scope opens.
        const Ref read = self.variable ? wrap(readVariable(*self.variable)) : Ref();
        if (read)
            operands[reflected] = read.get();
        return reflected ? applyOperator<Which>(operands, {{"T", self.dtype}}) : applyOperator<Which>(operands);
    });
}

template <Operator Which>
PyObject* unaryOperator(PyObject* self) {
    return guarded([&] {
        const Operand operand(self);
        if (!kOperators[Which].direct.contains(operand.dtype))
            return fallBack(Which, false, self, nullptr);
        const Ref read = operand.variable ? wrap(readVariable(*operand.variable)) : Ref::borrow(self);
        return applyOperator<Which>(std::array{read.get()});
    });
}

PyObject* powerOperator(PyObject* a, PyObject* b, PyObject*) {
    return binaryOperator<Power>(a, b);
}

PyObject* compareOperator(PyObject* a, PyObject* b, int comparison) {
    static constexpr binaryfunc comparisons[] = {binaryOperator<Less>,    binaryOperator<LessEqual>,
                                                 binaryOperator<Equal>,   binaryOperator<NotEqual>,
                                                 binaryOperator<Greater>, binaryOperator<GreaterEqual>};
    return comparisons[comparison](a, b);
}

PyObject* setOperator(PyObject*, PyObject* const* args, Py_ssize_t count) {
    return guarded([&] {
        const std::string_view name = count == 2 ? toText(args[0]) : "";
        for (size_t which = 0; which < OperatorCount; ++which) {
            for (const bool reflected : {false, true}) {
                if (name == fmt::format("__{}{}__", reflected ? "r" : "", kOperators[which].method)) {
                    operatorFallbacks[which][reflected] = Ref::borrow(args[1]).release();
                    return none();
                }
            }
        }
        for (PyTypeObject* type : {support.tensor, support.variable})
            checkStatus(PyObject_SetAttr(reinterpret_cast<PyObject*>(type), textObject(name).get(), args[count - 1]));
        return none();
    });
}

void addOperatorSetter(PyObject* module) {
    static PyMethodDef functions[] = {{"set_operator", asCFunction(setOperator), METH_FASTCALL}, {}};
    checkStatus(PyModule_AddFunctions(module, functions));
}

const BindingGroup kOperatorSetter(addOperatorSetter);

} // namespace

std::vector<PyType_Slot> operatorSlots() {
    return {slot(Py_tp_richcompare, compareOperator),
            slot(Py_nb_add, binaryOperator<Add>),
            slot(Py_nb_subtract, binaryOperator<Subtract>),
            slot(Py_nb_multiply, binaryOperator<Multiply>),
            slot(Py_nb_true_divide, binaryOperator<Divide>),
            slot(Py_nb_floor_divide, binaryOperator<FloorDivide>),
            slot(Py_nb_remainder, binaryOperator<Remainder>),
            slot(Py_nb_power, powerOperator),
            slot(Py_nb_matrix_multiply, binaryOperator<MatMul>),
            slot(Py_nb_and, binaryOperator<And>),
            slot(Py_nb_or, binaryOperator<Or>),
            slot(Py_nb_xor, binaryOperator<Xor>),
            slot(Py_nb_negative, unaryOperator<Negative>),
            slot(Py_nb_positive, unaryOperator<Positive>),
            slot(Py_nb_absolute, unaryOperator<Absolute>),
            slot(Py_nb_invert, unaryOperator<Invert>),
            slot(Py_mp_subscript, binaryOperator<Subscript>)};
}

} // namespace tfscope::python
