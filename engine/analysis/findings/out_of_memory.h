#pragma once

#include "analysis/findings/rules.h"
#include "analysis/memory/usage.h"

namespace tfscope::analysis {

bool isMemoryError(const session::ScriptError& error);
/// By such an error, by an uncaught `std::bad_alloc`, or by the kernel's SIGKILL when little memory was left.
bool ranOutOfMemory(const RuleInput& input, const MemoryUse& use);

/// Adds how much was in use and what held it, and the cure, to an `error` finding whose message says what failed.
void tellOutOfMemory(const RuleInput& input, const MemoryUse& use, Finding& finding);
/// Nothing unless the script was killed for want of memory.
std::optional<Finding> killedForMemory(const RuleInput& input);

} // namespace tfscope::analysis
