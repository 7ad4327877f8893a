#include "runtime/core/dispatch.h"

#include "runtime/core/accelerator.h"
#include "runtime/core/environment.h"

#include <algorithm>

namespace tfscope::runtime {

Kernel selectKernel(const OpDef& op, Device device) {
    if (!op.cpuKernel)
        fail(ErrorCode::NotFound, "the embedded engine cannot run {}", op.name);
    return device == Device::Gpu ? accelerator->run : op.cpuKernel;
}

Tensors dispatchOp(const OpDef& op, std::span<Tensor* const> inputs, const Attrs& attrs) {
    DTypes inputTypes;
    int64_t elements = 0;
    for (const Tensor* input : inputs) {
        inputTypes.push_back(input->dtype());
        elements += input->size();
    }
    const DTypes outputTypes = resolveTypes(op, inputTypes, attrs, ErrorCode::InvalidArgument);
    Tensors outputs(outputTypes.size());
    try {
        const Device device = accelerator ? deviceNamedBy(threadState().device) : Device::Cpu;
        const cpu::ElementLoop loop =
            inputs.empty() || device == Device::Gpu ? nullptr : elementLoopOf(op, inputTypes[0]);
        if (const Tensor* like = loop ? directOperand(*inputs.front(), *inputs.back()) : nullptr) {
            outputs[0] = Tensor(outputTypes[0], like->shape());
            runFlatLoop(loop, *inputs.front(), *inputs.back(), outputs[0]);
            return outputs;
        }
        const LongRun longRun(elements >= kLongRunElements || op.effect == Effect::OfBodies);
        KernelContext context(op, attrs, inputs, outputs, outputTypes.data(), 0);
        selectKernel(op, device)(context);
    } catch (Error& error) {
        if (error.node.empty() && op.effect != Effect::OfBodies)
            error.message = fmt::format("{}: {}", op.name, error.message);
        throw;
    }
    return outputs;
}

Tensors runOp(const OpDef& op, std::span<const Tensor> inputs, const Attrs& attrs) {
    SmallVector<Tensor*, 6> pointers;
    for (const Tensor& input : inputs)
        pointers.push_back(const_cast<Tensor*>(&input));
    return dispatchOp(op, pointers, attrs);
}

bool isFoldable(const OpDef& op) {
    const auto holdsCode = [](const AttrDef& attr) {
        return attr.kind == AttrKind::Function || attr.kind == AttrKind::Functions || attr.kind == AttrKind::Payload;
    };
    const auto isHandle = [](const ArgDef& arg) { return kHandleTypes.contains(arg.dtype); };
    return op.effect == Effect::None && !op.inputs.empty() && std::ranges::none_of(op.attrs, holdsCode) &&
           std::ranges::none_of(op.outputs, isHandle);
}

Tensor answerFromShape(const OpDef& op, const ValueType& input, DType result) {
    const Shape& shape = input.shape;
    if (op.name == "Rank" && shape.hasRank())
        return Tensor::scalar<int32_t>(shape.rank());
    if (op.name == "Shape" && shape.isFullyKnown())
        return Tensor::ofIntegers(shape.dims(), result);
    if (op.name == "Size" && shape.isFullyKnown())
        return Tensor::filled(result, {}, static_cast<double>(shape.elementCount()));
    return {};
}

} // namespace tfscope::runtime
