#include "command.h"

namespace tfscope::cli {

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

void writeOutput(const std::string& path, const std::string& content) {
    writeOutput(path, [&](const session::Sink& sink) { sink(content); });
}

void writeOutput(const std::string& path, const session::Producer& produce) {
    if (path.empty() || path == "-")
        session::writeStream(stdout, "the output", produce);
    else
        session::writeFileAtomically(path, produce);
}

} // namespace tfscope::cli
