#pragma once

#include "session/session.h"

#include <span>

namespace tfscope::session {

struct MergedPart {
    const Session* session = nullptr; ///< Of one run.
    int64_t offsetNs = 0;             ///< When it began, in the merged run's time. The first part's is 0.
};

/// Writes one run that has the processes of all the parts. Its script, status and backend are the first part's,
/// unless a later one failed. Throws SessionError.
void mergeSessions(std::span<const MergedPart> parts, const std::vector<std::string>& notices, const std::string& path);

} // namespace tfscope::session
