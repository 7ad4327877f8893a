#include "runtime/core/error.h"

#include <fmt/format.h>

// The formatters of dtypes and shapes use this, and fmt/core.h, which is all that their headers include, only declares
// it.
template auto fmt::formatter<fmt::string_view>::format(const fmt::string_view&, fmt::format_context& context) const
    -> decltype(context.out());

namespace tfscope::runtime {

void throwError(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
    throw Error(code, fmt::vformat(format, arguments));
}

} // namespace tfscope::runtime
