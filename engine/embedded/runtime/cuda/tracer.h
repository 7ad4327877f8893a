#pragma once

// CUPTI's activity tracing, of which a process has one. The methods are those of Device.

#include "activity.h"

namespace tfscope::cuda::tracer {

std::string start();
/// The device must be idle, here and in collect().
void stop();
Activities collect();
void push(uint64_t owner);
void pop();

} // namespace tfscope::cuda::tracer
