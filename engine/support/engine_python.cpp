#include "support/engine_python.h"

#include "support/files.h"

#include <cstdlib>

namespace tfscope::support {

std::string enginePython() {
    // A wheel's launcher names its own interpreter, since the one that built the wheel may be long gone.
    const char* named = std::getenv("TFSCOPE_ENGINE_PYTHON");
    return named ? named : TFSCOPE_ENGINE_PYTHON;
}

std::string workerEntry(const std::string& script) {
    return installedPath("lib/tfscope/worker/tfscope_worker/entry/" + script);
}

} // namespace tfscope::support
