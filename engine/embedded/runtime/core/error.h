#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>

namespace tfscope::runtime {

/// TensorFlow's status codes, raised as tf.errors.*, followed by the built-in Python exceptions that it also uses.
enum class ErrorCode {
    Cancelled = 1,
    Unknown = 2,
    InvalidArgument = 3,
    DeadlineExceeded = 4,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    OutOfRange = 11,
    Unimplemented = 12,
    Internal = 13,
    Unavailable = 14,
    DataLoss = 15,
    ValueError = 100,
    TypeError,
    LookupError,
    RuntimeError,
    OverflowError,
    InaccessibleTensor,
};

/// A mistake in the user's program. The op's name, and in a graph the node and its line, are added on the way out.
class Error : public std::exception {
public:
    Error(ErrorCode code, std::string message) : code(code), message(std::move(message)) {}
    const char* what() const noexcept override { return message.c_str(); }

    ErrorCode code;
    std::string message;
    std::string node;  ///< The graph node that was running, if any.
    unsigned site = 0; ///< Where that node was made.
};

[[noreturn]] void throwError(ErrorCode code, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... arguments) {
    throwError(code, format, fmt::make_format_args(arguments...));
}

/// InvalidArgumentError. Thrown by a shape rule during a trace, it surfaces as ValueError, as in TensorFlow.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... arguments) {
    throwError(ErrorCode::InvalidArgument, format, fmt::make_format_args(arguments...));
}

} // namespace tfscope::runtime
