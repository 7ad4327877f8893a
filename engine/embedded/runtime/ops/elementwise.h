#pragma once

// Defines an elementwise op from a function on scalars. It is compiled for the types that its Domain lists, the other
// allowed ones are widened (see tensor_math.h), and the vector loop, if one is named, serves float and double.

#include "runtime/cpu/loops.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/value_math.h"

namespace tfscope::runtime::ops {

template <class... Types>
struct Domain {
    DTypeSet allowed;
};

inline constexpr Domain<float, double> kFloats{kFloatTypes};
inline constexpr Domain<float, double, Complex> kInexact{kInexactTypes};
inline constexpr Domain<float, double, int32_t, int64_t> kSignedReals{kFloatTypes | kSignedTypes};
inline constexpr Domain<float, double, int32_t, int64_t, Complex> kSignedNumbers{kInexactTypes | kSignedTypes};
inline constexpr Domain<float, double, int32_t, int64_t, uint64_t> kReals{kRealTypes};
inline constexpr Domain<float, double, int32_t, int64_t, uint64_t, Complex> kNumbers{kNumericTypes};
inline constexpr Domain<int32_t, int64_t, uint64_t> kIntegers{kIntegerTypes};
inline constexpr Domain<bool> kBooleans{};

template <class Result, class T>
using ResultType = std::conditional_t<std::is_same_v<Result, bool>, bool, T>;

template <class T, class Function>
void scalarUnaryLoop(void* out, const void* a, const void* /*unused*/, int64_t count, Repeated /*unused*/) {
    using Result = ResultType<decltype(Function{}(T{})), T>;
    for (int64_t i = 0; i < count; ++i)
        static_cast<Result*>(out)[i] = static_cast<Result>(Function{}(static_cast<const T*>(a)[i]));
}

template <class T, class Function>
void scalarBinaryLoop(void* out, const void* a, const void* b, int64_t count, Repeated repeated) {
    using Result = ResultType<decltype(Function{}(T{}, T{})), T>;
    const int64_t aStep = repeated != Repeated::First;
    const int64_t bStep = repeated != Repeated::Second;
    for (int64_t i = 0; i < count; ++i) {
        static_cast<Result*>(out)[i] =
            static_cast<Result>(Function{}(static_cast<const T*>(a)[i * aStep], static_cast<const T*>(b)[i * bStep]));
    }
}

struct LoopTable {
    ElementLoop loops[kDTypeCount] = {};
    int64_t cost = 8; ///< Of an element, as for cpu::parallelFor.
};

OpBuilder defineUnary(std::string_view signature, DTypeSet allowed, LoopTable table, cpu::Unary vectorised);
OpBuilder defineBinary(std::string_view signature, DTypeSet allowed, LoopTable table, cpu::Binary vectorised);

/// A bare name stands for the signature `Name(x: T) -> (y: T)`.
template <class Function, class... Types>
OpBuilder unaryOp(std::string_view signature, Domain<Types...> domain, Function /*unused*/,
                  cpu::Unary vectorised = cpu::Unary::None) {
    LoopTable table;
    ((table.loops[static_cast<int>(dtypeOf<Types>)] = scalarUnaryLoop<Types, Function>), ...);
    return defineUnary(signature, domain.allowed, table, vectorised);
}

/// A bare name stands for the signature `Name(x: T, y: T) -> (z: T)`.
template <class Function, class... Types>
OpBuilder binaryOp(std::string_view signature, Domain<Types...> domain, Function /*unused*/,
                   cpu::Binary vectorised = cpu::Binary::None) {
    LoopTable table;
    ((table.loops[static_cast<int>(dtypeOf<Types>)] = scalarBinaryLoop<Types, Function>), ...);
    return defineBinary(signature, domain.allowed, table, vectorised);
}

void binaryKernel(KernelContext& context);

/// What the gradient of a unary op reads. For complex values, x and y are conjugated, so that a rule is simply
/// g times the derivative.
struct UnaryTerms {
    const GradientContext& context;
    Value g;
    Value x() const { return conjugate(context.input(0)); }
    Value y() const { return conjugate(context.output()); }
};

template <class Rule>
GradientRule unaryGradient(Rule /*unused*/) {
    return [](GradientContext& context) { context.set(0, Rule{}(UnaryTerms{context, context.upstream()})); };
}

/// Likewise for z = f(x, y).
struct BinaryTerms {
    const GradientContext& context;
    Value g;
    Value x() const { return conjugate(context.input(0)); }
    Value y() const { return conjugate(context.input(1)); }
    Value z() const { return conjugate(context.output()); }
};
using PartialRule = Value (*)(const BinaryTerms&);
void setBinaryGradients(GradientContext& context, PartialRule forX, PartialRule forY);

/// Each rule gives a gradient of the output's shape, which is summed back to that of its operand.
template <class ForX, class ForY>
GradientRule binaryGradient(ForX /*unused*/, ForY /*unused*/) {
    return [](GradientContext& context) { setBinaryGradients(context, ForX{}, ForY{}); };
}

} // namespace tfscope::runtime::ops
