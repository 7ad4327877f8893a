// Changes of dtype, and the parts of complex numbers.

#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/tensor_moves.h"

#include <cstring>
#include <limits>

namespace tfscope::runtime::ops {
namespace {

template <class T>
constexpr bool kIsHalfWidthFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

/// C++ leaves a float that does not fit undefined. This gives what TensorFlow gets from x86: the most negative value
/// of a 32 or 64-bit integer, whose low bits a narrower type then keeps.
template <class To, class From>
To truncateToInteger(From x) {
    using Signed = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, int32_t>, int32_t, int64_t>;
    constexpr auto lowest = static_cast<From>(std::numeric_limits<Signed>::min());
    if (std::is_same_v<To, uint64_t> && x >= -lowest && x < -2 * lowest)
        return static_cast<To>(x);
    return static_cast<To>(x >= lowest && x < -lowest ? static_cast<Signed>(x) : std::numeric_limits<Signed>::min());
}

template <class To, class From>
To convertElement(From x) {
    if constexpr (kIsHalfWidthFloat<From>)
        return convertElement<To>(static_cast<float>(x));
    else if constexpr (kIsHalfWidthFloat<To>)
        return To(static_cast<float>(x));
    else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>)
        return truncateToInteger<To>(x);
    else
        return static_cast<To>(x);
}

template <class To, class From>
void conversionLoop(void* out, const void* x, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
        static_cast<To*>(out)[i] = convertElement<To>(static_cast<const From*>(x)[i]);
}

DType partTypeOf(DType complex) {
    return complex == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// A complex tensor is a real one with a last axis of 2.
Tensor reinterpreted(const Tensor& tensor, DType dtype, const Shape& shape) {
    Tensor result(dtype, shape);
    if (result.size() > 0)
        std::memcpy(result.data(), tensor.data(), result.byteSize());
    return result;
}

Tensor pairsOf(const Tensor& complex) {
    return reinterpreted(complex, partTypeOf(complex.dtype()), {complex.size(), 2});
}

Tensor partOf(const Tensor& complex, int64_t part) {
    return readStrided(pairsOf(complex), {part, {2}}, {complex.size()}).reshaped(complex.shape());
}

Tensor complexFrom(const Tensor& real, const Tensor& imaginary, DType dtype) {
    const Shape shape = broadcastShapes(real.shape(), imaginary.shape());
    const Tensor parts[] = {converted(broadcasted(real, shape), partTypeOf(dtype)),
                            converted(broadcasted(imaginary, shape), partTypeOf(dtype))};
    return reinterpreted(concatenated(parts, 1, {parts[0].size(), 2}), dtype, shape);
}

void bitcastShape(ShapeContext& c) {
    const auto from = static_cast<int64_t>(sizeOf(c.dtype(0)));
    const auto to = static_cast<int64_t>(sizeOf(c.output(0).dtype));
    if (from >= to)
        return c.set(0, from == to ? c.shape(0) : c.shape(0) + Shape{from / to});
    mergeDims(withRankAtLeast(c.shape(0), 1).dim(-1), to / from);
    c.set(0, c.shape(0).slice(0, -1));
}

Value asComplex(const Value& real, const Value& imaginary) {
    const DType dtype = real.dtype() == DType::Float32 ? DType::Complex64 : DType::Complex128;
    return apply("Complex", {real, imaginary}, {{"Tout", dtype}});
}

Value complexPart(std::string_view op, const Value& z) {
    return apply(op, {z}, {{"Tout", partTypeOf(z.dtype())}});
}

template <double (*measure)(const Complex&)>
void measureComplex(KernelContext& c) {
    const Tensor z = widened(c.input(0));
    Tensor result(DType::Float64, z.shape());
    for (int64_t i = 0; i < z.size(); ++i)
        result.data<double>()[i] = measure(z.data<Complex>()[i]);
    setNarrowed(c, 0, result);
}

double magnitudeOf(const Complex& z) {
    return std::abs(z);
}

double angleOf(const Complex& z) {
    return std::arg(z);
}

OpBuilder defineComplexPart(std::string_view signature, Kernel kernel) {
    return defineOp(signature)
        .types("T", kComplexTypes, DType::Complex64)
        .types("Tout", {DType::Float32, DType::Float64}, DType::Float32)
        .shape(shapeOfFirstInput)
        .kernel(kernel);
}

void defineComplexOps() {
    defineOp("Complex(real: T, imag: T) -> (out: Tout)")
        .types("T", {DType::Float32, DType::Float64}, DType::Float32)
        .types("Tout", kComplexTypes, DType::Complex64)
        .shape(broadcastShapeOfInputs)
        .kernel([](KernelContext& c) { c.set(0, complexFrom(c.input(0), c.input(1), c.outputType(0))); })
        .gradient(binaryGradient([](const BinaryTerms& t) { return complexPart("Real", t.g); },
                                 [](const BinaryTerms& t) { return complexPart("Imag", t.g); }));
    defineComplexPart("Real(input: T) -> (output: Tout)", [](KernelContext& c) {
        setNarrowed(c, 0, partOf(c.input(0), 0));
    }).gradient(unaryGradient([](const UnaryTerms& t) { return asComplex(t.g, zerosLike(t.g)); }));
    defineComplexPart("Imag(input: T) -> (output: Tout)", [](KernelContext& c) {
        setNarrowed(c, 0, partOf(c.input(0), 1));
    }).gradient(unaryGradient([](const UnaryTerms& t) { return asComplex(zerosLike(t.g), t.g); }));
    defineComplexPart("ComplexAbs(x: T) -> (y: Tout)", measureComplex<magnitudeOf>).gradient([](GradientContext& c) {
        c.set(0, castTo(call("DivNoNan", c.upstream(), c.output()), c.input(0).dtype()) * c.input(0));
    });
    defineComplexPart("Angle(input: T) -> (output: Tout)", measureComplex<angleOf>)
        .gradient(unaryGradient([](const UnaryTerms& t) { return asComplex(zerosLike(t.g), t.g) / t.x(); }));
    unaryOp("Conj(input: T) -> (output: T)", Domain<Complex>{kComplexTypes}, [](Complex z) {
        return std::conj(z);
    }).gradient(unaryGradient([](const UnaryTerms& t) { return conjugate(t.g); }));
}

void defineCastOps() {
    defineOp("Cast(x: SrcT) -> (y: DstT)")
        .attr("Truncate", false)
        .shape(shapeOfFirstInput)
        .kernel([](KernelContext& c) { setNarrowed(c, 0, c.input(0)); })
        .gradient([](GradientContext& c) {
            if (kInexactTypes.contains(c.input(0).dtype()) && kInexactTypes.contains(c.output().dtype()))
                c.set(0, castTo(c.upstream(), c.input(0).dtype()));
        });
    defineOp("Bitcast(input: T) -> (output: type)")
        .types("T", kNumericTypes)
        .types("type", kNumericTypes)
        .shape(bitcastShape)
        .kernel([](KernelContext& c) { c.set(0, reinterpreted(c.input(0), c.outputType(0), c.inferredShape(0))); })
        .noGradient();
}

const OpGroup kCastOps(defineCastOps);
const OpGroup kComplexOps(defineComplexOps);

} // namespace

Tensor converted(const Tensor& tensor, DType dtype) {
    if (tensor.dtype() == dtype)
        return tensor;
    if (!kPlainTypes.contains(tensor.dtype()) || !kPlainTypes.contains(dtype))
        fail(ErrorCode::Unimplemented, "{} cannot be cast to {}", tensor.dtype(), dtype);
    const bool fromComplex = kComplexTypes.contains(tensor.dtype());
    if (kComplexTypes.contains(dtype)) {
        return fromComplex ? reinterpreted(converted(pairsOf(tensor), partTypeOf(dtype)), dtype, tensor.shape())
                           : complexFrom(tensor, Tensor::scalar(0.0), dtype);
    }
    if (fromComplex)
        return converted(partOf(tensor, 0), dtype);

    void (*loop)(void*, const void*, int64_t) = nullptr;
    visitRealOrBool(tensor.dtype(), [&]<class From>(From) {
        visitRealOrBool(dtype, [&]<class To>(To) { loop = conversionLoop<To, From>; });
    });
    Tensor result(dtype, tensor.shape());
    cpu::parallelFor(tensor.size(), 4, [&](int64_t begin, int64_t end) {
        loop(addressOf(result, begin), addressOf(tensor, begin), end - begin);
    });
    return result;
}

} // namespace tfscope::runtime::ops
