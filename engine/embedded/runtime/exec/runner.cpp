#include "runtime/exec/runner.h"

#include "runtime/core/environment.h"
#include "runtime/exec/plan.h"
#include "runtime/graph/graph_error.h"

namespace tfscope::runtime {

namespace {

const Plan& planToRun(const Function& function) {
    const RunObserver* observer = threadState().observer;
    return planOf(function, !observer || !observer->asTraced);
}

/// Runs a small elementwise step with no kernel around its loop. False if the operands do not allow that.
bool runDirectly(const Step& step, Tensor* const* inputs, Tensor& output, DType dtype) {
    Tensor& a = *inputs[0];
    Tensor& b = *inputs[step.inputCount - 1];
    const Tensor* like = directOperand(a, b);
    if (!like)
        return false;
    if (output && output.isUnique() && output.shape() == like->shape()) {
        runFlatLoop(step.loop, a, b, output);
    } else if ((step.donated & (like == &a ? 1U : 2U)) != 0 && like->dtype() == dtype && like->isUnique()) {
        Tensor& dead = like == &a ? a : b;
        runFlatLoop(step.loop, a, b, dead);
        output = std::move(dead);
    } else {
        output = Tensor(dtype, like->shape());
        runFlatLoop(step.loop, a, b, output);
    }
    return true;
}

[[noreturn]] void failArguments(const Plan& plan, std::span<const Tensor> arguments) {
    const auto& inputs = plan.function.inputs();
    for (size_t i = 0; i < std::min(arguments.size(), inputs.size()); ++i) {
        if (!arguments[i] || arguments[i].dtype() != plan.slotTypes[i])
            fail("the input '{}' of {} must be {}, but is {}", inputs[i].node->name, plan.function.graph()->name(),
                 plan.slotTypes[i], arguments[i] ? arguments[i].dtype() : DType::Invalid);
    }
    fail("{} has {} inputs and {} outputs, and was run with other numbers", plan.function.graph()->name(),
         inputs.size(), plan.program.results.size());
}

/// Kernels trust the dtypes that were traced.
void checkArguments(const Plan& plan, std::span<const Tensor> arguments, size_t resultCount) {
    if (std::ssize(arguments) != plan.program.argumentCount || resultCount != plan.program.results.size())
        failArguments(plan, arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i] || arguments[i].dtype() != plan.slotTypes[i])
            failArguments(plan, arguments);
    }
}

void checkOutputs(std::span<const Tensor> outputs, const DType* types) {
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (!outputs[i] || outputs[i].dtype() != types[i])
            fail("output {} should be {}, but is {}", i, types[i], outputs[i] ? outputs[i].dtype() : DType::Invalid);
    }
}

NodeError blameStep(const Error& raised, const Step& step) {
    const Node& node = *step.instruction->origins[0].node;
    NodeError error(raised, node.op->name);
    error.node = node.name;
    error.site = node.site;
    error.message =
        fmt::format("{} (node '{}' of {}): {}", node.op->name, node.name, node.graph->name(), error.message);
    return error;
}

} // namespace

Runner::Frame::Frame(const Plan& plan) : slots(plan.program.values.size()) {
    for (size_t i = 0; i < slots.size(); ++i)
        slots[i] = plan.program.values[i].constant;
    inputs.reserve(plan.inputSlots.size());
    for (const int slot : plan.inputSlots)
        inputs.push_back(&slots[slot]);
}

Runner::Runner(const Function& function) : Runner(planToRun(function)) {}

Runner::Runner(const Plan& plan)
    : m_plan(plan), m_frame(plan.spareFrame.exchange(nullptr, std::memory_order_acquire)), m_observer(nullptr) {
    if (!m_frame)
        m_frame = new Frame(plan);
    m_observer = threadState().observer;
}

Runner::~Runner() {
    delete m_plan.spareFrame.exchange(m_frame, std::memory_order_acq_rel);
}

void Runner::run(std::span<Tensor> arguments, std::span<Tensor> results) {
    checkArguments(m_plan, arguments, results.size());
    std::move(arguments.begin(), arguments.end(), m_frame->slots.begin());
    execute(results);
}

void Runner::runBorrowing(std::span<const Tensor> arguments, std::span<Tensor> results) {
    checkArguments(m_plan, arguments, results.size());
    std::copy(arguments.begin(), arguments.end(), m_frame->slots.begin());
    execute(results);
}

void Runner::execute(std::span<Tensor> results) {
    Tensor* slots = m_frame->slots.data();
    RunObserver* observer = m_observer && m_observer->listening ? m_observer : nullptr;
    for (const int slot : m_plan.unusedSlots)
        slots[slot] = {};
    const Step* step = m_plan.steps.data();
    const auto abandonFrame = [&] { *m_frame = Frame(m_plan); };
    try {
        for (const Step* end = step + m_plan.steps.size(); step != end; ++step) {
            Tensor* const* inputs = m_frame->inputs.data() + step->firstInput;
            int64_t began = 0;
            if (observer) {
                if (observer->asTraced)
                    observer->willRead({inputs, static_cast<size_t>(step->inputCount)});
                began = observer->stepBegan();
            }
            const std::span<Tensor> outputs(slots + step->firstOutput, step->outputCount);
            const DType* types = m_plan.slotTypes.data() + step->firstOutput;
            if (!step->loop || !runDirectly(*step, inputs, outputs[0], *types)) {
                KernelContext context(*step->instruction->op, step->instruction->attrs,
                                      {inputs, static_cast<size_t>(step->inputCount)}, outputs, types, step->donated);
                step->kernel(context);
                checkOutputs(outputs, types);
            }
            if (observer)
                observer->stepEnded(began, m_plan, *step, outputs);
            for (int i = step->firstRelease; i < step->lastRelease; ++i)
                slots[m_plan.releasedSlots[i]] = {};
        }
    } catch (const Error& error) {
        abandonFrame();
        if (error.node.empty())
            throw blameStep(error, *step);
        throw;
    } catch (...) {
        abandonFrame();
        throw;
    }
    for (size_t i = 0; i < results.size(); ++i) {
        Tensor& slot = slots[m_plan.program.results[i]];
        results[i] = m_plan.movesResult[i] ? std::move(slot) : slot;
    }
}

void runFunction(const Function& function, std::span<const Tensor> arguments, std::span<Tensor> results) {
    const Plan& plan = planToRun(function);
    const LongRun longRun(plan.isLong);
    Runner(plan).runBorrowing(arguments, results);
}

} // namespace tfscope::runtime
