#pragma once

// Finds the op for whose sake XLA needs the value of an input while it compiles.

#include "session/session.h"

namespace tfscope::analysis {

struct ConstantUse {
    std::string op;
    session::Id site = 0;
};

/// The nearest op, in loops, branches and calls too, whose result's shape depends on the value of the placeholder.
/// TensorFlow does not say which op it was, so one that this does not know of gives nothing.
std::optional<ConstantUse> findConstantUse(const session::Session& session, session::Id run, session::Id trace,
                                           const std::string& placeholder);

} // namespace tfscope::analysis
