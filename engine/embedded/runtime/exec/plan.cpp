#include "runtime/exec/plan.h"

#include "runtime/core/accelerator.h"
#include "runtime/core/environment.h"

#include <algorithm>

namespace tfscope::runtime {

namespace {

constexpr int64_t kMaxRetainedElements = 16;

std::atomic<bool> plansAreOptimized{true};

bool isPlacedOnGpu(const Instruction& instruction) {
    return instruction.op && deviceNamedBy(instruction.origins[0].node->device) == Device::Gpu;
}

Program compiledProgram(const Function& function, bool optimize) {
    if (!optimize || !plansAreOptimized)
        return lowerAsTraced(function);
    Program program = lowerSimplified(function);
    if (std::ranges::any_of(program.instructions, isPlacedOnGpu))
        return program; // The fused instructions have CPU kernels only.
    fuseProductEpilogues(program);
    fuseElementwise(program);
    return program;
}

bool staysInSlot(const ProgramValue& value, const Program& program) {
    if (value.producer < 0 || !kPlainTypes.contains(value.type.dtype))
        return false;
    // Holding on to a variable's value would make its next update copy it.
    const int64_t count = value.type.shape.elementCount();
    return count >= 0 && count <= kMaxRetainedElements && program.instructions[value.producer].effect == Effect::None;
}

} // namespace

Plan::Plan(const Function& function, bool optimize) : function(function), program(compiledProgram(function, optimize)) {
    std::vector<int> usesLeft = program.useCounts();
    for (int argument = 0; argument < program.argumentCount; ++argument) {
        if (usesLeft[argument] == 0)
            unusedSlots.push_back(argument);
    }
    slotTypes.reserve(program.values.size());
    for (const ProgramValue& value : program.values)
        slotTypes.push_back(value.type.dtype);

    double elements = 0;
    steps.reserve(program.instructions.size());
    for (const Instruction& instruction : program.instructions) {
        if (!instruction.op)
            continue;
        const auto& inputs = instruction.inputs;
        Step step{.instruction = &instruction,
                  .kernel = selectKernel(*instruction.op, isPlacedOnGpu(instruction) ? Device::Gpu : Device::Cpu),
                  .loop = inputs.empty() || isPlacedOnGpu(instruction)
                              ? nullptr
                              : elementLoopOf(*instruction.op, slotTypes[inputs[0]]),
                  .firstInput = static_cast<int>(inputSlots.size()),
                  .inputCount = static_cast<int>(inputs.size()),
                  .firstOutput = instruction.firstOutput,
                  .outputCount = instruction.outputCount,
                  .firstRelease = static_cast<int>(releasedSlots.size())};
        for (size_t i = 0; i < inputs.size(); ++i) {
            const ProgramValue& value = program.values[inputs[i]];
            inputSlots.push_back(inputs[i]);
            elements += value.type.shape.isFullyKnown() ? value.type.shape.elementCount() : kLongRunElements;
            if (--usesLeft[inputs[i]] > 0 || value.constant || staysInSlot(value, program))
                continue;
            releasedSlots.push_back(inputs[i]);
            if (i < 32 && std::ranges::count(inputs, inputs[i]) == 1)
                step.donated |= 1U << i;
        }
        for (int output = step.firstOutput; output < step.firstOutput + step.outputCount; ++output) {
            if (usesLeft[output] == 0)
                releasedSlots.push_back(output);
        }
        step.lastRelease = static_cast<int>(releasedSlots.size());
        steps.push_back(step);
        isLong |= instruction.op->effect == Effect::OfBodies;
    }
    for (const int result : program.results) {
        movesResult.push_back(static_cast<char>(--usesLeft[result] == 0 && !program.values[result].constant));
        elements += static_cast<double>(program.values[result].type.shape.elementCount());
    }
    isLong |= elements >= kLongRunElements;
}

Plan::~Plan() {
    delete spareFrame.load();
}

// With no lock: folding may let go of the interpreter, and a thread that then holds it must not wait here.
const Plan& planOf(const Function& function, bool optimized) {
    std::atomic<const CompiledForm*>& slot = function.compiled(optimized);
    const CompiledForm* form = slot.load(std::memory_order_acquire);
    if (!form) {
        auto plan = std::make_unique<Plan>(function, optimized);
        if (slot.compare_exchange_strong(form, plan.get()))
            form = plan.release();
    }
    return static_cast<const Plan&>(*form);
}

void setPlanOptimization(bool enabled) {
    plansAreOptimized = enabled;
}

} // namespace tfscope::runtime
