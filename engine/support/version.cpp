#include "support/version.h"

namespace tfscope::support {

const char* releaseVersion() {
    return TFSCOPE_VERSION;
}

} // namespace tfscope::support
