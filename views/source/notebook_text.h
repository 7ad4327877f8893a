#pragma once

// A notebook's code as one text, laid out as the worker numbers its lines. Both functions throw std::runtime_error.

#include "source/script_file.h"

namespace tfscope::views {

ScriptText codeOfNotebook(const QString& json);
/// Changes the code cells that differ, and nothing else.
QString notebookWithCode(const QString& json, const ScriptText& code);

} // namespace tfscope::views
