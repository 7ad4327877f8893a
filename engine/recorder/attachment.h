#pragma once

#include "recorder/recorder.h"

namespace tfscope::recorder {

/// The recorder's side of `tfscope.record()`. It prints the worker's settings as a line of JSON, and then takes events
/// until a line on stdin gives the status, or its parent ends.
Outcome recordAttached(const RunOptions& options, session::SessionWriter& writer, Checkpointer& checkpointer);

} // namespace tfscope::recorder
