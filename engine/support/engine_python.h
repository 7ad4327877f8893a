#pragma once

#include <string>

namespace tfscope::support {

/// The interpreter that the embedded engine was built for, which every installation has.
std::string enginePython();
/// The path of one of the worker's entry scripts, such as "start_worker.py".
std::string workerEntry(const std::string& script);

} // namespace tfscope::support
