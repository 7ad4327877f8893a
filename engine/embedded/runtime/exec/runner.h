#pragma once

#include "runtime/core/dispatch.h"
#include "runtime/core/environment.h"
#include "runtime/graph/function.h"

namespace tfscope::runtime {

class Plan;

/// Runs a function's compiled plan. A kernel makes one for each body and may run it many times; one thread at a time.
class Runner {
public:
    explicit Runner(const Function& function);
    explicit Runner(const Plan& plan);
    ~Runner();
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    /// Takes the arguments, so that a unique one can be updated in place. `results` may be the same span.
    void run(std::span<Tensor> arguments, std::span<Tensor> results);
    /// As run(), but the caller keeps its arguments.
    void runBorrowing(std::span<const Tensor> arguments, std::span<Tensor> results);

    struct Frame;

private:
    void execute(std::span<Tensor> results);

    const Plan& m_plan;
    Frame* m_frame;
    RunObserver* m_observer;
};

} // namespace tfscope::runtime
