#pragma once

#include "common.h"

namespace tfscope::cuda {

/// Named after the ops. The choice is the same for every thread, and these kernels wait on memory, so a switch costs
/// little and saves compiling a kernel for each. Those before `firstFloatFormula` also serve integers.
enum class Formula {
    Add,
    Sub,
    Mul,
    Maximum,
    Minimum,
    SquaredDifference,
    Neg,
    Abs,
    Sign,
    Square,
    Relu,
    ReluGrad,
    Div,
    DivNoNan,
    MulNoNan,
    Pow,
    Reciprocal,
    Sqrt,
    Rsqrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Erf,
    Floor,
    Ceil,
    Round,
    Softplus,
    Elu,
    LeakyRelu,
    TanhGrad,
    SigmoidGrad,
    SqrtGrad,
    RsqrtGrad,
    ReciprocalGrad,
    EluGrad,
    SoftplusGrad,
    LeakyReluGrad,
};
constexpr Formula firstFloatFormula = Formula::Div;

template <class T>
struct Arithmetic {
    Formula formula{};
    Extents extents;
    Operand<T> a;
    Operand<T> b;
    T* out = nullptr;
    T alpha{}; ///< LeakyRelu's slope.

    TFSCOPE_ANYWHERE int64_t work() const { return extents.count(); }
    TFSCOPE_KERNEL void operator()(int64_t i) const { out[i] = of(a.at(i, extents), b.at(i, extents)); }

    TFSCOPE_KERNEL T of(T x, T y) const {
        using W = Wrapping<T>;
        switch (formula) {
        case Formula::Add: return T(W(x) + W(y));
        case Formula::Sub: return T(W(x) - W(y));
        case Formula::Mul: return T(W(x) * W(y));
        case Formula::Maximum: return largerOf(x, y);
        case Formula::Minimum: return smallerOf(x, y);
        case Formula::SquaredDifference: return T((W(x) - W(y)) * (W(x) - W(y)));
        case Formula::Neg: return T(-W(x));
        case Formula::Abs: return x > 0 ? x : T(W(0) - W(x));
        case Formula::Sign: return x > 0 ? T(1) : x < 0 ? T(-1) : x;
        case Formula::Square: return T(W(x) * W(x));
        case Formula::Relu: return largerOf(x, T(0));
        case Formula::ReluGrad: return T(W(x) * W(y > 0));
        default:
            if constexpr (std::is_floating_point_v<T>)
                return ofFloats(x, y);
            else
                return 0;
        }
    }

    TFSCOPE_KERNEL T ofFloats(T x, T y) const {
        switch (formula) {
        case Formula::Div: return x / y;
        case Formula::DivNoNan: return y == 0 ? 0 : x / y;
        case Formula::MulNoNan: return y == 0 ? 0 : x * y;
        case Formula::Pow: return std::pow(x, y);
        case Formula::Reciprocal: return 1 / x;
        case Formula::Sqrt: return std::sqrt(x);
        case Formula::Rsqrt: return 1 / std::sqrt(x);
        case Formula::Exp: return std::exp(x);
        case Formula::Expm1: return std::expm1(x);
        case Formula::Log: return std::log(x);
        case Formula::Log1p: return std::log1p(x);
        case Formula::Sin: return std::sin(x);
        case Formula::Cos: return std::cos(x);
        case Formula::Tanh: return std::tanh(x);
        case Formula::Sigmoid: return 1 / (1 + std::exp(-x));
        case Formula::Erf: return std::erf(x);
        case Formula::Floor: return std::floor(x);
        case Formula::Ceil: return std::ceil(x);
        case Formula::Round: return std::rint(x);
        case Formula::Softplus: return largerOf(x, T(0)) + std::log1p(std::exp(-std::fabs(x)));
        case Formula::Elu: return x < 0 ? std::expm1(x) : x;
        case Formula::LeakyRelu: return x > 0 ? x : x * alpha;
        // These take the op's result and then the upstream gradient...
        case Formula::TanhGrad: return y * (1 - x * x);
        case Formula::SigmoidGrad: return y * x * (1 - x);
        case Formula::SqrtGrad: return y == 0 ? y : T(0.5) * y / x;
        case Formula::RsqrtGrad: return y == 0 ? y : T(-0.5) * y * x * x * x;
        case Formula::ReciprocalGrad: return y == 0 ? y : -y * x * x;
        // ...and these the upstream gradient first.
        case Formula::EluGrad: return y < 0 ? x * (y + 1) : x;
        case Formula::SoftplusGrad: return x / (1 + std::exp(-y));
        case Formula::LeakyReluGrad: return y > 0 ? x : x * alpha;
        default: return 0;
        }
    }
};

enum class Test { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or, Not };

template <class T>
struct Predicate {
    Test test{};
    Extents extents;
    Operand<T> a;
    Operand<T> b;
    bool* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return extents.count(); }
    TFSCOPE_KERNEL void operator()(int64_t i) const { out[i] = of(a.at(i, extents), b.at(i, extents)); }

    TFSCOPE_KERNEL bool of(T x, T y) const {
        switch (test) {
        case Test::Equal: return x == y;
        case Test::NotEqual: return x != y;
        case Test::Less: return x < y;
        case Test::LessEqual: return x <= y;
        case Test::Greater: return x > y;
        case Test::GreaterEqual: return x >= y;
        case Test::And: return x && y;
        case Test::Or: return x || y;
        default: return !x;
        }
    }
};

template <class T>
struct Select {
    Extents extents;
    Operand<bool> condition;
    Operand<T> a;
    Operand<T> b;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return extents.count(); }
    TFSCOPE_KERNEL void operator()(int64_t i) const { out[i] = (condition.at(i, extents) ? a : b).at(i, extents); }
};

enum class Element { Float, Double, Int32, Int64, Bool, Byte };

struct Cast {
    int64_t count = 0;
    const void* in = nullptr;
    Element from{};
    void* out = nullptr;
    Element to{};

    TFSCOPE_ANYWHERE int64_t work() const { return count; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        switch (from) {
        case Element::Float: return store(i, static_cast<const float*>(in)[i]);
        case Element::Double: return store(i, static_cast<const double*>(in)[i]);
        case Element::Int32: return store(i, static_cast<const int32_t*>(in)[i]);
        case Element::Int64: return store(i, static_cast<const int64_t*>(in)[i]);
        default: return store(i, static_cast<const uint8_t*>(in)[i]);
        }
    }

    template <class T>
    TFSCOPE_KERNEL void store(int64_t i, T value) const {
        switch (to) {
        case Element::Float: static_cast<float*>(out)[i] = static_cast<float>(value); break;
        case Element::Double: static_cast<double*>(out)[i] = static_cast<double>(value); break;
        case Element::Int32: static_cast<int32_t*>(out)[i] = static_cast<int32_t>(value); break;
        case Element::Int64: static_cast<int64_t*>(out)[i] = static_cast<int64_t>(value); break;
        case Element::Bool: static_cast<bool*>(out)[i] = value != 0; break;
        default: static_cast<uint8_t*>(out)[i] = static_cast<uint8_t>(static_cast<int64_t>(value));
        }
    }
};

} // namespace tfscope::cuda
