#pragma once

#include "runtime/core/dispatch.h"
#include "runtime/exec/program.h"
#include "runtime/exec/runner.h"

namespace tfscope::runtime {

/// An instruction, ready to run. Each value of the program has the frame's slot of the same number.
struct Step {
    const Instruction* instruction;
    Kernel kernel;
    cpu::ElementLoop loop;
    int firstInput; ///< In Plan::inputSlots.
    int inputCount;
    int firstOutput;
    int outputCount;
    uint32_t donated;
    /// The slots to empty afterwards: a range of Plan::releasedSlots.
    int firstRelease;
    int lastRelease;
    /// For an observer's own use: the id of the step's name, and of the trace that it was named in.
    mutable uint32_t label = 0;
    mutable uint32_t labelOwner = 0;
};

/// A function, compiled once for every run. Steps run in order on the calling thread, and large kernels use the pool.
/// A value's slot is emptied after its last use, and its buffer is offered to that step. Small values stay in their
/// slots, so that the next run allocates nothing for them.
class Plan final : public CompiledForm {
public:
    Plan(const Function& function, bool optimize);
    ~Plan() override;

    const Function& function;
    Program program;
    std::vector<Step> steps;
    std::vector<int> inputSlots;
    std::vector<int> releasedSlots;
    std::vector<DType> slotTypes;
    /// For each result, whether it is the last use of its slot.
    std::vector<char> movesResult;
    /// Arguments that nothing uses.
    std::vector<int> unusedSlots;
    /// Whether a run may take long enough for other threads to be let in.
    bool isLong = false;
    /// For an observer's own use: how many runs it has timed.
    mutable std::atomic<int> timedRuns{0};
    /// The frame of the last run, for the next.
    mutable std::atomic<Runner::Frame*> spareFrame{nullptr};
};

/// Compiled on first use. Unless `optimized`, it has a step for every node.
const Plan& planOf(const Function& function, bool optimized = true);

struct Runner::Frame {
    explicit Frame(const Plan& plan);

    std::vector<Tensor> slots;
    std::vector<Tensor*> inputs;
};

/// Hears of each step that this thread runs, those of bodies too. See ThreadState::observer.
class RunObserver {
public:
    /// Run the graphs as they were traced, with a step for every node.
    bool asTraced = false;
    /// It may clear this, to hear of no run that starts later.
    bool listening = true;

    /// With `asTraced`, before each step. A copy of an input keeps the kernel from writing over it.
    virtual void willRead(std::span<Tensor* const>) {}
    /// The result is passed back to stepEnded().
    virtual int64_t stepBegan() = 0;
    virtual void stepEnded(int64_t began, const Plan& plan, const Step& step, std::span<const Tensor> outputs) = 0;

protected:
    ~RunObserver() = default;
};

/// Runs a function on borrowed arguments, for a caller that holds the interpreter.
void runFunction(const Function& function, std::span<const Tensor> arguments, std::span<Tensor> results);

/// For tests: with false, plans compiled from now on are not optimised.
void setPlanOptimization(bool enabled);

} // namespace tfscope::runtime
