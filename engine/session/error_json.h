#pragma once

// A ScriptError as the protocol and the session spell it.

#include "session/run.h"
#include "support/json_fields.h"

namespace tfscope::session {

std::optional<ScriptError> toScriptError(const support::Json& value);
/// None for no error.
std::optional<std::string> dumpScriptError(const std::optional<ScriptError>& error);

} // namespace tfscope::session
