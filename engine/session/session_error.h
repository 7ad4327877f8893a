#pragma once

#include <stdexcept>

namespace tfscope::session {

/// A session cannot be read or written. The message names the file, the cause and the next step, for the user.
struct SessionError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace tfscope::session
