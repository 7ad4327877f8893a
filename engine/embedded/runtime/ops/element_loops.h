#pragma once

#include "runtime/core/op_def.h"
#include "runtime/cpu/element_loop.h"

namespace tfscope::runtime::ops {

using cpu::ElementLoop;
using cpu::Repeated;

} // namespace tfscope::runtime::ops
