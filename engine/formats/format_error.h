#pragma once

#include <stdexcept>

namespace tfscope::formats {

/// A file or buffer is not what it should be. The message names the cause, for the user.
struct FormatError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace tfscope::formats
