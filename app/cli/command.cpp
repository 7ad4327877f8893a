#include "command.h"

#include "session/output_file.h"

namespace tfscope::cli {

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

void writeOutput(const std::string& path, const std::string& content) {
    writeOutput(path, [&](const support::Sink& sink) { sink(content); });
}

void writeOutput(const std::string& path, const support::Producer& produce) {
    if (path.empty() || path == "-")
        support::writeStream(stdout, "the output", produce);
    else
        session::writeOutputFile(path, produce);
}

} // namespace tfscope::cli
