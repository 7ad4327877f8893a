#pragma once

#include "runtime/cpu/element_loop.h"

namespace tfscope::cpu {

enum class Unary {
    Neg,
    Abs,
    Square,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Erf,
    Relu,
    None,
};

enum class Binary {
    Add,
    Sub,
    Mul,
    Div,
    Maximum,
    Minimum,
    SquaredDifference,
    ReluGrad,
    TanhGrad,
    SigmoidGrad,
    None,
};

/// Element (i, j) is data[i * rowStep + j * columnStep]. One of the steps is 1.
template <typename T>
struct MatrixView {
    const T* data;
    int64_t rowStep;
    int64_t columnStep;

    MatrixView from(int64_t row, int64_t column) const {
        return {data + row * rowStep + column * columnStep, rowStep, columnStep};
    }
};

/// c = activation(a b + bias), or with `accumulate`, activation(c + a b + bias). a is m x k, b is k x n, and bias, if
/// any, has n elements.
template <typename T>
struct Product {
    int64_t m;
    int64_t n;
    int64_t k;
    MatrixView<T> a;
    MatrixView<T> b;
    T* c;
    int64_t cRowStep;
    bool accumulate = false;
    const T* bias = nullptr;
    ElementLoop activation = nullptr;
};

template <typename T>
struct FloatLoops {
    /// Null where the instruction set has no vector form for T.
    ElementLoop unary[static_cast<int>(Unary::None)];
    ElementLoop binary[static_cast<int>(Binary::None)];

    T (*sum)(const T* x, int64_t n);
    /// NaN if any element is.
    T (*max)(const T* x, int64_t n);
    T (*min)(const T* x, int64_t n);
    /// Writes exp(x - shift) and returns its sum.
    T (*expShifted)(const T* x, T shift, T* out, int64_t n);
    /// out(j, i) = x(i, j), moving bits unchanged, so it serves any type of T's size.
    void (*transpose)(const T* x, int64_t xRowStep, T* out, int64_t outRowStep, int64_t rows, int64_t columns);
    /// Where x == best and pending != 0, adds pending to out and clears it: the step of max pooling's gradient.
    void (*routeToMatches)(const T* x, const T* best, T* pending, T* out, int64_t n);
    /// On the calling thread. gemm.h spreads a product over the pool.
    void (*gemm)(const Product<T>& product);
};

struct Loops {
    const char* instructionSet;
    FloatLoops<float> f32;
    FloatLoops<double> f64;
};

/// The loops of the widest instruction set that this CPU has, or of TFSCOPE_ISA (baseline, avx2) if that is narrower.
const Loops& loops();

template <typename T>
const FloatLoops<T>& loopsOf() {
    if constexpr (sizeof(T) == sizeof(float))
        return loops().f32;
    else
        return loops().f64;
}

} // namespace tfscope::cpu
