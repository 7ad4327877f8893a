#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tfscope::support {

struct ProgramResult {
    std::string output;
    int signal = 0; ///< That ended it: SIGALRM if it ran out of time.
};

/// Runs `command[0]` to its end with `input` as its stdin, and discards its stderr. A program that cannot be executed
/// has no output. Throws std::runtime_error if no process can be made.
ProgramResult runProgram(const std::vector<std::string>& command, std::string_view input, unsigned seconds);

} // namespace tfscope::support
