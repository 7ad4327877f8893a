// Ops that make, rearrange or pick elements.

#include "runtime/gpu/gpu.h"
#include "runtime/gpu/kernels.h"
#include "runtime/ops/distributions.h"
#include "runtime/ops/indices.h"
#include "runtime/ops/random_streams.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/variable_access.h"

namespace tfscope::runtime::gpu {
namespace {

/// `to` is a device tensor that the caller has just made.
void moveInto(const Tensor& to, int64_t toOffset, const Dims& toSteps, const Tensor& from, int64_t fromOffset,
              const Dims& fromSteps, const Shape& sizes) {
    if (sizes.elementCount() == 0)
        return;
    Walk walk(sizes, {fromSteps, toSteps});
    visitWord(to.dtype(), [&]<class T>(T) {
        device().launch(
            cuda::Move<T>{walk.extents(), walk.operand<T>(0, from, fromOffset), at<T>(to) + toOffset, walk.steps(1)});
    });
}

/// Lets the op's own kernel work out what goes where, with its data input on the device.
bool runByLayout(KernelContext& c, int dataInput) {
    if (!isMovable(c.input(dataInput).dtype()))
        return false;
    // The caller's tensor is put back, since a plan keeps its constants in these slots.
    struct Lent {
        Tensor& slot;
        Tensor original;
        ~Lent() {
            movesOnDevice = false;
            slot = std::move(original);
        }
    } lent{const_cast<Tensor&>(c.input(dataInput)), c.input(dataInput)};
    if (lent.original.size() > 1)
        lent.slot = onDevice(lent.original);
    movesOnDevice = true;
    c.op().cpuKernel(c);
    return true;
}

bool runFill(KernelContext& c, const Shape& shape, const Tensor& value) {
    if (!isMovable(value.dtype()))
        return false;
    c.set(0, readStrided(value, 0, Dims(shape.rank(), 0), shape));
    return true;
}

bool runLike(KernelContext& c, double value) {
    return isMovable(c.outputType(0)) && runFill(c, c.input(0).shape(), Tensor::filled(c.outputType(0), {}, value));
}

/// Joins the first `count` inputs along an axis of the result.
bool runJoin(KernelContext& c, int count, int64_t axis) {
    if (!isMovable(c.outputType(0)))
        return false;
    const Tensor out = allocate(c.outputType(0), c.inferredShape(0));
    const int64_t rows = ops::extent(out, 0, ops::normalAxis(axis, out.rank()));
    for (int64_t input = 0, offset = 0; input < count && out.size() > 0; ++input) {
        const Tensor& part = c.input(static_cast<int>(input));
        const int64_t length = part.size() / rows;
        moveInto(out, offset, {out.size() / rows, 1}, part, 0, {length, 1}, {rows, length});
        offset += length;
    }
    c.set(0, out);
    return true;
}

bool runGather(KernelContext& c, const Tensor& table, int64_t axis) {
    if (!isMovable(table.dtype()) || !kIndexTypes.contains(c.input(1).dtype()) || c.attr("batch_dims").integer() != 0 ||
        table.size() == 0 || table.rank() == 0)
        return false;
    const int along = ops::normalAxis(axis, table.rank());
    checkHostIndices(c.input(1), table.dim(along));
    const Tensor in = onDevice(table), indices = onDevice(c.input(1));
    const Tensor out = allocate(in.dtype(), in.shape().slice(0, along) + indices.shape() + in.shape().slice(along + 1));
    visitWord(in.dtype(), [&]<class T>(T) {
        device().launch(cuda::Gather<T>{ops::extent(in, 0, along), in.dim(along), ops::extent(in, along + 1),
                                        indices.size(), at<T>(in), indicesIn(indices), at<T>(out)});
    });
    c.set(0, out);
    return true;
}

bool runOneHot(KernelContext& c) {
    const int64_t axis = c.attr("axis").integer();
    if (!isMovable(c.outputType(0)) || !kIndexTypes.contains(c.input(0).dtype()) ||
        (axis != -1 && axis != c.input(0).rank()))
        return false;
    const Tensor out = allocate(c.outputType(0), c.inferredShape(0));
    const Tensor indices = onDevice(c.input(0));
    visitWord(out.dtype(), [&]<class T>(T) {
        cuda::OneHot<T> kernel{indices.size(), out.dim(-1), indicesIn(indices), 0, 0, at<T>(out)};
        std::memcpy(&kernel.on, c.input(2).data(), sizeof(T));
        std::memcpy(&kernel.off, c.input(3).data(), sizeof(T));
        device().launch(kernel);
    });
    c.set(0, out);
    return true;
}

/// Adds `scale` times the rows to those of `target`, a device tensor that the caller has just made.
void addRows(const Tensor& target, const Tensor& hostOrDeviceIndices, const Tensor& hostOrDeviceRows, double scale) {
    const Tensor indices = onDevice(hostOrDeviceIndices), rows = onDevice(hostOrDeviceRows);
    visitAmong<float, double>(target.dtype(), [&]<class T>(T) {
        device().launch(cuda::ScatterAdd<T>{indices.size(), target.dim(0), ops::extent(target, 1), at<T>(rows),
                                            indicesIn(indices), static_cast<T>(scale), at<T>(target)});
    });
}

bool runSegmentSum(KernelContext& c) {
    const Tensor& ids = c.input(1);
    if (!kDeviceFloats.contains(c.outputType(0)) || !kIndexTypes.contains(ids.dtype()))
        return false;
    const Shape shape = c.inferredShape(0);
    // Negative ids are dropped, and the CPU's kernel reports those that are too large.
    if (ids.device() == Device::Cpu && std::ranges::any_of(ids.integers(), [&](int64_t id) { return id >= shape[0]; }))
        return false;
    const Tensor out = zeros(c.outputType(0), shape);
    addRows(out, ids, c.input(0), 1);
    c.set(0, out);
    return true;
}

bool runScatterUpdate(KernelContext& c, double scale) {
    const Tensor &indices = c.input(1), &rows = c.input(2);
    bool fits = kDeviceFloats.contains(rows.dtype()) && kIndexTypes.contains(indices.dtype());
    if (fits) {
        ops::updateVariable(c, rows.dtype(), [&](Tensor& value) {
            fits = value.rank() > 0 && rows.shape() == indices.shape() + value.shape().slice(1);
            if (!fits)
                return;
            checkHostIndices(indices, value.dim(0));
            Tensor updated = duplicate(value);
            addRows(updated, indices, rows, scale);
            value = std::move(updated);
        });
    }
    return fits;
}

bool runRandom(KernelContext& c, bool normal) {
    if (!kDeviceFloats.contains(c.outputType(0)))
        return false;
    const Tensor out = allocate(c.outputType(0), c.inferredShape(0));
    const ops::Philox stream = ops::streamFor(c, out.size() * ops::kBlocksPerSample);
    visitAmong<float, double>(out.dtype(), [&]<class T>(T) {
        device().launch(
            cuda::Random<T>{{static_cast<uint32_t>(stream.key()), static_cast<uint32_t>(stream.key() >> 32)},
                            stream.counterLow(),
                            stream.counterHigh(),
                            normal,
                            out.size(),
                            at<T>(out)});
    });
    c.set(0, out);
    return true;
}

} // namespace

Walk::Walk(const Shape& sizes, std::initializer_list<Dims> steps) {
    int& rank = m_extents.rank;
    for (int axis = 0; axis < sizes.rank(); ++axis) {
        if (sizes[axis] == 1)
            continue;
        bool merges = rank > 0;
        for (size_t array = 0; merges && array < steps.size(); ++array)
            merges = m_steps[array].steps[rank - 1] == steps.begin()[array][axis] * sizes[axis];
        if (!merges && rank == cuda::maxRank)
            fail(ErrorCode::Unimplemented, "the GPU's kernels take up to {} axes. Use tf.device('CPU') here",
                 cuda::maxRank);
        if (!merges)
            m_extents.sizes[rank++] = 1;
        m_extents.sizes[rank - 1] *= sizes[axis];
        for (size_t array = 0; array < steps.size(); ++array)
            m_steps[array].steps[rank - 1] = steps.begin()[array][axis];
    }
}

cuda::Indices indicesIn(const Tensor& tensor) {
    return {tensor.address(), tensor.dtype() == DType::Int64};
}

void checkHostIndices(const Tensor& indices, int64_t size) {
    if (indices.device() == Device::Cpu)
        ops::checkedIndices(indices, size);
}

Tensor readStrided(const Tensor& from, int64_t offset, const Dims& steps, const Shape& sizes) {
    Tensor out = allocate(from.dtype(), sizes);
    moveInto(out, 0, ops::stepsOf(sizes), from, offset, steps, sizes);
    return out;
}

void copyStrided(Tensor& to, int64_t toOffset, const Dims& toSteps, const Tensor& from, int64_t fromOffset,
                 const Dims& fromSteps, const Shape& sizes) {
    to = duplicate(to);
    moveInto(to, toOffset, toSteps, from, fromOffset, fromSteps, sizes);
}

void addMovementKernels(KernelTable& table) {
    for (const char* op :
         {"Transpose", "Slice", "StridedSlice", "Tile", "BroadcastTo", "Unpack", "SplitV", "ReverseV2", "Pad"})
        table[op] = [](KernelContext& c) { return runByLayout(c, 0); };
    table["Split"] = [](KernelContext& c) { return runByLayout(c, 1); };
    table["StridedSliceGrad"] = [](KernelContext& c) { return runByLayout(c, 4); };
    table["Fill"] = [](KernelContext& c) { return runFill(c, c.inferredShape(0), c.input(1)); };
    table["ZerosLike"] = [](KernelContext& c) { return runLike(c, 0); };
    table["OnesLike"] = [](KernelContext& c) { return runLike(c, 1); };
    table["Pack"] = [](KernelContext& c) { return runJoin(c, c.inputCount(), c.attr("axis").integer()); };
    table["ConcatV2"] = [](KernelContext& c) {
        return runJoin(c, c.inputCount() - 1, c.input(c.inputCount() - 1).integerAt());
    };
    table["GatherV2"] = [](KernelContext& c) { return runGather(c, c.input(0), c.input(2).integerAt()); };
    table["ResourceGather"] = [](KernelContext& c) { return runGather(c, ops::readVariable(c, c.outputType(0)), 0); };
    table["OneHot"] = runOneHot;
    table["UnsortedSegmentSum"] = runSegmentSum;
    table["ResourceScatterAdd"] = [](KernelContext& c) { return runScatterUpdate(c, 1); };
    table["ResourceScatterSub"] = [](KernelContext& c) { return runScatterUpdate(c, -1); };
    for (const char* op : {"RandomUniform", "StatelessRandomUniformV2"})
        table[op] = [](KernelContext& c) { return runRandom(c, false); };
    for (const char* op : {"RandomStandardNormal", "StatelessRandomNormalV2"})
        table[op] = [](KernelContext& c) { return runRandom(c, true); };
}

} // namespace tfscope::runtime::gpu
