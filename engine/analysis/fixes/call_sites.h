#pragma once

// Where in the source a function was wrapped and called. A run knows only the lines.

#include "analysis/fixes/evidence.h"

namespace tfscope::analysis {

/// The `tf.function` of a decorator, or the call of it, that made this object from this function and no other.
const Syntax& wrappingOf(Evidence& evidence, const session::FunctionObject& object);

/// The calls on a site's line that surely call the function, with arguments that can be told apart.
std::vector<const Syntax*> callsAt(Evidence& evidence, Id site);

/// What the call passes for a parameter of the key.
const Syntax& passedFor(const Syntax& call, const session::Key& key, const std::string& parameter);

} // namespace tfscope::analysis
