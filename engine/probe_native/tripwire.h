#pragma once

#include "probe_native/python.h"

namespace tfscope::probe {

/// Whether something that a trace read may have changed. `tripwire` is the trace's: None, or steps and the fingerprint
/// that they gave, as tfscope_worker/watch/tripwire.py lays them out. It never fails, and runs none of the user's code.
bool isTripped(PyObject* tripwire);

} // namespace tfscope::probe
