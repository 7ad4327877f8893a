// Matrix products, convolutions and pooling.

#include "runtime/gpu/gpu.h"
#include "runtime/gpu/kernels.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/window.h"

namespace tfscope::runtime::gpu {
namespace {

/// Of two matrices, or of batches whose leading axes broadcast, into a tensor of `shape`.
Tensor productOf(const Tensor& a, bool flipA, const Tensor& b, bool flipB, const Shape& shape) {
    const Shape batch = shape.slice(0, -2);
    const int64_t rows = shape.dim(-2), columns = shape.dim(-1), depth = a.dim(flipA ? -2 : -1);
    // A strided batch has one stride, so a factor is either shared by all or spelled out for each.
    const auto whole = [&](const Tensor& factor) {
        const int64_t count = ops::extent(factor, 0, factor.rank() - 2);
        if (count == 1 || count == batch.elementCount())
            return onDevice(factor);
        return readStrided(factor, 0, ops::broadcastSteps(factor.shape(), shape.rank()),
                           batch + factor.shape().slice(factor.rank() - 2));
    };
    const Tensor left = whole(a), right = whole(b);
    const auto stride = [](const Tensor& factor, int64_t size) { return factor.size() == size ? 0 : size; };
    Tensor out = allocate(a.dtype(), shape);
    device().multiply(cuda::blasCallFor(
        a.dtype() == DType::Float64, rows, columns, depth, {left.address(), flipA, stride(left, rows * depth)},
        {right.address(), flipB, stride(right, depth * columns)}, out.address(), batch.elementCount()));
    return out;
}

bool runProduct(KernelContext& c, const char* flipA, const char* flipB) {
    if (!kDeviceFloats.contains(c.outputType(0)))
        return false;
    c.set(0, productOf(c.input(0), c.attr(flipA).flag(), c.input(1), c.attr(flipB).flag(), c.inferredShape(0)));
    return true;
}

cuda::Windows windowsOf(const ops::Window& window) {
    const auto axis = [](const ops::WindowAxis& a) {
        return cuda::WindowAxis{a.input, a.output, a.taps, a.stride, a.dilation, a.before};
    };
    return {window.batch, axis(window.rows), axis(window.columns), window.channels};
}

Tensor patchesOf(const Tensor& hostOrDeviceImages, const cuda::Windows& windows) {
    const Tensor images = onDevice(hostOrDeviceImages);
    Tensor patches = allocate(images.dtype(), {windows.count(), windows.taps() * windows.channels});
    visitAmong<float, double>(images.dtype(), [&]<class T>(T) {
        device().launch(cuda::Patches<T>{windows, at<T>(images), at<T>(patches)});
    });
    return patches;
}

/// What a convolution op computes; it is given the other two.
enum class ConvolutionPart { Output, Images, Filter };

bool runConvolution(KernelContext& c, ConvolutionPart wanted) {
    if (!kDeviceFloats.contains(c.outputType(0)))
        return false;
    const Shape result = c.inferredShape(0);
    const Shape& images = wanted == ConvolutionPart::Images ? result : c.input(0).shape();
    const Shape& filter = wanted == ConvolutionPart::Filter ? result : c.input(1).shape();
    if (images.rank() != 4 || filter.rank() != 4 || images[3] != filter[2] || result.elementCount() == 0)
        return false; // Grouped, empty or wrong.
    const ops::Window window(c, images, filter[0], filter[1]);
    const cuda::Windows windows = windowsOf(window);
    const Shape weights{windows.taps() * windows.channels, filter[3]}, outputs{windows.count(), filter[3]};
    if (wanted == ConvolutionPart::Output) {
        c.set(0,
              productOf(patchesOf(c.input(0), windows), false, onDevice(c.input(1)).reshaped(weights), false, outputs)
                  .reshaped(result));
        return true;
    }
    ops::mergeShapes(c.input(2).shape(), window.outputShape(filter[3]));
    const Tensor upstream = onDevice(c.input(2)).reshaped(outputs);
    if (wanted == ConvolutionPart::Filter) {
        c.set(0, productOf(patchesOf(c.input(0), windows), true, upstream, false, weights).reshaped(result));
        return true;
    }
    const Tensor patches =
        productOf(upstream, false, onDevice(c.input(1)).reshaped(weights), true, {outputs[0], weights[0]});
    const Tensor out = allocate(patches.dtype(), result);
    visitAmong<float, double>(out.dtype(), [&]<class T>(T) {
        device().launch(cuda::SumPatches<T>{windows, at<T>(patches), at<T>(out)});
    });
    c.set(0, out);
    return true;
}

/// A gradient op has the upstream gradient as its last input, and gives the images' shape.
bool runPool(KernelContext& c, bool average, bool gradient) {
    if (!kDeviceFloats.contains(c.outputType(0)))
        return false;
    const Shape result = c.inferredShape(0);
    const auto [height, width] = ops::spatialEntries(c, "ksize");
    const ops::Window window(c, gradient ? result : c.input(0).shape(), height, width);
    const Tensor images = average && gradient ? Tensor() : onDevice(c.input(0));
    const Tensor upstream = gradient ? onDevice(c.input(c.inputCount() - 1)) : Tensor();
    if (gradient)
        ops::mergeShapes(upstream.shape(), window.outputShape(window.channels));
    const Tensor out = allocate(c.outputType(0), result);
    visitAmong<float, double>(out.dtype(), [&]<class T>(T) {
        device().launch(cuda::Pool<T>{windowsOf(window), average, images ? at<T>(images) : nullptr,
                                      upstream ? at<T>(upstream) : nullptr, at<T>(out)});
    });
    c.set(0, out);
    return true;
}

} // namespace

void addProductKernels(KernelTable& table) {
    table["MatMul"] = [](KernelContext& c) { return runProduct(c, "transpose_a", "transpose_b"); };
    table["BatchMatMulV2"] = [](KernelContext& c) { return runProduct(c, "adj_x", "adj_y"); };
    table["Conv2D"] = [](KernelContext& c) { return runConvolution(c, ConvolutionPart::Output); };
    table["Conv2DBackpropInput"] = [](KernelContext& c) { return runConvolution(c, ConvolutionPart::Images); };
    table["Conv2DBackpropFilter"] = [](KernelContext& c) { return runConvolution(c, ConvolutionPart::Filter); };
    table["MaxPool"] = [](KernelContext& c) { return runPool(c, false, false); };
    table["AvgPool"] = [](KernelContext& c) { return runPool(c, true, false); };
    table["MaxPoolGrad"] = [](KernelContext& c) { return runPool(c, false, true); };
    table["AvgPoolGrad"] = [](KernelContext& c) { return runPool(c, true, true); };
}

} // namespace tfscope::runtime::gpu
