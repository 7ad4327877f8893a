#include "session/facts.h"

namespace tfscope::session {

void checkFact(std::string_view kind, const support::Json& data) {
    const auto check = [&](auto fact) {
        if (fact.kind == kind)
            support::readRecord(data, fact);
        return fact.kind == kind;
    };
    if (!std::apply([&](auto... each) { return (check(each) || ...); }, facts::All()))
        throw support::RecordError("its kind is not declared");
}

} // namespace tfscope::session
