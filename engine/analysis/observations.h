#pragma once

#include "session/run.h"

namespace tfscope::session {
class Session;
}

namespace tfscope::analysis {

/// An observation with its flat fields decoded. A field that is missing, as in a damaged session, reads as empty.
struct Fact {
    session::Id trace = 0;
    session::Id call = 0;
    session::Id site = 0;
    int64_t timeNs = 0;
    std::map<std::string, std::string> texts;
    std::map<std::string, int64_t> numbers; ///< Booleans too.

    std::string text(const std::string& field) const;
    int64_t number(const std::string& field) const;
};

std::vector<Fact> factsOf(const session::Session& session, const session::Run& run, std::string_view kind);

} // namespace tfscope::analysis
