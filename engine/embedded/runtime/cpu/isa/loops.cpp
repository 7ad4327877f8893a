// The table of loops of the instruction set that this file is compiled for.

#include "runtime/cpu/loops.h"
#include "runtime/cpu/isa/elementwise.h"
#include "runtime/cpu/isa/product.h"

namespace tfscope::cpu::isa {
namespace {

template <typename T>
FloatLoops<T> makeLoops() {
    FloatLoops<T> table{.sum = sumLoop<T>,
                        .max = maxLoop<T>,
                        .min = minLoop<T>,
                        .expShifted = expShiftedLoop<T>,
                        .transpose = transposeLoop<T>,
                        .routeToMatches = routeToMatchesLoop<T>,
                        .gemm = productLoop<T>};
    const auto exact = [&]<typename Op>(Unary op, Op) { table.unary[static_cast<int>(op)] = unaryLoop<T, true, Op>; };
    const auto packed = [&]<typename Op>(Unary op, Op) { table.unary[static_cast<int>(op)] = unaryLoop<T, false, Op>; };
    const auto binary = [&]<typename Op>(Binary op, Op) { table.binary[static_cast<int>(op)] = binaryLoop<T, Op>; };

    // Some of Eigen's packets negate by subtracting from 0, which loses the sign of 0.
    exact(Unary::Neg, [](auto x) { return simd::pmul(x, constantLike(x, -1)); });
    exact(Unary::Abs, [](auto x) { return simd::pabs(x); });
    exact(Unary::Square, [](auto x) { return simd::pmul(x, x); });
    exact(Unary::Reciprocal, [](auto x) { return simd::pdiv(constantLike(x, 1), x); });
    exact(Unary::Relu, [](auto x) { return simd::pmax(x, constantLike(x, 0)); });
    packed(Unary::Sqrt, [](auto x) { return simd::psqrt(x); });
    packed(Unary::Rsqrt, [](auto x) { return simd::pdiv(constantLike(x, 1), simd::psqrt(x)); });
    packed(Unary::Exp, [](auto x) { return expToZero(x); });
    packed(Unary::Sigmoid, [](auto x) {
        const auto e = expToZero(simd::pmin(x, constantLike(x, 40)));
        return simd::pdiv(e, simd::padd(constantLike(x, 1), e));
    });
    if constexpr (std::is_same_v<T, float>) {
        packed(Unary::Log, [](auto x) { return simd::plog(x); });
        packed(Unary::Sin, [](auto x) { return simd::psin(x); });
        packed(Unary::Cos, [](auto x) { return simd::pcos(x); });
        packed(Unary::Tanh, [](auto x) { return simd::generic_fast_tanh_float(x); });
        packed(Unary::Erf, [](auto x) { return simd::generic_fast_erf_float(x); });
    }

    binary(Binary::Add, [](auto a, auto b) { return simd::padd(a, b); });
    binary(Binary::Sub, [](auto a, auto b) { return simd::psub(a, b); });
    binary(Binary::Mul, [](auto a, auto b) { return simd::pmul(a, b); });
    binary(Binary::Div, [](auto a, auto b) { return simd::pdiv(a, b); });
    binary(Binary::Maximum, [](auto a, auto b) { return simd::pmax<Eigen::PropagateNaN>(a, b); });
    binary(Binary::Minimum, [](auto a, auto b) { return simd::pmin<Eigen::PropagateNaN>(a, b); });
    binary(Binary::SquaredDifference, [](auto a, auto b) { return simd::pmul(simd::psub(a, b), simd::psub(a, b)); });
    // A product, so that an infinite gradient times 0 is NaN, as in TensorFlow.
    binary(Binary::ReluGrad, [](auto gradient, auto x) {
        return simd::pmul(gradient, simd::pand(constantLike(x, 1), simd::pcmp_lt(constantLike(x, 0), x)));
    });
    binary(Binary::TanhGrad,
           [](auto y, auto dy) { return simd::pmul(dy, simd::psub(constantLike(y, 1), simd::pmul(y, y))); });
    binary(Binary::SigmoidGrad,
           [](auto y, auto dy) { return simd::pmul(simd::pmul(dy, y), simd::psub(constantLike(y, 1), y)); });
    return table;
}

} // namespace
} // namespace tfscope::cpu::isa

#ifdef TFSCOPE_LOOPS_MODULE
#pragma GCC visibility push(default)
#endif

extern "C" const tfscope::cpu::Loops* tfscopeCpuLoops() {
    namespace cpu = tfscope::cpu;
    static const cpu::Loops table{TFSCOPE_INSTRUCTION_SET, cpu::isa::makeLoops<float>(), cpu::isa::makeLoops<double>()};
    return &table;
}
