// The call of one function by another.

#include "runtime/autodiff/call_gradient.h"
#include "runtime/exec/runner.h"

namespace tfscope::runtime {

namespace {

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

const OpGroup kCallOps(defineCallOps);

} // namespace

} // namespace tfscope::runtime
