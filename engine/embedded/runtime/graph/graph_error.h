#pragma once

// Errors that say what in a graph they are about, so that the worker can tell which rule of tracing was broken.

#include "runtime/core/error.h"
#include "runtime/graph/value.h"

namespace tfscope::runtime {

/// Of a node that failed as it ran, or that its shape rule refused.
class NodeError : public Error {
public:
    NodeError(const Error& error, std::string_view op) : Error(error), op(op) {}

    std::string op;
};

/// A symbolic tensor was used outside its trace (a TypeError), or outside its branch or loop body.
class OutOfScopeError : public Error {
public:
    /// `user` is the graph, or the eager code, that cannot reach it.
    OutOfScopeError(ErrorCode code, const Value& value, std::string_view user);

    std::string tensor;
};

} // namespace tfscope::runtime
