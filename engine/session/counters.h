#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tfscope::session {

/// One of Run::counters, in words: "1 call timed only in part".
std::string describeCounter(std::string_view name, int64_t count);

} // namespace tfscope::session
