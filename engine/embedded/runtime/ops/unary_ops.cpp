// Signs, powers, rounding, and the exponential and trigonometric functions.

#include "runtime/ops/elementwise.h"

#include <cmath>

namespace tfscope::runtime::ops {
namespace {

using cpu::Unary;

template <class T>
T signOf(T x) {
    if constexpr (std::is_same_v<T, Complex>)
        return x == T{} ? x : x / std::abs(x);
    else
        return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x;
}

template <class T>
T reciprocalOf(T x) {
    if (std::is_integral_v<T> && x == T{})
        fail("an integer was divided by zero");
    return T{1} / x;
}

void zeroSlope(GradientContext& context) {
    context.set(0, zerosLike(context.input(0)));
}

void defineAlgebraicOps() {
    unaryOp(
        "Neg", kSignedNumbers, [](auto x) { return -wrapping(x); }, Unary::Neg)
        .gradient(unaryGradient([](const UnaryTerms& t) { return -t.g; }));
    unaryOp(
        "Abs", kSignedReals, [](auto x) { return x < 0 ? -wrapping(x) : wrapping(x); }, Unary::Abs)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Sign", t.x()); }));
    unaryOp("Sign", kSignedNumbers, [](auto x) { return signOf(x); }).gradient(zeroSlope);
    unaryOp(
        "Square", kNumbers, [](auto x) { return wrapping(x) * wrapping(x); }, Unary::Square)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * (t.x() * 2); }));
    unaryOp(
        "Sqrt", kInexact, [](auto x) { return std::sqrt(x); }, Unary::Sqrt)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("SqrtGrad", t.y(), t.g); }));
    unaryOp(
        "Rsqrt", kInexact, [](auto x) { return reciprocalOf(std::sqrt(x)); }, Unary::Rsqrt)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("RsqrtGrad", t.y(), t.g); }));
    unaryOp(
        "Reciprocal", kSignedNumbers, [](auto x) { return reciprocalOf(x); }, Unary::Reciprocal)
        .gradient(unaryGradient([](const UnaryTerms& t) { return call("ReciprocalGrad", t.y(), t.g); }));

    // As on TensorFlow's CPU, no gradient in gives none out, even where the slope is infinite.
    binaryOp("SqrtGrad(y: T, dy: T) -> (z: T)", kInexact,
             []<class T>(T y, T dy) { return dy == T{} ? T{} : dy / (y + y); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() * -0.5 / call("Square", t.x()); },
                                 [](const BinaryTerms& t) { return call("SqrtGrad", t.x(), t.g); }));
    binaryOp("RsqrtGrad(y: T, dy: T) -> (z: T)", kInexact,
             []<class T>(T y, T dy) { return dy == T{} ? T{} : dy * y * (y * y) / T(-2); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() * -1.5 * call("Square", t.x()); },
                                 [](const BinaryTerms& t) { return call("RsqrtGrad", t.x(), t.g); }));
    binaryOp("ReciprocalGrad(y: T, dy: T) -> (z: T)", kInexact,
             []<class T>(T y, T dy) { return dy == T{} ? T{} : -dy * y * y; })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() * -2 * t.x(); },
                                 [](const BinaryTerms& t) { return call("ReciprocalGrad", t.x(), t.g); }));

    unaryOp("Floor", kFloats, [](auto x) { return std::floor(x); }).noGradient();
    unaryOp("Ceil", kFloats, [](auto x) { return std::ceil(x); }).noGradient();
    unaryOp("Rint", kFloats, [](auto x) { return std::rint(x); }).noGradient();
    unaryOp("Round", kSignedReals, []<class T>(T x) {
        if constexpr (std::is_integral_v<T>)
            return x;
        else
            return std::rint(x);
    }).noGradient();

    unaryOp("IsNan(x: T) -> (y: bool)", kFloats, [](auto x) { return std::isnan(x); }).noGradient();
    unaryOp("IsInf(x: T) -> (y: bool)", kFloats, [](auto x) { return std::isinf(x); }).noGradient();
    unaryOp("IsFinite(x: T) -> (y: bool)", kFloats, [](auto x) { return std::isfinite(x); }).noGradient();
}

void defineExponentialOps() {
    unaryOp(
        "Exp", kInexact, [](auto x) { return std::exp(x); }, Unary::Exp)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * t.y(); }));
    unaryOp(
        "Log", kInexact, [](auto x) { return std::log(x); }, Unary::Log)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Reciprocal", t.x()); }));
    unaryOp("Expm1", kFloats, [](auto x) {
        return std::expm1(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Exp", t.x()); }));
    unaryOp("Log1p", kFloats, [](auto x) {
        return std::log1p(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Reciprocal", t.x() + 1); }));
}

void defineTrigonometricOps() {
    unaryOp(
        "Sin", kInexact, [](auto x) { return std::sin(x); }, Unary::Sin)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Cos", t.x()); }));
    unaryOp(
        "Cos", kInexact, [](auto x) { return std::cos(x); }, Unary::Cos)
        .gradient(unaryGradient([](const UnaryTerms& t) { return -t.g * call("Sin", t.x()); }));
    unaryOp("Tan", kInexact, [](auto x) {
        return std::tan(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * (call("Square", t.y()) + 1); }));
    unaryOp("Asin", kInexact, [](auto x) {
        return std::asin(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Rsqrt", 1 - call("Square", t.x())); }));
    unaryOp("Acos", kInexact, [](auto x) {
        return std::acos(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return -t.g * call("Rsqrt", 1 - call("Square", t.x())); }));
    unaryOp("Atan", kInexact, [](auto x) {
        return std::atan(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / (call("Square", t.x()) + 1); }));
    unaryOp("Sinh", kInexact, [](auto x) {
        return std::sinh(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Cosh", t.x()); }));
    unaryOp("Cosh", kInexact, [](auto x) {
        return std::cosh(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Sinh", t.x()); }));
    unaryOp("Asinh", kInexact, [](auto x) {
        return std::asinh(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / call("Cosh", t.y()); }));
    unaryOp("Acosh", kInexact, [](auto x) {
        return std::acosh(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / call("Sinh", t.y()); }));
    unaryOp("Atanh", kInexact, [](auto x) {
        return std::atanh(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / (1 - call("Square", t.x())); }));
}

const OpGroup kAlgebraicOps(defineAlgebraicOps);
const OpGroup kExponentialOps(defineExponentialOps);
const OpGroup kTrigonometricOps(defineTrigonometricOps);

} // namespace
} // namespace tfscope::runtime::ops
