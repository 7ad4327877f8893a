#pragma once

#include <string>

namespace tfscope::recorder {

/// Writes an .xplane.pb, or the latest capture in a TensorBoard log folder, as a session with a process for each host.
/// It starts no program, so any thread may call it. Throws std::runtime_error, and then leaves `sessionPath` as it was.
void importProfile(const std::string& profile, const std::string& sessionPath);

} // namespace tfscope::recorder
