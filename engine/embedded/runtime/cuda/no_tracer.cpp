// In place of tracer.cpp, for a toolkit that has no CUPTI.

#include "tracer.h"

namespace tfscope::cuda::tracer {

std::string start() {
    return "tfscope was built with a CUDA toolkit that lacks CUPTI. Install it, then build tfscope again.";
}

void stop() {}

Activities collect() {
    return {};
}

void push(uint64_t) {}

void pop() {}

} // namespace tfscope::cuda::tracer
