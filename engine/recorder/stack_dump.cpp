#include "recorder/stack_dump.h"

#include "support/utf8.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstring>
#include <fmt/core.h>
#include <sstream>

namespace tfscope::recorder {
namespace {

/// faulthandler writes ASCII, with \xNN, \uNNNN and \UNNNNNNNN for the rest.
std::string unescapeDump(std::string_view escaped) {
    std::string text;
    while (!escaped.empty()) {
        const size_t digits = escaped.starts_with("\\x")   ? 2
                              : escaped.starts_with("\\u") ? 4
                              : escaped.starts_with("\\U") ? 8
                                                           : 0;
        uint32_t code = 0;
        if (digits > 0 && escaped.size() >= digits + 2 &&
            std::from_chars(escaped.data() + 2, escaped.data() + 2 + digits, code, 16).ec == std::errc()) {
            text += support::utf8Of(code);
            escaped.remove_prefix(digits + 2);
        } else {
            text += escaped.front();
            escaped.remove_prefix(1);
        }
    }
    return text;
}

/// From `  File "/path/train.py", line 12 in step`.
std::optional<session::StackFrame> parseDumpFrame(std::string_view line) {
    constexpr std::string_view opening = "  File \"", middle = "\", line ";
    const size_t close = line.rfind(middle);
    const size_t in = line.find(" in ", close);
    if (!line.starts_with(opening) || in == line.npos || close < opening.size())
        return std::nullopt;
    session::StackFrame frame{.file = unescapeDump(line.substr(opening.size(), close - opening.size())),
                              .function = unescapeDump(line.substr(in + 4))};
    std::from_chars(line.data() + close + middle.size(), line.data() + in, frame.line);
    return frame;
}

bool belongsToUser(const std::string& file, const std::vector<std::string>& userFiles) {
    const auto folderOf = [](std::string_view path) { return path.substr(0, path.rfind('/')); };
    return !file.starts_with('<') && file.find("/__autograph_generated") == std::string::npos &&
           std::ranges::any_of(userFiles, [&](const std::string& known) { return folderOf(known) == folderOf(file); });
}

} // namespace

std::vector<session::StackFrame> userFramesOf(std::string_view dump, const std::vector<std::string>& userFiles) {
    std::vector<session::StackFrame> frames;
    bool inCurrentThread = false;
    std::istringstream lines{std::string(dump)};
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with("(most recent call first):")) {
            if (inCurrentThread && !frames.empty())
                break;
            // The main thread comes last.
            frames.clear();
            inCurrentThread = line.starts_with("Current thread");
        } else if (auto frame = parseDumpFrame(line); frame && belongsToUser(frame->file, userFiles)) {
            frames.insert(frames.begin(), std::move(*frame));
        }
    }
    return frames;
}

session::ScriptError describeSignal(int signal) {
    const char* abbreviation = sigabbrev_np(signal);
    const std::string name = abbreviation ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
    const char* hint = signal == SIGKILL ? " If nobody killed it, the machine may have run out of memory." : "";
    return {.type = name, .message = fmt::format("{} ({}).{}", strsignal(signal), name, hint)};
}

} // namespace tfscope::recorder
