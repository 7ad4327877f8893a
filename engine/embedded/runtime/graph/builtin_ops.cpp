// The ops that graphs, calls and variables are themselves made of.

#include "runtime/autodiff/call_gradient.h"
#include "runtime/core/variable.h"
#include "runtime/exec/runner.h"
#include "runtime/graph/environment.h"

namespace tfscope::runtime {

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

const Function& checkedCallee(const OpContext& context) {
    const Function& callee = *context.attr("f").function();
    if (std::ssize(callee.inputs()) != context.inputCount() || std::ssize(callee.outputs()) != context.outputCount())
        fail("'{}' has {} inputs and {} outputs, but the call has {} and {}", callee.name(), callee.inputs().size(),
             callee.outputs().size(), context.inputCount(), context.outputCount());
    return callee;
}

/// Runs the callee's shape rules again, on arguments of which more is known than it was traced for.
void refineCallShapes(ShapeContext& c, const Function& callee) {
    const GraphPtr scratch = Graph::make(callee.graph()->name(), nullptr);
    const GraphScope scope(scratch);
    const auto listener = std::exchange(host.nodeAdded, nullptr);
    try {
        Values arguments;
        for (int i = 0; i < c.inputCount(); ++i) {
            const Node& input = *callee.inputs()[i].node;
            ValueType type = input.outputs[0];
            type.shape = type.shape.mergedWith(c.shape(i)).value_or(type.shape);
            arguments.push_back(input.is("Const") ? constant(input.attr("value").tensor())
                                                  : scratch->addPlaceholder(type));
        }
        const Values results = inlineFunction(callee, arguments);
        for (int i = 0; i < c.outputCount(); ++i)
            c.set(i, c.output(i).shape.mergedWith(results[i].shape()).value_or(c.output(i).shape));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the run reports it.
    }
    host.nodeAdded = listener;
}

void callShapes(ShapeContext& c) {
    const Function& callee = checkedCallee(c);
    for (int i = 0; i < c.inputCount(); ++i) {
        if (const DType expected = callee.inputs()[i].type().dtype; c.dtype(i) != expected)
            fail("input {} of '{}' must be {}, but is {}", i, callee.name(), expected, c.dtype(i));
    }
    bool knowsMore = false;
    for (int i = 0; i < c.inputCount(); ++i)
        knowsMore |= !callee.inputs()[i].type().shape.isSubtypeOf(c.shape(i));
    for (int i = 0; i < c.outputCount(); ++i)
        c.output(i) = callee.outputs()[i].type();
    if (knowsMore)
        refineCallShapes(c, callee);
}

void runCall(KernelContext& k) {
    Runner runner(checkedCallee(k));
    Tensors arguments;
    for (int i = 0; i < k.inputCount(); ++i)
        arguments.push_back(k.take(i));
    Tensors results(k.outputCount());
    runner.run(arguments, results);
    for (int i = 0; i < k.outputCount(); ++i)
        k.set(i, std::move(results[i]));
}

void defineCallOps() {
    for (const char* name : {"PartitionedCall", "StatefulPartitionedCall"}) {
        defineOp(fmt::format("{}(args: list(Tin)) -> (output: list(Tout))", name))
            .attr("f", AttrKind::Function)
            .attr("config", "")
            .attr("config_proto", "")
            .attr("executor_type", "")
            .effect(Effect::OfBodies)
            .shape(callShapes)
            .kernel(runCall)
            .gradient(differentiateCall);
    }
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
const OpGroup kCallOps(defineCallOps);
const OpGroup kVariableHandleOps(defineVariableHandleOps);

} // namespace

} // namespace tfscope::runtime
