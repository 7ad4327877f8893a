#pragma once

#include "support/files.h"

namespace tfscope::session {

/// As support::writeFileAtomically, for a path that the user chose: it refuses to replace a session.
void writeOutputFile(const std::string& path, std::string_view content);
void writeOutputFile(const std::string& path, const support::Producer& produce);

} // namespace tfscope::session
