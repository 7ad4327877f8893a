#pragma once

#include "report/document/document.h"

namespace tfscope::report {

/// One file that needs no other and runs no script, from the templates in resources/report.
std::string htmlPage(const Document& document);

} // namespace tfscope::report
