#pragma once

#include <QString>

namespace tfscope::views {

/// A unified diff as rich text, with added and removed lines tinted.
QString diffHtml(std::string_view diff);

} // namespace tfscope::views
