#include "session/output_file.h"

#include "session/session.h"

#include <fmt/core.h>

namespace tfscope::session {

void writeOutputFile(const std::string& path, std::string_view content) {
    writeOutputFile(path, [content](const support::Sink& sink) { sink(content); });
}

void writeOutputFile(const std::string& path, const support::Producer& produce) {
    if (isSessionFile(path))
        throw std::runtime_error(fmt::format("{} is a session, so it is left as it is. Choose another path.", path));
    support::writeFileAtomically(path, produce);
}

} // namespace tfscope::session
