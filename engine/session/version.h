#pragma once

namespace tfscope::session {

/// tfscope's version, such as "0.1.0".
const char* releaseVersion();

} // namespace tfscope::session
