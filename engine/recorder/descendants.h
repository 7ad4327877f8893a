#pragma once

// The processes that a script has started, as /proc shows them.

#include <functional>
#include <sys/types.h>
#include <vector>

namespace tfscope::recorder {

std::vector<pid_t> childrenOf(pid_t process);

bool isRunning(pid_t process);

/// Whether a descendant that is not `recorded` runs a program of its own that has loaded TensorFlow. A plain fork does
/// not count: it has whatever its parent had loaded, and tells the worker itself if it uses that.
bool descendantHasTensorFlow(pid_t process, const std::function<bool(pid_t)>& recorded);

} // namespace tfscope::recorder
