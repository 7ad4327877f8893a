// Activations, each with the fused op of its gradient.

#include "runtime/ops/elementwise.h"

#include <algorithm>
#include <cmath>

namespace tfscope::runtime::ops {
namespace {

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluFloor = 1.7580993408473768;

/// For ops of the form `gradients * slope(x)` whose slope is constant between kinks.
void piecewiseSlopeGradient(GradientContext& c) {
    c.set(0, apply(c.op().name, {c.upstream(), c.input(1)}, c.attrs()));
    if (c.needs(1))
        c.set(1, zerosLike(c.input(1)));
}

/// Below zero, the slope of Elu and Selu is the output plus a constant.
void exponentialSlopeGradient(GradientContext& c) {
    c.set(0, call(c.op().name, c.upstream(), c.input(1)));
    c.set(1, onlyWhere(call("Less", c.input(1), 0), c.upstream() * c.input(0)));
}

/// Scales `values` by alpha where `features` is not positive.
void leakyKernel(KernelContext& c) {
    const Tensor values = widened(c.input(0));
    const Tensor features = widened(c.input(c.inputCount() - 1));
    Tensor result(values.dtype(), c.inferredShape(0));
    visitFloat(result.dtype(), [&]<class T>(T) {
        const T slopes[] = {static_cast<T>(static_cast<float>(c.attr("alpha").number())), 1};
        for (int64_t i = 0; i < result.size(); ++i)
            result.data<T>()[i] = values.data<T>()[i] * slopes[features.data<T>()[i] > 0];
    });
    setNarrowed(c, 0, result);
}

void defineRectifiers() {
    unaryOp(
        "Relu(features: T) -> (activations: T)", kReals, []<class T>(T x) { return std::max(x, T{}); },
        cpu::Unary::Relu)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("ReluGrad", t.g, t.y()); }));
    binaryOp(
        "ReluGrad(gradients: T, features: T) -> (backprops: T)", kReals,
        []<class T>(T g, T x) { return g * static_cast<T>(x > 0); }, cpu::Binary::ReluGrad)
        .gradient(piecewiseSlopeGradient);

    unaryOp("Relu6(features: T) -> (activations: T)", kReals, []<class T>(T x) {
        return std::clamp(x, T{}, T{6});
    }).gradient(unaryGradient([](const UnaryTerms& t) { return call("Relu6Grad", t.g, t.y()); }));
    binaryOp("Relu6Grad(gradients: T, features: T) -> (backprops: T)", kReals, []<class T>(T g, T x) {
        return g * static_cast<T>(x > 0 && x < 6);
    }).gradient(piecewiseSlopeGradient);

    defineOp("LeakyRelu(features: T) -> (activations: T)")
        .types("T", kFloatTypes, DType::Float32)
        .attr("alpha", 0.2)
        .shape(shapeOfFirstInput)
        .kernel(leakyKernel)
        .gradient([](GradientContext& c) {
            c.set(0, apply("LeakyReluGrad", {c.upstream(), c.input(0)}, c.attrs()));
        });
    defineOp("LeakyReluGrad(gradients: T, features: T) -> (backprops: T)")
        .types("T", kFloatTypes, DType::Float32)
        .attr("alpha", 0.2)
        .shape(shapeOfAllInputs)
        .kernel(leakyKernel)
        .gradient(piecewiseSlopeGradient);

    unaryOp("Elu(features: T) -> (activations: T)", kFloats, [](auto x) {
        return x < 0 ? std::expm1(x) : x;
    }).gradient(unaryGradient([](const UnaryTerms& t) { return call("EluGrad", t.g, t.y()); }));
    binaryOp("EluGrad(gradients: T, outputs: T) -> (backprops: T)", kFloats, [](auto g, auto y) {
        return y < 0 ? g * (y + 1) : g;
    }).gradient(exponentialSlopeGradient);

    unaryOp("Selu(features: T) -> (activations: T)", kFloats, [](auto x) {
        return x < 0 ? kSeluFloor * std::expm1(x) : kSeluScale * x;
    }).gradient(unaryGradient([](const UnaryTerms& t) { return call("SeluGrad", t.g, t.y()); }));
    binaryOp("SeluGrad(gradients: T, outputs: T) -> (backprops: T)", kFloats, [](auto g, auto y) {
        return g * (y < 0 ? y + kSeluFloor : kSeluScale);
    }).gradient(exponentialSlopeGradient);
}

void defineSquashers() {
    unaryOp(
        "Tanh", kInexact, [](auto x) { return std::tanh(x); }, cpu::Unary::Tanh)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("TanhGrad", t.y(), t.g); }));
    binaryOp(
        "TanhGrad(y: T, dy: T) -> (z: T)", kInexact, []<class T>(T y, T dy) { return dy * (T{1} - y * y); },
        cpu::Binary::TanhGrad)
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * -2 * t.y() * t.x(); },
                                 [](const BinaryTerms& t) { return call("TanhGrad", t.x(), t.g); }));

    unaryOp(
        "Sigmoid", kInexact, []<class T>(T x) { return T{1} / (T{1} + std::exp(-x)); }, cpu::Unary::Sigmoid)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("SigmoidGrad", t.y(), t.g); }));
    binaryOp(
        "SigmoidGrad(y: T, dy: T) -> (z: T)", kInexact, []<class T>(T y, T dy) { return dy * y * (T{1} - y); },
        cpu::Binary::SigmoidGrad)
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() * (1 - t.x() * 2); },
                                 [](const BinaryTerms& t) { return call("SigmoidGrad", t.x(), t.g); }));

    unaryOp("Softplus(features: T) -> (activations: T)", kFloats, []<class T>(T x) {
        return std::max(x, T{}) + std::log1p(std::exp(-std::abs(x)));
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Sigmoid", t.x()); }));
    unaryOp("Softsign(features: T) -> (activations: T)", kFloats, [](auto x) {
        return x / (std::abs(x) + 1);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / call("Square", call("Abs", t.x()) + 1); }));
}

const OpGroup kRectifiers(defineRectifiers);
const OpGroup kSquashers(defineSquashers);

} // namespace
} // namespace tfscope::runtime::ops
