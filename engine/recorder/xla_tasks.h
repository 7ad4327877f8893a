#pragma once

// On the CPU, XLA's event for a convolution or a large product ends as soon as the work has been handed to a thread
// pool. The time itself is in the pool's own events, each of which names the one that queued it.

#include "formats/xspace.h"

#include <span>

namespace tfscope::recorder {

/// For each instruction's event whose tasks outlast it, when the last of them ended.
std::map<const formats::ProfileEvent*, int64_t> endsOfXlaTasks(std::span<const formats::ProfileLine* const> lines);

} // namespace tfscope::recorder
