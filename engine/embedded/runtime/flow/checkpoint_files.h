#pragma once

#include "runtime/core/op_context.h"

#include <map>

namespace tfscope::runtime {

/// The dtype and shape of each tensor in the checkpoint with this prefix. Throws NotFound or DataLoss.
std::map<std::string, ValueType> listCheckpoint(const std::string& prefix);

} // namespace tfscope::runtime
