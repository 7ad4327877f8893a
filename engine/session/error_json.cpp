#include "session/error_json.h"

namespace tfscope::session {

std::optional<ScriptError> toScriptError(const support::Json& value) {
    if (!value.is_object())
        return std::nullopt;
    ScriptError error{.type = support::textMember(value, "type"),
                      .message = support::textMember(value, "message"),
                      .file = support::textMember(value, "file"),
                      .line = static_cast<int>(support::integerMember(value, "line")),
                      .traceback = support::textMember(value, "traceback"),
                      .missingName = support::textMember(value, "missing_name")};
    for (const support::Json& frame : support::arrayMember(value, "frames")) {
        const int line = static_cast<int>(support::toInteger(support::element(frame, 1)));
        error.frames.push_back(
            {support::toText(support::element(frame, 0)), line, support::toText(support::element(frame, 2))});
    }
    return error;
}

std::optional<std::string> dumpScriptError(const std::optional<ScriptError>& error) {
    if (!error)
        return std::nullopt;
    support::Json frames = support::Json::array();
    for (const StackFrame& frame : error->frames)
        frames.push_back(support::Json::array({frame.file, frame.line, frame.function}));
    return support::dumpJson({{"type", error->type},
                              {"message", error->message},
                              {"file", error->file},
                              {"line", error->line},
                              {"traceback", error->traceback},
                              {"frames", frames},
                              {"missing_name", error->missingName}});
}

} // namespace tfscope::session
