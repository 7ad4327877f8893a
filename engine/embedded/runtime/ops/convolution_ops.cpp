// Convolution and its two gradients, as matrix products on patches. Patches are unfolded a cache-sized block at a time.
// A depthwise convolution is one with a group for each channel: its filter has the same layout.

#include "runtime/cpu/gemm.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/value_math.h"
#include "runtime/ops/window.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime::ops {
namespace {

/// The names of a convolution and of its gradients by input and by filter.
struct ConvolutionFamily {
    std::string_view forward;
    std::string_view byInput;
    std::string_view byFilter;
    bool depthwise;
};
constexpr ConvolutionFamily kFullConvolution{"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", false};
constexpr ConvolutionFamily kDepthwiseConvolution{"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
                                                  "DepthwiseConv2dNativeBackpropFilter", true};

const ConvolutionFamily& familyOf(const OpContext& c) {
    return *static_cast<const ConvolutionFamily*>(c.op().data);
}

/// Most runs of a patch are a few dozen bytes, for which a call to memcpy costs more than the copy.
template <class T>
[[gnu::always_inline]] inline void copyShortRun(T* to, const T* from, int64_t length) {
    constexpr int64_t chunk = 16 / sizeof(T);
    if (length > 4 * chunk) {
        std::memcpy(to, from, length * sizeof(T));
    } else if (length >= chunk) {
#pragma GCC unroll 4
        for (int64_t part = 0; part < 4; ++part) {
            const int64_t at = std::min(part * chunk, length - chunk);
            std::memcpy(to + at, from + at, chunk * sizeof(T));
        }
    } else {
#pragma GCC unroll 4
        for (int64_t part = 0; part < chunk - 1; ++part) {
            const int64_t at = std::min(part, length - 1);
            to[at] = from[at];
        }
    }
}

struct Convolution : Window {
    Convolution(const OpContext& c, const Shape& images, const Shape& filter)
        : Window(c, images, withRank(filter, 4, "the filter")[0], filter.dim(1)), depth(filter.dim(2)),
          filters(filter.dim(3)) {
        if (familyOf(c).depthwise) {
            filters = multiplyDims(mergeDims(channels, depth), filters);
            depth = 1;
        }
        if (depth == kUnknownDim || channels == kUnknownDim)
            return;
        if (depth == 0 || channels == 0 || channels % depth != 0)
            fail("images of {} channels do not fit a filter of {}", channels, depth);
        groups = channels / depth;
        if (filters != kUnknownDim && filters % groups != 0)
            fail("{} filters cannot be shared between {} groups of channels", filters, groups);
    }

    int64_t pixels() const { return batch * rows.output * columns.output; }
    int64_t patchSize() const { return rows.taps * columns.taps * depth; }
    int64_t groupFilters() const { return filters / groups; }
    /// How many patches to unfold at once: enough to repay packing the filter, and otherwise what fits the L1 cache.
    int64_t blockPixels() const { return std::max<int64_t>(6144 / patchSize() / 6 * 6, filters > 32 ? 192 : 96); }
    int64_t pixelCost() const { return cpu::productCost(1, filters, patchSize()) + groups * patchSize(); }

    /// Calls run(offset in the block of patches, offset in the images or -1 for padding, length) over the patches of
    /// pixels [first, last) and one group.
    template <class Run>
    [[gnu::always_inline]] void forEachRun(int64_t first, int64_t last, int64_t group, const Run& run) const {
        const int64_t lineLength = columns.taps * depth;
        const int64_t patchLength = patchSize();
        const bool linesAreRuns = groups == 1 && columns.dilation == 1;
        for (int64_t pixel = first; pixel < last;) {
            const int64_t line = pixel / columns.output;
            const int64_t begin = pixel % columns.output;
            const int64_t end = std::min(columns.output, begin + last - pixel);
            for (int64_t tapY = 0; tapY < rows.taps; ++tapY) {
                const int64_t y = rows.source(line % rows.output, tapY);
                const int64_t imageRow =
                    (line / rows.output * rows.input + y) * columns.input * channels + group * depth;
                int64_t at = (pixel - first) * patchSize() + tapY * lineLength;
                const bool inside = rows.contains(y);
                int64_t left = columns.source(begin, 0);
                for (int64_t column = begin; column < end; ++column, at += patchLength, left += columns.stride) {
                    if (!inside) {
                        run(at, -1, lineLength);
                    } else if (linesAreRuns && left >= 0 && left + columns.taps <= columns.input) [[likely]] {
                        run(at, imageRow + left * channels, lineLength);
                    } else {
                        for (int64_t tapX = 0; tapX < columns.taps; ++tapX) {
                            const int64_t x = columns.source(column, tapX);
                            run(at + tapX * depth, columns.contains(x) ? imageRow + x * channels : -1, depth);
                        }
                    }
                }
            }
            pixel += end - begin;
        }
    }

    template <class T>
    void unfold(const T* images, int64_t first, int64_t last, int64_t group, T* patches) const {
        // A local copy, so that the compiler need not fear that the writes change the geometry.
        Convolution(*this).forEachRun(first, last, group, [=](int64_t to, int64_t from, int64_t length) {
            if (from < 0)
                std::memset(patches + to, 0, length * sizeof(T));
            else
                copyShortRun(patches + to, images + from, length);
        });
    }

    int64_t depth;
    int64_t filters;
    int64_t groups = 1;
};

/// Calls body(first, last, group, patches) for each block of pixels [begin, end), with room for its patches.
template <class T, class Body>
void forEachBlock(const Convolution& conv, int64_t begin, int64_t end, const Body& body) {
    Tensor patches(dtypeOf<T>, {conv.blockPixels(), conv.patchSize()});
    for (int64_t first = begin; first < end; first += conv.blockPixels()) {
        for (int64_t group = 0; group < conv.groups; ++group)
            body(first, std::min(end, first + conv.blockPixels()), group, patches.data<T>());
    }
}

template <class T>
void convolve(const Convolution& conv, const T* images, const T* filter, T* out) {
    cpu::parallelFor(conv.pixels(), conv.pixelCost(), [&](int64_t begin, int64_t end) {
        forEachBlock<T>(conv, begin, end, [&](int64_t first, int64_t last, int64_t group, T* patches) {
            const int64_t column = group * conv.groupFilters();
            conv.unfold(images, first, last, group, patches);
            cpu::loopsOf<T>().gemm({last - first,
                                    conv.groupFilters(),
                                    conv.patchSize(),
                                    {patches, conv.patchSize(), 1},
                                    {filter + column, conv.filters, 1},
                                    out + first * conv.filters + column,
                                    conv.filters});
        });
    });
}

/// Patches overlap, so threads take whole images.
template <class T>
void convolveBackToImages(const Convolution& conv, const T* filter, const T* upstream, T* images) {
    const int64_t perImage = conv.rows.output * conv.columns.output;
    const int64_t imageSize = conv.rows.input * conv.columns.input * conv.channels;
    const ElementLoop add = cpu::loopsOf<T>().binary[static_cast<int>(cpu::Binary::Add)];
    cpu::parallelFor(conv.batch, perImage * conv.pixelCost(), [&](int64_t begin, int64_t end) {
        std::fill(images + begin * imageSize, images + end * imageSize, T{});
        forEachBlock<T>(conv, begin * perImage, end * perImage,
                        [&](int64_t first, int64_t last, int64_t group, T* patches) {
                            const int64_t column = group * conv.groupFilters();
                            cpu::gemm<T>({last - first,
                                          conv.patchSize(),
                                          conv.groupFilters(),
                                          {upstream + first * conv.filters + column, conv.filters, 1},
                                          {filter + column, 1, conv.filters},
                                          patches,
                                          conv.patchSize()});
                            conv.forEachRun(first, last, group, [&](int64_t from, int64_t to, int64_t length) {
                                if (to >= 0)
                                    add(images + to, images + to, patches + from, length, Repeated::Neither);
                            });
                        });
    });
}

/// Each part of the pixels gives a filter of its own, and these are summed. Their number is set by the shapes alone.
template <class T>
Tensor convolveBackToFilter(const Convolution& conv, const T* images, const T* upstream) {
    const int64_t size = conv.patchSize() * conv.filters;
    const int64_t parts = std::clamp<int64_t>(conv.pixels() / 256, 1, size > 65536 ? 4 : 16);
    Tensor partial = Tensor::zeros(dtypeOf<T>, {parts, size});
    cpu::runTasks(parts, [&](int64_t part) {
        const int64_t begin = conv.pixels() * part / parts;
        const int64_t end = conv.pixels() * (part + 1) / parts;
        forEachBlock<T>(conv, begin, end, [&](int64_t first, int64_t last, int64_t group, T* patches) {
            const int64_t column = group * conv.groupFilters();
            conv.unfold(images, first, last, group, patches);
            cpu::gemm<T>({conv.patchSize(),
                          conv.groupFilters(),
                          last - first,
                          {patches, 1, conv.patchSize()},
                          {upstream + first * conv.filters + column, conv.filters, 1},
                          partial.data<T>() + part * size + column,
                          conv.filters,
                          true});
        });
    });
    return reducedMiddle(partial, Reduction::Sum, 1, parts, size);
}

Tensor asFloats(const Tensor& tensor) {
    return tensor.dtype() == DType::Int32 ? converted(tensor, DType::Float64) : widened(tensor);
}

void convolutionKernel(KernelContext& c) {
    const Tensor images = asFloats(c.input(0));
    const Tensor filter = asFloats(c.input(1));
    const Convolution conv(c, images.shape(), filter.shape());
    Tensor result(images.dtype(), conv.outputShape(conv.filters));
    if (result.size() > 0)
        visitFloat(result.dtype(),
                   [&]<class T>(T) { convolve(conv, images.data<T>(), filter.data<T>(), result.data<T>()); });
    setNarrowed(c, 0, result);
}

void byInputKernel(KernelContext& c) {
    const Tensor filter = asFloats(c.input(1));
    const Tensor upstream = asFloats(c.input(2));
    const Shape shape = c.inferredShape(0);
    const Convolution conv(c, shape, filter.shape());
    mergeShapes(upstream.shape(), conv.outputShape(conv.filters));
    if (upstream.size() == 0)
        return c.set(0, Tensor::zeros(c.outputType(0), shape));
    Tensor result(filter.dtype(), shape);
    visitFloat(result.dtype(),
               [&]<class T>(T) { convolveBackToImages(conv, filter.data<T>(), upstream.data<T>(), result.data<T>()); });
    setNarrowed(c, 0, result);
}

void byFilterKernel(KernelContext& c) {
    const Tensor images = asFloats(c.input(0));
    const Tensor upstream = asFloats(c.input(2));
    const Shape shape = c.inferredShape(0);
    const Convolution conv(c, images.shape(), shape);
    mergeShapes(upstream.shape(), conv.outputShape(conv.filters));
    if (upstream.size() == 0)
        return c.set(0, Tensor::zeros(c.outputType(0), shape));
    visitFloat(images.dtype(), [&]<class T>(T) {
        setNarrowed(c, 0, convolveBackToFilter(conv, images.data<T>(), upstream.data<T>()).reshaped(shape));
    });
}

/// The three ops are one trilinear form of images, filter and output, so each gradient is another of them.
struct ConvolutionTerms {
    const GradientContext& c;

    Value output(const Value& images, const Value& filter) const {
        return apply(familyOf(c).forward, {images, filter}, windowAttrsFor(familyOf(c).forward, c));
    }
    Value images(const Value& like, const Value& filter, const Value& output) const {
        return apply(familyOf(c).byInput, {shapeOf(like), filter, output}, windowAttrsFor(familyOf(c).byInput, c));
    }
    Value filter(const Value& images, const Value& like, const Value& output) const {
        return apply(familyOf(c).byFilter, {images, shapeOf(like), output}, windowAttrsFor(familyOf(c).byFilter, c));
    }
};

void defineConvolutions(const ConvolutionFamily& family) {
    const auto define = [&](std::string_view name, std::string_view inputs) {
        OpBuilder op = defineWindowedOp(fmt::format("{}({}) -> (output: T)", name, inputs));
        if (!family.depthwise)
            op.types("T", kFloatTypes | DTypeSet{DType::Int32}).attr("use_cudnn_on_gpu", true);
        return op.attr("explicit_paddings", std::vector<int64_t>())
            .attr("dilations", std::vector<int64_t>(4, 1))
            .data(&family);
    };
    define(family.forward, "input: T, filter: T")
        .shape([](ShapeContext& c) {
            const Convolution conv(c, c.shape(0), c.shape(1));
            c.set(0, conv.outputShape(conv.filters));
        })
        .kernel(convolutionKernel)
        .gradient([](GradientContext& c) {
            if (c.needs(0))
                c.set(0, ConvolutionTerms{c}.images(c.input(0), c.input(1), c.upstream()));
            if (c.needs(1))
                c.set(1, ConvolutionTerms{c}.filter(c.input(0), c.input(1), c.upstream()));
        });
    define(family.byInput, "input_sizes: int32, filter: T, out_backprop: T")
        .shape([](ShapeContext& c) { c.set(0, withRank(shapeFromInput(c, 0), 4, "the images")); })
        .kernel(byInputKernel)
        .gradient([](GradientContext& c) {
            if (c.needs(1))
                c.set(1, ConvolutionTerms{c}.filter(c.upstream(), c.input(1), c.input(2)));
            if (c.needs(2))
                c.set(2, ConvolutionTerms{c}.output(c.upstream(), c.input(1)));
        });
    define(family.byFilter, "input: T, filter_sizes: int32, out_backprop: T")
        .shape([](ShapeContext& c) { c.set(0, withRank(shapeFromInput(c, 1), 4, "the filter")); })
        .kernel(byFilterKernel)
        .gradient([](GradientContext& c) {
            if (c.needs(0))
                c.set(0, ConvolutionTerms{c}.images(c.input(0), c.upstream(), c.input(2)));
            if (c.needs(2))
                c.set(2, ConvolutionTerms{c}.output(c.input(0), c.upstream()));
        });
}

const OpGroup kConvolutionOps([] {
    defineConvolutions(kFullConvolution);
    defineConvolutions(kDepthwiseConvolution);
});

} // namespace
} // namespace tfscope::runtime::ops
