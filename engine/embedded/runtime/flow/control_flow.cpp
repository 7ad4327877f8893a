#include "runtime/flow/control_flow.h"

#include "runtime/exec/runner.h"

#include <algorithm>

namespace tfscope::runtime {
namespace {

/// Makes functions of bodies that take the same further inputs: all that any of them captured.
class SharedCaptures {
public:
    FunctionPtr finish(const Body& body) {
        FunctionPtr function = Function::finish(body.name, body.graph, body.arguments, body.results);
        for (const Value& value : body.graph->externalCaptures()) {
            if (std::ranges::find(m_values, value.id(), &Value::id) == m_values.end())
                m_values.push_back(value);
        }
        return function;
    }

    /// Call it once every body is finished.
    std::vector<Output> inputsOf(const Body& body) const {
        std::vector<Output> inputs;
        for (const Value& argument : body.arguments)
            inputs.push_back(argument.output());
        const std::vector<Value> own = body.graph->externalCaptures();
        const std::vector<Output> internal = body.graph->internalCaptures();
        for (const Value& value : m_values) {
            const auto found = std::ranges::find(own, value.id(), &Value::id);
            inputs.push_back(found == own.end() ? body.graph->addPlaceholder(value.type()).output()
                                                : internal[found - own.begin()]);
        }
        return inputs;
    }

    const std::vector<Value>& values() const { return m_values; }

private:
    std::vector<Value> m_values;
};

bool anyStateful(const std::vector<FunctionPtr>& bodies) {
    return std::ranges::any_of(bodies, [](const FunctionPtr& body) { return body->effect() != Effect::None; });
}

/// Whichever says more. A list learns the shape of its elements when one is written.
HandleDataPtr betterHandle(const HandleDataPtr& a, const HandleDataPtr& b) {
    return !a || (b && !a->shape.hasRank()) ? b : a;
}

ValueType joinedOutput(const std::vector<FunctionPtr>& branches, size_t index) {
    ValueType joined = branches[0]->outputs()[index].type();
    for (const FunctionPtr& branch : branches) {
        const ValueType& type = branch->outputs()[index].type();
        joined.shape = joined.shape.relaxedWith(type.shape);
        joined.handle = betterHandle(joined.handle, type.handle);
    }
    return joined;
}

void requireSignature(const Function& body, const ShapeContext& context, int firstInput,
                      const std::vector<DType>& outputs) {
    bool fits = static_cast<int>(body.inputs().size()) == context.inputCount() - firstInput;
    for (size_t i = 0; fits && i < body.inputs().size(); ++i)
        fits = body.inputs()[i].type().dtype == context.dtype(firstInput + static_cast<int>(i));
    if (!fits || (!outputs.empty() && body.outputTypes() != outputs))
        fail("the inputs or outputs of the body {} do not fit its node", body.name());
}

void conditionalShape(ShapeContext& context) {
    const std::vector<FunctionPtr> branches = branchesOf(context.attrs());
    if (branches.empty())
        fail("there is no branch to choose");
    const std::vector<DType>& types = context.attr("Tout").types();
    for (const FunctionPtr& branch : branches) {
        requireSignature(*branch, context, 1, types);
        if (branch->outputs().size() != types.size())
            fail("the branch {} has too many outputs", branch->name());
    }
    for (int i = 0; i < context.outputCount(); ++i)
        context.output(i) = joinedOutput(branches, i);
}

bool isTrue(const Tensor& condition) {
    if (condition.rank() > 0)
        fail("a condition must be a scalar, but this one has shape {}", condition.shape());
    if (condition.dtype() == DType::Bool)
        return *condition.data<bool>();
    if (condition.dtype() == DType::String)
        return !condition.data<std::string>()->empty();
    return condition.numberAt() != 0;
}

Tensors takeInputs(KernelContext& context, int first) {
    Tensors taken;
    for (int i = first; i < context.inputCount(); ++i)
        taken.push_back(context.take(i));
    return taken;
}

void runBranch(KernelContext& context, const Function& branch) {
    Tensors arguments = takeInputs(context, 1);
    Tensors results(context.outputCount());
    Runner(branch).run(arguments, results);
    for (int i = 0; i < context.outputCount(); ++i)
        context.set(i, std::move(results[i]));
}

void ifKernel(KernelContext& context) {
    if (context.input(0).dtype() != DType::Bool)
        fail("a condition must be a bool, but this one is {}", context.input(0).dtype());
    runBranch(context, *context.attr(isTrue(context.input(0)) ? "then_branch" : "else_branch").function());
}

void caseKernel(KernelContext& context) {
    if (context.input(0).rank() != 0)
        fail("a branch index must be a scalar, but this one has shape {}", context.input(0).shape());
    const std::vector<FunctionPtr>& branches = context.attr("branches").functions();
    const auto index = static_cast<size_t>(context.input(0).integerAt());
    runBranch(context, *branches[std::min(index, branches.size() - 1)]);
}

void loopShape(ShapeContext& context) {
    const Function& test = *context.attr("cond").function();
    const Function& body = *context.attr("body").function();
    std::vector<DType> types;
    types.reserve(context.inputCount());
    for (int i = 0; i < context.inputCount(); ++i)
        types.push_back(context.dtype(i));
    requireSignature(test, context, 0, {});
    requireSignature(body, context, 0, types);
    if (test.outputs().size() != 1 || body.outputs().size() != types.size())
        fail("the test or the body of a loop has the wrong number of outputs");
    for (int i = 0; i < context.outputCount(); ++i) {
        context.set(i, body.inputs()[i].type().shape);
        context.output(i).handle = betterHandle(context.handle(i), body.outputs()[i].type().handle);
    }
}

void loopKernel(KernelContext& context) {
    Tensors state = takeInputs(context, 0);
    Runner test(*context.attr("cond").function());
    Runner body(*context.attr("body").function());
    for (unsigned iteration = 1;; ++iteration) {
        Tensor going;
        test.runBorrowing(state, {&going, 1});
        if (!isTrue(going))
            break;
        body.run(state, state);
        if (iteration % 1024 == 0)
            checkInterrupt();
    }
    for (int i = 0; i < context.outputCount(); ++i)
        context.set(i, std::move(state[i]));
}

OpBuilder defineWithBodies(std::string_view prefix, std::string_view signature) {
    return defineOp(intern(fmt::format("{}{}", prefix, signature)))
        .effect(Effect::OfBodies)
        .attr("output_shapes", std::vector<Shape>());
}

void defineControlFlowOps() {
    for (const std::string_view prefix : {"", "Stateless"}) {
        defineWithBodies(prefix, "If(cond: Tcond, input: list(Tin)) -> (output: list(Tout))")
            .attr("then_branch", AttrKind::Function)
            .attr("else_branch", AttrKind::Function)
            .shape(conditionalShape)
            .kernel(ifKernel)
            .gradient(conditionalGradient);
        defineWithBodies(prefix, "Case(branch_index: int32, input: list(Tin)) -> (output: list(Tout))")
            .attr("branches", AttrKind::Functions)
            .shape(conditionalShape)
            .kernel(caseKernel)
            .gradient(conditionalGradient);
        defineWithBodies(prefix, "While(input: list(T)) -> (output: list(T))")
            .attr("cond", AttrKind::Function)
            .attr("body", AttrKind::Function)
            .attr("parallel_iterations", 10)
            .shape(loopShape)
            .kernel(loopKernel)
            .gradient(loopGradient);
    }
}

const OpGroup kControlFlowOps(defineControlFlowOps);

} // namespace

std::vector<FunctionPtr> branchesOf(const Attrs& attrs) {
    if (const AttrValue* listed = attrs.find("branches"))
        return listed->functions();
    const AttrValue* then = attrs.find("then_branch");
    const AttrValue* otherwise = attrs.find("else_branch");
    if (!then || !otherwise)
        fail("the node does not name its branches");
    return {then->function(), otherwise->function()};
}

Attrs branchAttrs(const std::vector<FunctionPtr>& branches, bool indexed) {
    std::vector<Shape> shapes;
    for (size_t i = 0; i < branches[0]->outputs().size(); ++i)
        shapes.push_back(joinedOutput(branches, i).shape);
    Attrs attrs{{"Tout", branches[0]->outputTypes()}, {"output_shapes", std::move(shapes)}};
    if (indexed) {
        attrs.set("branches", branches);
    } else {
        attrs.set("then_branch", branches[0]);
        attrs.set("else_branch", branches[1]);
    }
    return attrs;
}

Attrs loopAttrs(const FunctionPtr& test, const FunctionPtr& body) {
    std::vector<Shape> shapes;
    for (const Output& input : body->inputs())
        shapes.push_back(input.type().shape);
    return {{"cond", test}, {"body", body}, {"output_shapes", std::move(shapes)}};
}

Values addConditional(const Value& selector, std::span<const Body> branches, bool indexed, std::string_view name) {
    SharedCaptures captures;
    std::vector<FunctionPtr> functions;
    for (const Body& branch : branches) {
        if (branch.results.size() != branches[0].results.size())
            fail(ErrorCode::ValueError, "the branches give different numbers of results");
        functions.push_back(captures.finish(branch));
    }
    for (size_t i = 0; i < branches.size(); ++i) {
        const Body& branch = branches[i];
        functions[i] = Function::make(branch.name, branch.graph, captures.inputsOf(branch), functions[i]->outputs());
    }
    std::vector<Value> inputs{selector};
    inputs.insert(inputs.end(), captures.values().begin(), captures.values().end());
    const std::string op = fmt::format("{}{}", anyStateful(functions) ? "" : "Stateless", indexed ? "Case" : "If");
    ApplyOptions options;
    options.name = name;
    return applyOp(opNamed(op), inputs, branchAttrs(functions, indexed), options);
}

Values addLoop(const Body& test, const Body& body, std::span<const Value> initial, std::string_view name,
               int64_t parallelIterations) {
    SharedCaptures captures;
    const std::vector<Output> verdict = captures.finish(test)->outputs();
    std::vector<Output> next = captures.finish(body)->outputs();
    std::vector<Output> bodyInputs = captures.inputsOf(body);
    next.insert(next.end(), bodyInputs.begin() + std::ssize(body.arguments), bodyInputs.end());
    const std::vector<FunctionPtr> functions{
        Function::make(test.name, test.graph, captures.inputsOf(test), verdict),
        Function::make(body.name, body.graph, std::move(bodyInputs), std::move(next))};

    std::vector<Value> inputs(initial.begin(), initial.end());
    inputs.insert(inputs.end(), captures.values().begin(), captures.values().end());
    Attrs attrs = loopAttrs(functions[0], functions[1]);
    attrs.set("parallel_iterations", parallelIterations);
    ApplyOptions options;
    options.name = name;
    return applyOp(opNamed(anyStateful(functions) ? "While" : "StatelessWhile"), inputs, std::move(attrs), options);
}

} // namespace tfscope::runtime
