#pragma once

#include "session/run.h"

namespace tfscope::recorder {

/// The user's frames, outermost first, in what Python's faulthandler wrote: those of the thread that took the signal,
/// or else of the main thread. A frame is the user's if its file is one of `userFiles`, or lies in a folder of one.
std::vector<session::StackFrame> userFramesOf(std::string_view dump, const std::vector<std::string>& userFiles);

/// The error to report for a script that a signal killed.
session::ScriptError describeSignal(int signal);

} // namespace tfscope::recorder
