// Queries and updates of whole variables. Their slices and rows are with the other slicing, gather and scatter ops.

#include "runtime/core/variable.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/variable_access.h"

namespace tfscope::runtime::ops {
namespace {

Variable& variableOf(const KernelContext& c, DType dtype) {
    auto& variable = c.input(0).payload<Variable>();
    if (variable.declared->dtype != dtype)
        fail("the variable holds {}, not {}", variable.declared->dtype, dtype);
    return variable;
}

void checkAssignedShape(ShapeContext& c) {
    mergeShapes(variableShape(c), c.shape(1));
}

void accumulateInVariable(KernelContext& c, std::string_view op) {
    updateVariable(c, c.input(1).dtype(), [&](Tensor& value) {
        if (value.shape() != c.input(1).shape())
            fail("a variable of shape {} cannot be updated by a value of shape {}", value.shape(), c.input(1).shape());
        combineInto(value, op, c.input(1));
    });
}

void defineVariableUpdateOps() {
    defineOp("VariableShape(input: resource) -> (output: out_type)")
        .types("out_type", kIndexTypes, DType::Int32)
        .effect(Effect::Reads)
        .shape([](ShapeContext& c) { c.set(0, {variableShape(c).rank()}); })
        .kernel([](KernelContext& c) {
            c.set(0, Tensor::ofIntegers(c.input(0).payload<Variable>().read().shape().dims(), c.outputType(0)));
        })
        .noGradient();
    defineOp("VarIsInitializedOp(resource: resource) -> (is_initialized: bool)")
        .effect(Effect::Reads)
        .shape(scalarShape)
        .kernel([](KernelContext& c) {
            const auto& variable = c.input(0).payload<Variable>();
            const std::lock_guard lock(variable.mutex);
            c.set(0, Tensor::scalar(static_cast<bool>(variable.value)));
        })
        .noGradient();
    defineOp("AssignAddVariableOp(resource: resource, value: dtype) -> ()")
        .effect(Effect::Writes)
        .shape(checkAssignedShape)
        .kernel([](KernelContext& c) { accumulateInVariable(c, "AddV2"); })
        .noGradient();
    defineOp("AssignSubVariableOp(resource: resource, value: dtype) -> ()")
        .effect(Effect::Writes)
        .shape(checkAssignedShape)
        .kernel([](KernelContext& c) { accumulateInVariable(c, "Sub"); })
        .noGradient();
}

const OpGroup kVariableUpdateOps(defineVariableUpdateOps);

} // namespace

Tensor readVariable(const KernelContext& context, DType dtype) {
    return variableOf(context, dtype).read();
}

void updateVariable(const KernelContext& context, DType dtype, cpu::FunctionRef<void(Tensor&)> update) {
    Variable& variable = variableOf(context, dtype);
    const std::lock_guard lock(variable.mutex);
    if (!variable.value)
        fail(ErrorCode::FailedPrecondition, "a variable was updated before it was given a value");
    update(variable.value);
}

Shape variableShape(const ShapeContext& context) {
    const HandleDataPtr handle = context.handle(0);
    return handle ? handle->shape : Shape::unknown();
}

} // namespace tfscope::runtime::ops
