// Biases, softmax and its cross entropies.

#include "runtime/cpu/loops.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/indices.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>
#include <cmath>

namespace tfscope::runtime::ops {
namespace {

int channelAxis(const OpContext& c, int rank) {
    return c.attr("data_format").string() == "NCHW" ? 1 : rank - 1;
}

void biasAddShape(ShapeContext& c) {
    Shape shape = withRankAtLeast(c.shape(0), 2);
    const int64_t length = withRank(c.shape(1), 1, "the bias")[0];
    if (shape.hasRank()) {
        int64_t& channels = shape[channelAxis(c, shape.rank())];
        channels = mergeDims(channels, length);
    }
    c.set(0, std::move(shape));
}

void biasAddKernel(KernelContext& c) {
    const int rank = c.inferredShape(0).rank();
    Dims sizes(rank - channelAxis(c, rank), 1);
    sizes[0] = c.input(1).size();
    Tensor result = c.take(0);
    combineInto(result, "AddV2", c.input(1).reshaped(sizes));
    c.set(0, std::move(result));
}

void biasGradientKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    SmallVector<bool, 8> axes(c.input(0).rank(), true);
    axes[channelAxis(c, c.input(0).rank())] = false;
    c.set(0, reduced(c.input(0), Reduction::Sum, axes).reshaped(shape));
}

/// The logits of one row, less their largest so that no exponential overflows.
template <class T>
struct SoftmaxRow {
    SoftmaxRow(const T* logits, T* probabilities, int64_t length) : loops(cpu::loopsOf<T>()) {
        peak = loops.max(logits, length);
        total = loops.expShifted(logits, peak, probabilities, length);
        const T scale = 1 / total;
        loops.binary[static_cast<int>(cpu::Binary::Mul)](probabilities, probabilities, &scale, length,
                                                         Repeated::Second);
    }
    T logProbability(T logit) const { return logit - peak - std::log(total); }

    const cpu::FloatLoops<T>& loops;
    T peak;
    T total;
};

template <class Body>
void forEachRow(const Tensor& logits, const Body& body) {
    const int64_t length = logits.dim(-1);
    visitFloat(logits.dtype(), [&]<class T>(T) {
        cpu::parallelFor(length == 0 ? 0 : logits.size() / length, 8 * length + 128, [&](int64_t begin, int64_t end) {
            for (int64_t row = begin; row < end; ++row)
                body(logits.data<T>() + row * length, row, length);
        });
    });
}

template <bool logarithm>
void softmaxKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const bool narrow = wideTypeOf(c.outputType(0)) != c.outputType(0);
    Tensor result = narrow || logarithm ? Tensor(wideTypeOf(c.outputType(0)), shape) : c.reuse(0, shape, {0});
    forEachRow(widened(c.input(0)), [&]<class T>(const T* logits, int64_t row, int64_t length) {
        T* out = result.data<T>() + row * length;
        const SoftmaxRow<T> softmax(logits, out, length);
        if constexpr (logarithm) {
            const T offset = std::log(softmax.total);
            std::transform(logits, logits + length, out, [&](T logit) { return logit - softmax.peak - offset; });
        }
    });
    setNarrowed(c, 0, result);
}

void denseEntropyShapes(ShapeContext& c) {
    const Shape shape = withRank(broadcastShapes(c.shape(0), c.shape(1)), 2, "the logits");
    c.set(0, {shape[0]});
    c.set(1, shape);
}

void denseEntropyKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(1);
    const Tensor labels = broadcasted(widened(c.input(1)), shape);
    Tensor loss = Tensor::zeros(labels.dtype(), {shape[0]});
    Tensor slope(labels.dtype(), shape);
    forEachRow(broadcasted(widened(c.input(0)), shape), [&]<class T>(const T* logits, int64_t row, int64_t length) {
        T* out = slope.data<T>() + row * length;
        const SoftmaxRow<T> softmax(logits, out, length);
        const T offset = std::log(softmax.total);
        T sum = 0;
        for (int64_t i = 0; i < length; ++i) {
            const T label = labels.data<T>()[row * length + i];
            sum += label * (offset - (logits[i] - softmax.peak));
            out[i] -= label;
        }
        loss.data<T>()[row] = sum;
    });
    setNarrowed(c, 0, loss);
    setNarrowed(c, 1, slope);
}

void sparseEntropyShapes(ShapeContext& c) {
    Shape shape = withRank(c.shape(0), 2, "the logits");
    shape[0] = mergeDims(shape[0], withRank(c.shape(1), 1, "the labels")[0]);
    c.set(0, {shape[0]});
    c.set(1, shape);
}

void sparseEntropyKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(1);
    const Dims labels = checkedIndices(c.input(1), shape[1]);
    Tensor loss(wideTypeOf(c.outputType(0)), {shape[0]});
    Tensor slope(loss.dtype(), shape);
    forEachRow(widened(c.input(0)), [&]<class T>(const T* logits, int64_t row, int64_t length) {
        T* out = slope.data<T>() + row * length;
        loss.data<T>()[row] = -SoftmaxRow<T>(logits, out, length).logProbability(logits[labels[row]]);
        out[labels[row]] -= 1;
    });
    setNarrowed(c, 0, loss);
    setNarrowed(c, 1, slope);
}

Value throughSoftmax(const Value& upstream, const Value& probabilities) {
    return (upstream - sumOver(upstream * probabilities, -1, true)) * probabilities;
}

/// The second output is the loss's slope. It has a gradient of its own only in a second derivative.
void entropyGradient(GradientContext& c) {
    const Value g = expandDims(c.upstream(0), -1);
    const bool secondOrder = static_cast<bool>(c.rawUpstream(1));
    Value byLogits = g * c.output(1);
    if (secondOrder)
        byLogits = byLogits + throughSoftmax(c.upstream(1), call("Softmax", c.input(0)));
    c.set(0, byLogits);
    if (c.needs(1) && kFloatTypes.contains(c.input(1).dtype()))
        c.set(1, -g * call("LogSoftmax", c.input(0)));
}

void defineSoftmaxOps() {
    defineOp("BiasAdd(value: T, bias: T) -> (output: T)")
        .types("T", kNumericTypes)
        .attr("data_format", "NHWC")
        .shape(biasAddShape)
        .kernel(biasAddKernel)
        .gradient([](GradientContext& c) {
            c.set(0, c.upstream());
            if (c.needs(1))
                c.set(1, apply("BiasAddGrad", {c.upstream()}, {{"data_format", c.attr("data_format")}}));
        });
    defineOp("BiasAddGrad(out_backprop: T) -> (output: T)")
        .types("T", kNumericTypes)
        .attr("data_format", "NHWC")
        .shape(
            [](ShapeContext& c) { c.set(0, {withRankAtLeast(c.shape(0), 2).dim(channelAxis(c, c.shape(0).rank()))}); })
        .kernel(biasGradientKernel)
        .gradient([](GradientContext& c) {
            c.set(0, apply("BiasAdd", {zerosLike(c.input(0)), c.upstream()}, {{"data_format", c.attr("data_format")}}));
        });

    const ShapeRule shapeOfLogits = [](ShapeContext& c) { c.set(0, withRankAtLeast(c.shape(0), 1, "the logits")); };
    defineOp("Softmax(logits: T) -> (softmax: T)")
        .types("T", kFloatTypes)
        .shape(shapeOfLogits)
        .kernel(softmaxKernel<false>)
        .gradient([](GradientContext& c) { c.set(0, throughSoftmax(c.upstream(), c.output())); });
    defineOp("LogSoftmax(logits: T) -> (logsoftmax: T)")
        .types("T", kFloatTypes)
        .shape(shapeOfLogits)
        .kernel(softmaxKernel<true>)
        .gradient([](GradientContext& c) {
            const Value g = c.upstream();
            c.set(0, g - sumOver(g, -1, true) * call("Exp", c.output()));
        });
    defineOp("SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> (loss: T, backprop: T)")
        .types("T", kFloatTypes)
        .shape(denseEntropyShapes)
        .kernel(denseEntropyKernel)
        .gradient(entropyGradient);
    defineOp("SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels) -> (loss: T, backprop: T)")
        .types("T", kFloatTypes)
        .types("Tlabels", kIndexTypes, DType::Int64)
        .shape(sparseEntropyShapes)
        .kernel(sparseEntropyKernel)
        .gradient(entropyGradient);
}

const OpGroup kSoftmaxOps(defineSoftmaxOps);

} // namespace
} // namespace tfscope::runtime::ops
