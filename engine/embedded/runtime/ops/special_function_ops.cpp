// The error and gamma functions.

#include "runtime/ops/elementwise.h"

#include <unsupported/Eigen/SpecialFunctions>

#include <numbers>

namespace tfscope::runtime::ops {
namespace {

constexpr double kErfScale = 2 * std::numbers::inv_sqrtpi;

Value bellOf(const Value& x) {
    return call("Exp", -call("Square", x));
}

void defineSpecialFunctionOps() {
    namespace special = Eigen::numext;
    unaryOp(
        "Erf", kFloats, [](auto x) { return std::erf(x); }, cpu::Unary::Erf)
        .gradient(unaryGradient([](const UnaryTerms& t) { return t.g * kErfScale * bellOf(t.x()); }));
    unaryOp("Erfc", kFloats, [](auto x) {
        return std::erfc(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * -kErfScale * bellOf(t.x()); }));
    unaryOp("Erfinv", kFloats, [](double x) {
        return special::ndtri(0.5 * x + 0.5) / std::numbers::sqrt2;
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g / (bellOf(t.y()) * kErfScale); }));
    unaryOp("Ndtri", kFloats, [](double x) {
        return special::ndtri(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) {
        return t.g * std::sqrt(2 * std::numbers::pi) * call("Exp", call("Square", t.y()) * 0.5);
    }));
    unaryOp("Lgamma", kFloats, [](double x) {
        return special::lgamma(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return t.g * call("Digamma", t.x()); }));
    unaryOp("Digamma", kFloats, [](double x) {
        return special::digamma(x);
    }).gradient(unaryGradient([](const UnaryTerms& t) {
        return t.g * call("Polygamma", scalarOf(t.g.dtype(), 1), t.x());
    }));
    binaryOp("Polygamma(a: T, x: T) -> (z: T)", kFloats, [](double n, double x) {
        return special::polygamma(n, x);
    }).gradient([](GradientContext& c) {
        c.set(1, sumToShapeOf(c.upstream() * call("Polygamma", c.input(0) + 1, c.input(1)), c.input(1)));
    });
}

const OpGroup kSpecialFunctionOps(defineSpecialFunctionOps);

} // namespace
} // namespace tfscope::runtime::ops
