// Max and average pooling, and their gradients. Padding is never a candidate and is never counted.

#include "runtime/cpu/loops.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"
#include "runtime/ops/window.h"

#include <algorithm>
#include <limits>

namespace tfscope::runtime::ops {
namespace {

/// The pixels under one position of the window.
struct Pool {
    int64_t output; ///< The offset of the position's channels in the output.
    int64_t first;  ///< The offset of its top left pixel in the input.
    int64_t height;
    int64_t width;
    int64_t rowStep;
    int64_t channels;

    template <class Visit>
    void forEachPixel(const Visit& visit) const {
        for (int64_t y = 0; y < height; ++y) {
            for (int64_t x = 0; x < width; ++x)
                visit(first + y * rowStep + x * channels);
        }
    }
};

struct Pooling : Window {
    Pooling(const OpContext& c, const Shape& images)
        : Window(c, images, spatialEntries(c, "ksize").first, spatialEntries(c, "ksize").second) {}

    Shape pooledShape() const { return outputShape(channels); }

    /// Pools may overlap, so threads take whole images. `prepare` gets the range of the input that an image covers.
    template <class Prepare, class Visit>
    void forEachPool(const Prepare& prepare, const Visit& visit) const {
        const int64_t rowStep = columns.input * channels;
        const int64_t imageSize = rows.input * rowStep;
        cpu::parallelFor(channels == 0 ? 0 : batch, 4 * imageSize, [&](int64_t begin, int64_t end) {
            int64_t output = begin * rows.output * columns.output * channels;
            for (int64_t image = begin; image < end; ++image) {
                prepare(image * imageSize, imageSize);
                for (int64_t row = 0; row < rows.output; ++row) {
                    const int64_t top = std::max<int64_t>(rows.source(row, 0), 0);
                    const int64_t height = std::min(rows.source(row, rows.taps), rows.input) - top;
                    for (int64_t column = 0; column < columns.output; ++column, output += channels) {
                        const int64_t left = std::max<int64_t>(columns.source(column, 0), 0);
                        const int64_t width = std::min(columns.source(column, columns.taps), columns.input) - left;
                        visit(Pool{output, image * imageSize + top * rowStep + left * channels, height, width, rowStep,
                                   channels});
                    }
                }
            }
        });
    }

    template <class Visit>
    void forEachPool(const Visit& visit) const {
        forEachPool([](int64_t, int64_t) {}, visit);
    }

    /// For gradients, which accumulate into images that start as zeros.
    template <class T, class Visit>
    void forEachPoolInto(T* images, const Visit& visit) const {
        forEachPool([&](int64_t offset, int64_t size) { std::fill_n(images + offset, size, T{}); }, visit);
    }
};

template <class T>
ElementLoop poolingLoop(cpu::Binary op) {
    return cpu::loopsOf<T>().binary[static_cast<int>(op)];
}

Tensor poolable(const Tensor& tensor) {
    return kIntegerTypes.contains(tensor.dtype()) ? converted(tensor, DType::Float64) : widened(tensor);
}

template <bool average>
void poolKernel(KernelContext& c) {
    const Tensor images = poolable(c.input(0));
    const Pooling pooling(c, images.shape());
    Tensor result(images.dtype(), pooling.pooledShape());
    visitFloat(images.dtype(), [&]<class T>(T) {
        const ElementLoop merge = poolingLoop<T>(average ? cpu::Binary::Add : cpu::Binary::Maximum);
        const ElementLoop divide = poolingLoop<T>(cpu::Binary::Div);
        const T start = average ? 0 : std::numeric_limits<T>::lowest();
        pooling.forEachPool([&](const Pool& pool) {
            T* out = result.data<T>() + pool.output;
            const T* sofar = nullptr;
            pool.forEachPixel([&](int64_t at) {
                if (const T* previous = std::exchange(sofar, sofar ? out : images.data<T>() + at))
                    merge(out, previous, images.data<T>() + at, pool.channels, Repeated::Neither);
            });
            if (!sofar)
                std::fill_n(out, pool.channels, start);
            else if (sofar != out)
                std::copy_n(sofar, pool.channels, out);
            if (const auto count = static_cast<T>(pool.height * pool.width); average)
                divide(out, out, &count, pool.channels, Repeated::Second);
        });
    });
    setNarrowed(c, 0, result);
}

/// Each pool's gradient goes to the first pixel that holds its maximum.
void maxPoolGradientKernel(KernelContext& c) {
    const Tensor images = poolable(c.input(0));
    const Tensor maxima = poolable(c.input(1));
    const Pooling pooling(c, images.shape());
    mergeShapes(mergeShapes(maxima.shape(), c.input(2).shape()), pooling.pooledShape());
    Tensor pending = poolable(c.take(2));
    pending = writable(std::move(pending));
    Tensor result(images.dtype(), images.shape());
    visitFloat(images.dtype(), [&]<class T>(T) {
        const auto route = cpu::loopsOf<T>().routeToMatches;
        pooling.forEachPoolInto(result.data<T>(), [&](const Pool& pool) {
            pool.forEachPixel([&](int64_t at) {
                route(images.data<T>() + at, maxima.data<T>() + pool.output, pending.data<T>() + pool.output,
                      result.data<T>() + at, pool.channels);
            });
        });
    });
    setNarrowed(c, 0, result);
}

/// Picks from the third input where each pool's maximum lies.
void maxPoolSecondGradientKernel(KernelContext& c) {
    const Tensor images = converted(c.input(0), DType::Float64);
    const Tensor maxima = converted(c.input(1), DType::Float64);
    const Tensor upstream = converted(c.input(2), DType::Float64);
    const Pooling pooling(c, mergeShapes(images.shape(), upstream.shape()));
    Tensor result = Tensor::zeros(DType::Float64, mergeShapes(maxima.shape(), pooling.pooledShape()));
    pooling.forEachPool([&](const Pool& pool) {
        for (int64_t channel = 0; channel < pool.channels; ++channel) {
            bool found = false;
            pool.forEachPixel([&](int64_t at) {
                if (images.data<double>()[at + channel] == maxima.data<double>()[pool.output + channel] &&
                    !std::exchange(found, true))
                    result.data<double>()[pool.output + channel] = upstream.data<double>()[at + channel];
            });
        }
    });
    setNarrowed(c, 0, result);
}

void averagePoolGradientKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const Pooling pooling(c, shape);
    mergeShapes(c.input(1).shape(), pooling.pooledShape());
    Tensor shares = writable(widened(c.take(1)));
    Tensor result(shares.dtype(), shape);
    visitFloat(result.dtype(), [&]<class T>(T) {
        const ElementLoop add = poolingLoop<T>(cpu::Binary::Add);
        const ElementLoop divide = poolingLoop<T>(cpu::Binary::Div);
        pooling.forEachPoolInto(result.data<T>(), [&](const Pool& pool) {
            T* share = shares.data<T>() + pool.output;
            const auto count = static_cast<T>(pool.height * pool.width);
            divide(share, share, &count, pool.channels, Repeated::Second);
            pool.forEachPixel([&](int64_t at) {
                add(result.data<T>() + at, result.data<T>() + at, share, pool.channels, Repeated::Neither);
            });
        });
    });
    setNarrowed(c, 0, result);
}

void pooledShapeRule(ShapeContext& c) {
    c.set(0, Pooling(c, c.shape(0)).pooledShape());
}

Value applyPooling(std::string_view op, const GradientContext& c, std::initializer_list<Value> inputs) {
    return apply(op, inputs, windowAttrsFor(op, c));
}

/// MaxPoolGrad and MaxPoolGradGrad are linear in their last input, and each is the other's transpose.
void maxPoolTransposeGradient(GradientContext& c) {
    const std::string_view other = c.op().name == "MaxPoolGrad" ? "MaxPoolGradGrad" : "MaxPoolGrad";
    for (int input = 0; input < 2; ++input) {
        if (c.needs(input))
            c.set(input, zerosLike(c.input(input)));
    }
    c.set(2, applyPooling(other, c, {c.input(0), c.input(1), c.upstream()}));
}

void definePoolingOps() {
    const auto define = [](std::string_view signature) {
        return defineWindowedOp(signature).attr("ksize", AttrKind::Ints);
    };
    define("MaxPool(input: T) -> (output: T)")
        .types("T", kFloatTypes | kSignedTypes | DTypeSet{DType::UInt8, DType::UInt16}, DType::Float32)
        .attr("explicit_paddings", std::vector<int64_t>())
        .shape(pooledShapeRule)
        .kernel(poolKernel<false>)
        .gradient([](GradientContext& c) {
            c.set(0, applyPooling("MaxPoolGrad", c, {c.input(0), c.output(), c.upstream()}));
        });
    define("MaxPoolGrad(orig_input: T, orig_output: T, grad: T) -> (output: T)")
        .attr("explicit_paddings", std::vector<int64_t>())
        .shape(shapeOfFirstInput)
        .kernel(maxPoolGradientKernel)
        .gradient(maxPoolTransposeGradient);
    define("MaxPoolGradGrad(orig_input: T, orig_output: T, grad: T) -> (output: T)")
        .shape(pooledShapeRule)
        .kernel(maxPoolSecondGradientKernel)
        .gradient(maxPoolTransposeGradient);
    define("AvgPool(value: T) -> (output: T)")
        .shape(pooledShapeRule)
        .kernel(poolKernel<true>)
        .gradient([](GradientContext& c) {
            c.set(0, applyPooling("AvgPoolGrad", c, {shapeOf(c.input(0)), c.upstream()}));
        });
    define("AvgPoolGrad(orig_input_shape: int32, grad: T) -> (output: T)")
        .shape([](ShapeContext& c) { c.set(0, withRank(shapeFromInput(c, 0), 4, "the images")); })
        .kernel(averagePoolGradientKernel)
        .gradient([](GradientContext& c) { c.set(1, applyPooling("AvgPool", c, {c.upstream()})); });
}

const OpGroup kPoolingOps(definePoolingOps);

} // namespace
} // namespace tfscope::runtime::ops
