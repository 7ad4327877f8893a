#include "runtime/gpu/kernels.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/variable_access.h"

namespace tfscope::runtime::gpu {
namespace {

using cuda::Formula;
using cuda::Test;

constexpr std::pair<std::string_view, Formula> kFormulaOps[] = {{"AddV2", Formula::Add},
                                                                {"Add", Formula::Add},
                                                                {"Sub", Formula::Sub},
                                                                {"Mul", Formula::Mul},
                                                                {"Maximum", Formula::Maximum},
                                                                {"Minimum", Formula::Minimum},
                                                                {"SquaredDifference", Formula::SquaredDifference},
                                                                {"Neg", Formula::Neg},
                                                                {"Abs", Formula::Abs},
                                                                {"Sign", Formula::Sign},
                                                                {"Square", Formula::Square},
                                                                {"Relu", Formula::Relu},
                                                                {"ReluGrad", Formula::ReluGrad},
                                                                {"RealDiv", Formula::Div},
                                                                {"Div", Formula::Div},
                                                                {"DivNoNan", Formula::DivNoNan},
                                                                {"MulNoNan", Formula::MulNoNan},
                                                                {"Pow", Formula::Pow},
                                                                {"Reciprocal", Formula::Reciprocal},
                                                                {"Sqrt", Formula::Sqrt},
                                                                {"Rsqrt", Formula::Rsqrt},
                                                                {"Exp", Formula::Exp},
                                                                {"Expm1", Formula::Expm1},
                                                                {"Log", Formula::Log},
                                                                {"Log1p", Formula::Log1p},
                                                                {"Sin", Formula::Sin},
                                                                {"Cos", Formula::Cos},
                                                                {"Tanh", Formula::Tanh},
                                                                {"Sigmoid", Formula::Sigmoid},
                                                                {"Erf", Formula::Erf},
                                                                {"Floor", Formula::Floor},
                                                                {"Ceil", Formula::Ceil},
                                                                {"Round", Formula::Round},
                                                                {"Softplus", Formula::Softplus},
                                                                {"Elu", Formula::Elu},
                                                                {"LeakyRelu", Formula::LeakyRelu},
                                                                {"TanhGrad", Formula::TanhGrad},
                                                                {"SigmoidGrad", Formula::SigmoidGrad},
                                                                {"SqrtGrad", Formula::SqrtGrad},
                                                                {"RsqrtGrad", Formula::RsqrtGrad},
                                                                {"ReciprocalGrad", Formula::ReciprocalGrad},
                                                                {"EluGrad", Formula::EluGrad},
                                                                {"SoftplusGrad", Formula::SoftplusGrad},
                                                                {"LeakyReluGrad", Formula::LeakyReluGrad}};

constexpr std::pair<std::string_view, Test> kTestOps[] = {
    {"Equal", Test::Equal},         {"NotEqual", Test::NotEqual}, {"Less", Test::Less},
    {"LessEqual", Test::LessEqual}, {"Greater", Test::Greater},   {"GreaterEqual", Test::GreaterEqual},
    {"LogicalAnd", Test::And},      {"LogicalOr", Test::Or},      {"LogicalNot", Test::Not}};

Dims stepsIn(const Shape& result, const Tensor& operand) {
    return ops::broadcastSteps(operand.shape(), result.rank());
}

bool covers(Formula formula, DType dtype) {
    return (formula >= cuda::firstFloatFormula ? kDeviceFloats : kDeviceNumbers).contains(dtype);
}

std::optional<cuda::Element> elementOf(DType dtype) {
    switch (dtype) {
    case DType::Float32: return cuda::Element::Float;
    case DType::Float64: return cuda::Element::Double;
    case DType::Int32: return cuda::Element::Int32;
    case DType::Int64: return cuda::Element::Int64;
    case DType::Bool: return cuda::Element::Bool;
    case DType::UInt8: return cuda::Element::Byte;
    default: return std::nullopt;
    }
}

bool runFormula(KernelContext& c, Formula formula) {
    if (!covers(formula, c.input(0).dtype()))
        return false;
    c.inferredShape(0);
    const Tensor b = c.inputCount() == 2 ? c.input(1) : Tensor::zeros(c.input(0).dtype(), {});
    c.set(0, computed(formula, c.input(0), b, c.op().findAttr("alpha") ? c.attr("alpha").number() : 0));
    return true;
}

bool runTest(KernelContext& c, Test test) {
    const Tensor& a = c.input(0);
    const Tensor b = c.inputCount() == 2 ? c.input(1) : Tensor::scalar(false);
    if (!kDeviceNumbers.contains(a.dtype()) && a.dtype() != DType::Bool)
        return false;
    // `==` on shapes that do not broadcast is a plain False, which the CPU's kernel gives.
    for (int axis = 1; axis <= std::min(a.rank(), b.rank()); ++axis)
        if (a.dim(-axis) != b.dim(-axis) && a.dim(-axis) != 1 && b.dim(-axis) != 1)
            return false;
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    Walk walk(shape, {stepsIn(shape, a), stepsIn(shape, b)});
    const Tensor out = allocate(DType::Bool, shape);
    visitAmong<float, double, int32_t, int64_t, bool>(a.dtype(), [&]<class T>(T) {
        device().launch(
            cuda::Predicate<T>{test, walk.extents(), walk.operand<T>(0, a), walk.operand<T>(1, b), at<bool>(out)});
    });
    c.set(0, out);
    return true;
}

bool runSelect(KernelContext& c) {
    if (!isMovable(c.outputType(0)))
        return false;
    const Shape shape = c.inferredShape(0);
    Walk walk(shape, {stepsIn(shape, c.input(0)), stepsIn(shape, c.input(1)), stepsIn(shape, c.input(2))});
    const Tensor out = allocate(c.outputType(0), shape);
    visitWord(out.dtype(), [&]<class T>(T) {
        device().launch(cuda::Select<T>{walk.extents(), walk.operand<bool>(0, c.input(0)),
                                        walk.operand<T>(1, c.input(1)), walk.operand<T>(2, c.input(2)), at<T>(out)});
    });
    c.set(0, out);
    return true;
}

bool runCast(KernelContext& c) {
    if (!elementOf(c.input(0).dtype()) || !elementOf(c.outputType(0)))
        return false;
    c.set(0, castTo(c.outputType(0), c.input(0)));
    return true;
}

bool runAddN(KernelContext& c) {
    if (!covers(Formula::Add, c.outputType(0)))
        return false;
    c.inferredShape(0);
    Tensor sum = c.input(0);
    for (int input = 1; input < c.inputCount(); ++input)
        sum = computed(Formula::Add, sum, c.input(input));
    c.set(0, sum);
    return true;
}

bool runBiasAdd(KernelContext& c) {
    if (!covers(Formula::Add, c.outputType(0)) || c.attr("data_format").string() != "NHWC")
        return false;
    c.inferredShape(0);
    c.set(0, computed(Formula::Add, c.input(0), c.input(1)));
    return true;
}

/// The new value is a new tensor. That moves no more memory than an update in place, and readers keep the old one.
bool runUpdate(KernelContext& c, Formula formula) {
    const Tensor& change = c.input(1);
    bool fits = covers(formula, change.dtype());
    if (fits) {
        ops::updateVariable(c, change.dtype(), [&](Tensor& value) {
            if ((fits = value.shape() == change.shape()))
                value = computed(formula, value, change);
        });
    }
    return fits;
}

} // namespace

Tensor computed(Formula formula, const Tensor& a, const Tensor& b, double alpha) {
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    Walk walk(shape, {stepsIn(shape, a), stepsIn(shape, b)});
    Tensor out = allocate(a.dtype(), shape);
    visitAmong<float, double, int32_t, int64_t>(a.dtype(), [&]<class T>(T) {
        device().launch(cuda::Arithmetic<T>{formula, walk.extents(), walk.operand<T>(0, a), walk.operand<T>(1, b),
                                            at<T>(out), static_cast<T>(alpha)});
    });
    return out;
}

Tensor castTo(DType dtype, const Tensor& tensor) {
    if (dtype == tensor.dtype())
        return tensor;
    const Tensor in = onDevice(tensor);
    Tensor out = allocate(dtype, tensor.shape());
    device().launch(
        cuda::Cast{in.size(), in.address(), elementOf(in.dtype()).value(), out.address(), elementOf(dtype).value()});
    return out;
}

void addElementwiseKernels(KernelTable& table) {
    for (const auto& entry : kFormulaOps)
        table[entry.first] = [entry](KernelContext& c) { return runFormula(c, entry.second); };
    for (const auto& entry : kTestOps)
        table[entry.first] = [entry](KernelContext& c) { return runTest(c, entry.second); };
    table["SelectV2"] = runSelect;
    table["Cast"] = runCast;
    table["AddN"] = runAddN;
    table["BiasAdd"] = runBiasAdd;
    table["AssignAddVariableOp"] = [](KernelContext& c) { return runUpdate(c, Formula::Add); };
    table["AssignSubVariableOp"] = [](KernelContext& c) { return runUpdate(c, Formula::Sub); };
}

} // namespace tfscope::runtime::gpu
