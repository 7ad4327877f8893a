#include "runtime/ops/elementwise.h"

#include <cmath>

namespace tfscope::runtime::ops {
namespace {

template <class T>
T quotientOf(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        if (b == 0)
            fail("an integer was divided by zero");
        // The most negative integer over -1 would trap.
        if (std::is_signed_v<T> && b == static_cast<T>(-1))
            return static_cast<T>(-wrapping(a));
    }
    return a / b;
}

template <class T>
T truncatedRemainder(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(wrapping(a) - wrapping(quotientOf(a, b)) * wrapping(b));
    else
        return std::fmod(a, b);
}

template <class T>
T flooredRemainder(T a, T b) {
    const T remainder = truncatedRemainder(a, b);
    return remainder != 0 && (remainder < T{}) != (b < T{}) ? remainder + b : remainder;
}

template <class T>
T flooredQuotient(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return quotientOf(a, b) - (truncatedRemainder(a, b) != 0 && (a < T{}) != (b < T{}));
    else
        return std::floor(a / b);
}

template <class T>
T powerOf(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
        if (exponent < 0)
            fail("an integer cannot be raised to a negative power; cast it to a float first");
        auto result = wrapping(T{1});
        for (auto factor = wrapping(base); exponent > 0; exponent /= 2, factor *= factor)
            result *= exponent % 2 ? factor : 1;
        return static_cast<T>(result);
    } else {
        return exponent == T{2} ? base * base : std::pow(base, exponent);
    }
}

void addOrJoin(KernelContext& c) {
    if (c.input(0).dtype() != DType::String)
        return binaryKernel(c);
    const auto join = [](const std::string& a, const std::string& b) { return a + b; };
    runBroadcast(scalarBinaryLoop<std::string, decltype(join)>, c.allocate(0), c.input(0), c.input(1), 64);
}

void addAll(KernelContext& c) {
    for (int input = 1; input < c.inputCount(); ++input)
        mergeShapes(c.input(0).shape(), c.input(input).shape());
    Tensor sum = c.take(0);
    for (int input = 1; input < c.inputCount(); ++input) {
        if (sum.dtype() == DType::Variant)
            sum = Tensor::ofPayload(DType::Variant, sum.payload<Payload>().plus(c.input(input).payload<Payload>()));
        else
            combineInto(sum, "AddV2", c.input(input));
    }
    c.set(0, std::move(sum));
}

Value unchangedPartial(const BinaryTerms& t) {
    return t.g;
}

void sumGradient(GradientContext& c) {
    setBinaryGradients(c, unchangedPartial, unchangedPartial);
}

void quotientGradient(GradientContext& c) {
    setBinaryGradients(
        c, [](const BinaryTerms& t) { return t.g / t.y(); },
        [](const BinaryTerms& t) { return t.g * (-t.x() / t.y() / t.y()); });
}

/// At a tie, the first operand takes the whole gradient.
void extremeGradient(GradientContext& c) {
    const Value first = call(c.op().name == "Maximum" ? "GreaterEqual" : "LessEqual", c.input(0), c.input(1));
    const Value g = c.upstream();
    if (c.needs(0))
        c.set(0, sumToShapeOf(onlyWhere(first, g), c.input(0)));
    if (c.needs(1))
        c.set(1, sumToShapeOf(where(first, scalarOf(g.dtype(), 0), g), c.input(1)));
}

Value powerPartialByExponent(const BinaryTerms& t) {
    // The logarithm of a base outside its domain counts as 0, so that x ** 2 has a finite gradient for any x.
    const Value x = t.x();
    const Value valid = call(kComplexTypes.contains(x.dtype()) ? "NotEqual" : "Greater", x, 0);
    return t.g * t.z() * call("Log", where(valid, x, scalarOf(x.dtype(), 1)));
}

Value nonzeroAsOne(const Value& x) {
    return castTo(call("NotEqual", x, 0), x.dtype());
}

void defineBasicArithmetic() {
    using cpu::Binary;
    binaryOp(
        "AddV2", kNumbers, [](auto a, auto b) { return wrapping(a) + wrapping(b); }, Binary::Add)
        .gradient(sumGradient);
    binaryOp(
        "Add", kNumbers, [](auto a, auto b) { return wrapping(a) + wrapping(b); }, Binary::Add)
        .types("T", kNumericTypes | DTypeSet{DType::String})
        .kernel(addOrJoin)
        .gradient(sumGradient);
    binaryOp(
        "Sub", kNumbers, [](auto a, auto b) { return wrapping(a) - wrapping(b); }, Binary::Sub)
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g; }, [](const BinaryTerms& t) { return -t.g; }));
    binaryOp(
        "Mul", kNumbers, [](auto a, auto b) { return wrapping(a) * wrapping(b); }, Binary::Mul)
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y(); },
                                 [](const BinaryTerms& t) { return t.g * t.x(); }));
    binaryOp(
        "RealDiv", kNumbers, [](auto a, auto b) { return quotientOf(a, b); }, Binary::Div)
        .gradient(quotientGradient);
    binaryOp(
        "Div", kNumbers, [](auto a, auto b) { return quotientOf(a, b); }, Binary::Div)
        .gradient(quotientGradient);
    binaryOp(
        "Maximum", kReals, [](auto a, auto b) { return a < b ? b : a; }, Binary::Maximum)
        .gradient(extremeGradient);
    binaryOp(
        "Minimum", kReals, [](auto a, auto b) { return b < a ? b : a; }, Binary::Minimum)
        .gradient(extremeGradient);
    binaryOp(
        "SquaredDifference", Domain<float, double, int32_t, int64_t>{kFloatTypes | kIndexTypes},
        [](auto a, auto b) { return (wrapping(a) - wrapping(b)) * (wrapping(a) - wrapping(b)); },
        Binary::SquaredDifference)
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * 2 * (t.x() - t.y()); },
                                 [](const BinaryTerms& t) { return t.g * 2 * (t.y() - t.x()); }));
    binaryOp("Pow", kSignedNumbers, [](auto a, auto b) { return powerOf(a, b); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() * call("Pow", t.x(), t.y() - 1); },
                                 [](const BinaryTerms& t) { return powerPartialByExponent(t); }));
    binaryOp("Atan2(y: T, x: T) -> (z: T)", kFloats, [](auto y, auto x) { return std::atan2(y, x); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * t.y() / (t.x() * t.x() + t.y() * t.y()); },
                                 [](const BinaryTerms& t) { return -t.g * t.x() / (t.x() * t.x() + t.y() * t.y()); }));

    defineOp("AddN(inputs: N*T) -> (sum: T)")
        .types("T", kNumericTypes | DTypeSet{DType::Variant})
        .shape([](ShapeContext& c) {
            c.forward(0, 0);
            shapeOfAllInputs(c);
        })
        .kernel(addAll)
        .gradient([](GradientContext& c) {
            for (int input = 0; input < c.inputCount(); ++input)
                c.set(input, c.rawUpstream());
        });
}

void defineWholeDivisions() {
    binaryOp("FloorDiv", kReals, [](auto a, auto b) { return flooredQuotient(a, b); }).noGradient();
    binaryOp("FloorMod", kReals, [](auto a, auto b) { return flooredRemainder(a, b); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g; },
                                 [](const BinaryTerms& t) { return -t.g * call("FloorDiv", t.x(), t.y()); }));
    binaryOp("TruncateDiv", kReals, []<class T>(T a, T b) {
        if constexpr (std::is_integral_v<T>)
            return quotientOf(a, b);
        else
            return std::trunc(a / b);
    }).noGradient();
    constexpr Domain<float, double, int32_t, int64_t> remainderTypes{kFloatTypes | kIndexTypes};
    binaryOp("TruncateMod", remainderTypes, [](auto a, auto b) { return truncatedRemainder(a, b); });
    binaryOp("Mod", remainderTypes, [](auto a, auto b) { return truncatedRemainder(a, b); });
}

/// Products and quotients in which a zero wins over an infinity or NaN.
void defineGuardedArithmetic() {
    binaryOp("DivNoNan", kInexact, []<class T>(T a, T b) { return b == T{} ? T{} : a / b; })
        .gradient(binaryGradient(
            [](const BinaryTerms& t) { return call("DivNoNan", t.g, t.y()); },
            [](const BinaryTerms& t) { return t.g * call("DivNoNan", call("DivNoNan", -t.x(), t.y()), t.y()); }));
    binaryOp("MulNoNan", kInexact, []<class T>(T a, T b) { return b == T{} ? T{} : a * b; })
        .gradient(binaryGradient([](const BinaryTerms& t) { return call("MulNoNan", t.g, t.y()); },
                                 [](const BinaryTerms& t) { return call("MulNoNan", t.x(), t.g); }));
    binaryOp("Xdivy", kInexact, []<class T>(T a, T b) { return a == T{} ? T{} : a / b; })
        .gradient(
            binaryGradient([](const BinaryTerms& t) { return t.g * call("Xdivy", nonzeroAsOne(t.x()), t.y()); },
                           [](const BinaryTerms& t) { return t.g * call("Xdivy", -t.x(), call("Square", t.y())); }));
    binaryOp("Xlogy", kFloats, []<class T>(T a, T b) { return a == 0 ? T{} : a * std::log(b); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * call("Xlogy", nonzeroAsOne(t.x()), t.y()); },
                                 [](const BinaryTerms& t) { return t.g * call("Xdivy", t.x(), t.y()); }));
    binaryOp("Xlog1py", kFloats, []<class T>(T a, T b) { return a == 0 ? T{} : a * std::log1p(b); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return t.g * call("Xlog1py", nonzeroAsOne(t.x()), t.y()); },
                                 [](const BinaryTerms& t) { return t.g * call("Xdivy", t.x(), t.y() + 1); }));
}

const OpGroup kBasicArithmetic(defineBasicArithmetic);
const OpGroup kWholeDivisions(defineWholeDivisions);
const OpGroup kGuardedArithmetic(defineGuardedArithmetic);

} // namespace
} // namespace tfscope::runtime::ops
