#pragma once

namespace tfscope::support {

/// tfscope's version, such as "0.1.0".
const char* releaseVersion();

} // namespace tfscope::support
