#pragma once

#include <string_view>

namespace tfscope::session {

/// An exception's message, without the frames and the repeated class that AutoGraph puts before it.
std::string_view ownWordsOf(std::string_view message);

} // namespace tfscope::session
