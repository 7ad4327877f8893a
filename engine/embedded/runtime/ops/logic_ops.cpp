// Comparisons, boolean and bitwise operators, and selection.

#include "runtime/cpu/walker.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/tensor_moves.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime::ops {
namespace {

/// The operators == and != give a scalar for shapes that cannot broadcast, so the rank is unknown while they might not.
Shape lenientBroadcast(const Shape& a, const Shape& b) {
    for (int back = std::min(a.rank(), b.rank()); back >= 1; --back) {
        const auto [low, high] = std::minmax({a.dim(-back), b.dim(-back)});
        if (low == high || low == 1 || high == 1)
            continue;
        return low == kUnknownDim ? Shape::unknown() : Shape();
    }
    return broadcastShapes(a, b);
}

void equalityShape(ShapeContext& c) {
    const bool strict = c.attr("incompatible_shape_error").flag();
    c.set(0, (strict ? broadcastShapes : lenientBroadcast)(c.shape(0), c.shape(1)));
}

template <bool equal>
void equalityKernel(KernelContext& c) {
    const Tensor& a = c.input(0);
    const Tensor& b = c.input(1);
    if (a.rank() + b.rank() > 0 && c.inferredShape(0).isScalar())
        return c.set(0, Tensor::scalar(!equal));
    if (a.dtype() != DType::String)
        return binaryKernel(c);
    const auto compare = [](const std::string& x, const std::string& y) { return (x == y) == equal; };
    runBroadcast(scalarBinaryLoop<std::string, decltype(compare)>, c.allocate(0), a, b, 32);
}

template <bool equal>
void defineEquality(std::string_view signature) {
    constexpr Domain<float, double, int32_t, int64_t, uint64_t, Complex, bool> domain{kAllTypes};
    binaryOp(signature, domain, [](auto a, auto b) { return (a == b) == equal; })
        .attr("incompatible_shape_error", true)
        .shape(equalityShape)
        .kernel(equalityKernel<equal>)
        .noGradient();
}

template <class T>
int shiftWithinWidth(T distance) {
    return static_cast<int>(std::clamp<T>(distance, 0, 8 * sizeof(T) - 1));
}

/// Selection moves bits, so one loop serves all types of a size.
template <class Bits>
void selectRun(std::byte* out, const bool* condition, const std::byte* a, const std::byte* b, const cpu::Walker& walker,
               int64_t count) {
    const int64_t conditionStep = walker.step(1);
    const int64_t aStep = walker.step(2) * sizeof(Bits);
    const int64_t bStep = walker.step(3) * sizeof(Bits);
    for (int64_t i = 0; i < count; ++i) {
        Bits first;
        Bits second;
        std::memcpy(&first, a + i * aStep, sizeof(Bits));
        std::memcpy(&second, b + i * bStep, sizeof(Bits));
        // A mask, since a branch on data would often be mispredicted.
        const auto mask = static_cast<Bits>(-static_cast<int64_t>(condition[i * conditionStep]));
        const auto chosen = static_cast<Bits>((first & mask) | (second & ~mask));
        std::memcpy(out + i * sizeof(Bits), &chosen, sizeof(Bits));
    }
}

void selectInto(Tensor& out, const Tensor& condition, const Tensor& a, const Tensor& b) {
    const Dims steps[] = {stepsOf(out.shape()), broadcastSteps(condition.shape(), out.rank()),
                          broadcastSteps(a.shape(), out.rank()), broadcastSteps(b.shape(), out.rank())};
    const cpu::Walker walker(out.shape().dims(), {steps[0].data(), steps[1].data(), steps[2].data(), steps[3].data()});
    const size_t width = kPlainTypes.contains(out.dtype()) ? sizeOf(out.dtype()) : 0;
    const auto run = width == 4   ? selectRun<uint32_t>
                     : width == 8 ? selectRun<uint64_t>
                     : width == 1 ? selectRun<uint8_t>
                                  : nullptr;
    walker.walkInParallel(6, [&](const int64_t* at, int64_t count) {
        const bool* flags = condition.data<bool>() + at[1];
        if (run)
            return run(addressOf(out, at[0]), flags, addressOf(a, at[2]), addressOf(b, at[3]), walker, count);
        for (int64_t i = 0; i < count; ++i) {
            const int operand = flags[i * walker.step(1)] ? 2 : 3;
            copyElements(out, at[0] + i, operand == 2 ? a : b, at[operand] + i * walker.step(operand), 1);
        }
    });
}

void selectGradient(GradientContext& c) {
    const Value g = c.upstream();
    const Value zero = c.op().name == "Select" ? zerosLike(g) : scalarOf(g.dtype(), 0);
    if (c.needs(1))
        c.set(1, sumToShapeOf(apply(c.op().name, {c.input(0), g, zero}), c.input(1)));
    if (c.needs(2))
        c.set(2, sumToShapeOf(apply(c.op().name, {c.input(0), zero, g}), c.input(2)));
}

/// The older op, whose condition has the shape of the branches, or of their first axis, or none.
void defineRowSelect() {
    defineOp("Select(condition: bool, t: T, e: T) -> (output: T)")
        .shape([](ShapeContext& c) {
            const Shape shape = mergeShapes(c.shape(1), c.shape(2));
            if (c.shape(0).rank() == 1)
                mergeDims(c.shape(0)[0], withRankAtLeast(shape, 1).dim(0));
            c.set(0, c.shape(0).rank() > 1 ? mergeShapes(shape, c.shape(0)) : shape);
        })
        .kernel([](KernelContext& c) {
            Tensor& out = c.allocate(0);
            Dims sizes = c.input(0).shape().dims();
            sizes.resize(out.rank(), 1);
            selectInto(out, c.input(0).reshaped(sizes), c.input(1), c.input(2));
        })
        .gradient(selectGradient);
}

void defineLogicOps() {
    defineEquality<true>("Equal(x: T, y: T) -> (z: bool)");
    defineEquality<false>("NotEqual(x: T, y: T) -> (z: bool)");
    binaryOp("Less(x: T, y: T) -> (z: bool)", kReals, [](auto a, auto b) { return a < b; }).noGradient();
    binaryOp("LessEqual(x: T, y: T) -> (z: bool)", kReals, [](auto a, auto b) { return a <= b; }).noGradient();
    binaryOp("Greater(x: T, y: T) -> (z: bool)", kReals, [](auto a, auto b) { return a > b; }).noGradient();
    binaryOp("GreaterEqual(x: T, y: T) -> (z: bool)", kReals, [](auto a, auto b) { return a >= b; }).noGradient();

    binaryOp("LogicalAnd(x: bool, y: bool) -> (z: bool)", kBooleans, [](bool a, bool b) { return a & b; }).noGradient();
    binaryOp("LogicalOr(x: bool, y: bool) -> (z: bool)", kBooleans, [](bool a, bool b) { return a | b; }).noGradient();
    unaryOp("LogicalNot(x: bool) -> (y: bool)", kBooleans, [](bool x) { return !x; }).noGradient();

    binaryOp("BitwiseAnd", kIntegers, [](auto a, auto b) { return a & b; }).noGradient();
    binaryOp("BitwiseOr", kIntegers, [](auto a, auto b) { return a | b; }).noGradient();
    binaryOp("BitwiseXor", kIntegers, [](auto a, auto b) { return a ^ b; }).noGradient();
    unaryOp("Invert", kIntegers, [](auto x) { return ~x; }).noGradient();
    constexpr Domain<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t> everyWidth{
        kIntegerTypes};
    binaryOp("LeftShift", everyWidth, [](auto a, auto b) { return wrapping(a) << shiftWithinWidth(b); }).noGradient();
    binaryOp("RightShift", everyWidth, [](auto a, auto b) { return a >> shiftWithinWidth(b); }).noGradient();

    defineOp("SelectV2(condition: bool, t: T, e: T) -> (output: T)")
        .shape(broadcastShapeOfInputs)
        .kernel([](KernelContext& c) { selectInto(c.allocate(0), c.input(0), c.input(1), c.input(2)); })
        .gradient(selectGradient);
    defineRowSelect();
}

const OpGroup kLogicOps(defineLogicOps);

} // namespace
} // namespace tfscope::runtime::ops
