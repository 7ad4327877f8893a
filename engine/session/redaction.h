#pragma once

// A session for sharing. It is a new file, into which goes only what is listed: the tables and columns in
// redaction.cpp, and the fields in redacted_json.cpp. So whatever a later release records stays out until it is listed.

#include <functional>
#include <string>
#include <string_view>

namespace tfscope::session {

/// For the formats that this library cannot read.
struct BlobFilters {
    std::function<std::string(std::string_view)> graphDef;
    std::function<std::string(std::string_view)> hlo;
};

} // namespace tfscope::session
