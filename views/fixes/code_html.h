#pragma once

#include <QString>

namespace tfscope::views {

/// A message of the analysis as rich text: escaped, with what is between backticks set as code.
QString codeHtml(std::string_view message);

/// A unified diff as rich text, with added and removed lines tinted.
QString diffHtml(std::string_view diff);

} // namespace tfscope::views
