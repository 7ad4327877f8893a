#include "session/error_text.h"

#include <algorithm>

namespace tfscope::session {

std::string_view ownWordsOf(std::string_view message) {
    // The heading, a blank line, the frames, a blank line, and "Class: words".
    constexpr std::string_view heading = "in user code:\n\n";
    if (message.starts_with(heading)) {
        if (const size_t colon = message.find(": ", message.find("\n\n", heading.size())); colon != message.npos)
            message.remove_prefix(colon + 2);
    }
    message.remove_prefix(std::min(message.find_first_not_of(" \n"), message.size()));
    return message.substr(0, message.find_last_not_of(" \n") + 1);
}

} // namespace tfscope::session
