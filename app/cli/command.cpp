#include "command.h"

#include "session/files.h"
#include "session/session.h"

#include <cstring>
#include <fmt/core.h>

namespace tfscope::cli {

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

void writeOutput(const std::string& path, const std::string& content) {
    if (path.empty() || path == "-") {
        if (std::fwrite(content.data(), 1, content.size(), stdout) != content.size() || std::fflush(stdout) != 0)
            throw std::runtime_error(fmt::format("cannot write the output: {}", std::strerror(errno)));
    } else if (session::isSessionFile(path)) {
        throw std::runtime_error(fmt::format("{} is a session, so it is left as it is. Choose another path.", path));
    } else {
        session::writeFileAtomically(path, content);
    }
}

} // namespace tfscope::cli
