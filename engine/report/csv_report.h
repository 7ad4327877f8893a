#pragma once

#include "support/files.h"

namespace tfscope::session {
class Session;
}

namespace tfscope::report {

/// One table with a row for every recorded call and op of every run, written as it is read.
void writeCsv(const support::Sink& out, const session::Session& session);

} // namespace tfscope::report
