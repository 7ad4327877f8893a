#pragma once

// Plans, shown as the graphs that they are.

#include "runtime/cpu/function_ref.h"
#include "runtime/exec/plan.h"

namespace tfscope::runtime {

/// The node name of each step. A step keeps the name of the last traced node that it stands for.
std::vector<std::string> runNames(const Plan& plan);

/// Told the function and name of each node as run, and the traced nodes that it stands for.
using OriginListener = cpu::FunctionRef<void(const Function&, std::string_view, std::span<const Origin>)>;

/// The optimised plan as a GraphDef, with those of its bodies in the library under their traced names.
std::string serializeRunGraph(const Function& function, OriginListener listener);

} // namespace tfscope::runtime
