#include "runtime/core/error.h"

namespace tfscope::runtime {

void throwError(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
    throw Error(code, fmt::vformat(format, arguments));
}

} // namespace tfscope::runtime
