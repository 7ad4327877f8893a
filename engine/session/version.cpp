#include "session/version.h"

namespace tfscope::session {

const char* releaseVersion() {
    return TFSCOPE_VERSION;
}

} // namespace tfscope::session
