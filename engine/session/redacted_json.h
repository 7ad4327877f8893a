#pragma once

// What stays of the JSON in a redacted session.

#include "support/json_fields.h"

#include <optional>

namespace tfscope::session {

class JsonRedactor {
public:
    std::string key(std::string_view tree);
    /// None for a kind of which nothing stays.
    std::optional<std::string> fact(const std::string& kind, std::string_view data);
    std::string details(std::string_view json);
    std::string error(std::string_view json);
    std::string options(std::string_view json);
    std::string environment(std::string_view json);

private:
    support::Json filter(const support::Json& value, const support::Json& rule);
    support::Json keyNode(const support::Json& node, bool inDict);
    /// Equal texts get equal numbers, so that a reader still sees what changed.
    int64_t numberOf(const std::string& text);

    std::map<std::string, int64_t> m_numbers;
};

} // namespace tfscope::session
