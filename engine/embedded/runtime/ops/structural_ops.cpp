// The ops that graphs and variables are themselves made of.

#include "runtime/autodiff/gradient.h"
#include "runtime/core/variable.h"

namespace tfscope::runtime::ops {

namespace {

void passShapesThrough(ShapeContext& c) {
    for (int i = 0; i < c.outputCount(); ++i)
        c.forward(i, i);
}

void passTensorsThrough(KernelContext& k) {
    for (int i = 0; i < k.outputCount(); ++i)
        k.set(i, k.take(i));
}

void passGradientsThrough(GradientContext& g) {
    for (int i = 0; i < g.inputCount(); ++i)
        g.set(i, g.rawUpstream(i));
}

void defineStructuralOps() {
    defineOp("Const() -> (output: dtype)")
        .attr("value", AttrKind::Tensor)
        .shape([](ShapeContext& c) {
            if (c.attr("value").tensor().dtype() != c.output(0).dtype)
                fail("its value is not {}", c.output(0).dtype);
            c.output(0) = ValueType::of(c.attr("value").tensor());
        })
        .kernel([](KernelContext& k) { k.set(0, k.attr("value").tensor()); });
    defineOp("Placeholder() -> (output: dtype)")
        .attr("shape", Shape::unknown())
        .shape([](ShapeContext& c) { c.set(0, c.attr("shape").shape()); })
        .kernel([](KernelContext&) { fail("no value was fed to this placeholder"); });
    defineOp("NoOp() -> ()").kernel([](KernelContext&) {});
    for (const char* signature :
         {"Identity(input: T) -> (output: T)", "IdentityN(input: list(T)) -> (output: list(T))"})
        defineOp(signature).shape(passShapesThrough).kernel(passTensorsThrough).gradient(passGradientsThrough);
}

HandleData declaredVariable(const OpContext& context) {
    const AttrValue* trainable = context.attrs().find("_trainable");
    return {context.attr("dtype").type(), context.attr("shape").shape(), trainable && trainable->flag()};
}

void readVariable(KernelContext& k) {
    Tensor value = k.input(0).payload<Variable>().read();
    if (value.dtype() != k.outputType(0))
        fail("the variable is {}, but is read as {}", value.dtype(), k.outputType(0));
    k.set(0, std::move(value));
}

void assignVariable(KernelContext& k) {
    auto& variable = k.input(0).payload<Variable>();
    Tensor value = k.take(1);
    if (value.dtype() != variable.declared->dtype)
        fail("a variable of {} cannot take a value of {}", variable.declared->dtype, value.dtype());
    const std::lock_guard lock(variable.mutex);
    if (k.attr("validate_shape").flag() && variable.value && variable.value.shape() != value.shape())
        fail("a variable of shape {} cannot take a value of shape {}", variable.value.shape(), value.shape());
    std::swap(variable.value, value);
}

void defineVariableHandleOps() {
    defineOp("VarHandleOp() -> (resource: resource)")
        .attr("container", "")
        .attr("shared_name", "")
        .attr("debug_name", "")
        .attr("allowed_devices", std::vector<std::string>())
        .attr("dtype", AttrKind::Type)
        .attr("shape", AttrKind::Shape)
        .effect(Effect::Random)
        .shape([](ShapeContext& c) {
            c.output(0) = {DType::Resource, Shape(), std::make_shared<HandleData>(declaredVariable(c))};
        })
        .kernel([](KernelContext& k) {
            k.set(0, Tensor::ofPayload(DType::Resource, std::make_shared<Variable>(declaredVariable(k))));
        });
    defineOp("ReadVariableOp(resource: resource) -> (value: dtype)")
        .effect(Effect::Reads)
        .shape([](ShapeContext& c) {
            if (const HandleDataPtr variable = c.handle(0))
                c.set(0, variable->shape);
        })
        .kernel(readVariable)
        .gradient(passGradientsThrough);
    defineOp("AssignVariableOp(resource: resource, value: dtype) -> ()")
        .attr("validate_shape", false)
        .effect(Effect::Writes)
        .kernel(assignVariable)
        .noGradient();
}

const OpGroup kStructuralOps(defineStructuralOps);
const OpGroup kVariableHandleOps(defineVariableHandleOps);

} // namespace

} // namespace tfscope::runtime::ops
