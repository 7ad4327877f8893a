#include "runtime/gpu/kernels.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"

namespace tfscope::runtime::gpu {
namespace {

using cuda::Fold;

/// Folds the middle axis of [outer, length, inner], in as many passes as its length takes.
Tensor foldedMiddle(Fold fold, Tensor in, int64_t outer, int64_t length, int64_t inner) {
    for (in = onDevice(in); length > 1; length = cuda::partsFor(length)) {
        Tensor out = allocate(in.dtype(), {outer, cuda::partsFor(length), inner});
        const DType dtype = in.dtype() == DType::Bool ? DType::UInt8 : in.dtype();
        visitAmong<float, double, int32_t, int64_t, uint8_t>(dtype, [&]<class T>(T) {
            device().launch(cuda::Reduce<T>{fold, outer, length, inner, cuda::partsFor(length), at<T>(in), at<T>(out)});
        });
        in = std::move(out);
    }
    return in;
}

/// Each run of neighbouring axes is folded at once, from the last to the first.
Tensor foldedAxes(Fold fold, const Tensor& in, const std::vector<bool>& isFolded, const Shape& result) {
    Tensor folded = in;
    int64_t inner = 1;
    for (int last = in.rank(); last > 0;) {
        int first = last;
        while (first > 0 && isFolded[first - 1])
            --first;
        if (first == last)
            inner *= in.dim(--first);
        else
            folded = foldedMiddle(fold, folded, ops::extent(in, 0, first), ops::extent(in, first, last), inner);
        last = first;
    }
    return folded.reshaped(result);
}

bool runReduction(KernelContext& c, Fold fold, bool mean = false) {
    const Tensor& in = c.input(0);
    if (!(mean ? kDeviceFloats : kDeviceNumbers | DTypeSet{DType::Bool}).contains(in.dtype()))
        return false;
    const Shape shape = c.inferredShape(0);
    std::vector<bool> isFolded(in.rank());
    for (const int64_t axis : c.input(1).integers())
        isFolded[ops::normalAxis(axis, in.rank())] = true;
    const Tensor out = foldedAxes(fold, in, isFolded, shape);
    const int64_t count = in.size() / out.size();
    c.set(0,
          mean ? computed(cuda::Formula::Div, out, Tensor::filled(in.dtype(), {}, static_cast<double>(count))) : out);
    return true;
}

bool runBiasGradient(KernelContext& c) {
    const Tensor& in = c.input(0);
    if (!kDeviceNumbers.contains(in.dtype()) || c.attr("data_format").string() != "NHWC")
        return false;
    const Shape shape = c.inferredShape(0);
    c.set(0, foldedMiddle(Fold::Sum, in, 1, in.size() / shape[0], shape[0]).reshaped(shape));
    return true;
}

bool runArgExtreme(KernelContext& c, bool largest) {
    if (!kDeviceNumbers.contains(c.input(0).dtype()) || !kIndexTypes.contains(c.outputType(0)))
        return false;
    const Tensor out = allocate(DType::Int64, c.inferredShape(0));
    const Tensor in = onDevice(c.input(0));
    const int axis = ops::normalAxis(c.input(1).integerAt(), in.rank());
    visitAmong<float, double, int32_t, int64_t>(in.dtype(), [&]<class T>(T) {
        device().launch(cuda::ArgExtreme<T>{largest, ops::extent(in, 0, axis), in.dim(axis), ops::extent(in, axis + 1),
                                            at<T>(in), at<int64_t>(out)});
    });
    c.set(0, castTo(c.outputType(0), out));
    return true;
}

/// A second input holds the labels: like the logits, or else one class for each row.
bool runSoftmax(KernelContext& c, bool logarithm = false) {
    const bool hasLabels = c.inputCount() == 2;
    const bool dense = hasLabels && c.input(1).dtype() == c.input(0).dtype();
    if (!kDeviceFloats.contains(c.input(0).dtype()) || c.input(0).rank() == 0 ||
        (dense && c.input(1).shape() != c.input(0).shape()))
        return false;
    const Shape first = c.inferredShape(0);
    if (hasLabels && !dense)
        checkHostIndices(c.input(1), c.input(0).dim(-1));
    const Tensor in = onDevice(c.input(0));
    const Tensor labels = hasLabels ? onDevice(c.input(1)) : Tensor();
    const Tensor out = allocate(in.dtype(), in.shape());
    const Tensor loss = hasLabels ? allocate(in.dtype(), first) : Tensor();
    visitAmong<float, double>(in.dtype(), [&]<class T>(T) {
        device().launch(cuda::Softmax<T>{{},
                                         in.size() / in.dim(-1),
                                         in.dim(-1),
                                         at<T>(in),
                                         at<T>(out),
                                         logarithm,
                                         dense ? at<T>(labels) : nullptr,
                                         hasLabels && !dense ? indicesIn(labels) : cuda::Indices(),
                                         hasLabels ? at<T>(loss) : nullptr});
    });
    c.set(hasLabels ? 1 : 0, out);
    if (hasLabels)
        c.set(0, loss);
    return true;
}

} // namespace

void addReductionKernels(KernelTable& table) {
    for (const auto& entry : {std::pair{"Sum", Fold::Sum},
                              {"Prod", Fold::Product},
                              {"Max", Fold::Max},
                              {"Min", Fold::Min},
                              {"Any", Fold::Max},
                              {"All", Fold::Min}})
        table[entry.first] = [entry](KernelContext& c) { return runReduction(c, entry.second); };
    table["Mean"] = [](KernelContext& c) { return runReduction(c, Fold::Sum, true); };
    table["BiasAddGrad"] = runBiasGradient;
    table["ArgMax"] = [](KernelContext& c) { return runArgExtreme(c, true); };
    table["ArgMin"] = [](KernelContext& c) { return runArgExtreme(c, false); };
    table["LogSoftmax"] = [](KernelContext& c) { return runSoftmax(c, true); };
    for (const char* op : {"Softmax", "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"})
        table[op] = [](KernelContext& c) { return runSoftmax(c); };
}

} // namespace tfscope::runtime::gpu
