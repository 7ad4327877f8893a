#pragma once

// What the names and the nesting of a profile's events mean, for a recorded run and an imported profile alike.

#include "formats/xspace.h"

namespace tfscope::recorder {

/// Whether it is "NODE:TYPE". The runtime's own events, such as "Iterator::Map" and "EagerLocalExecute: Add", are not.
inline bool isOpEvent(std::string_view event) {
    const size_t colon = event.find(':');
    return colon != 0 && colon < event.size() - 1 && event.find_first_of(": ", colon + 1) == std::string_view::npos;
}

inline bool readsIterator(std::string_view type) {
    return type == "IteratorGetNext" || type == "IteratorGetNextAsOptional";
}

/// Calls `visit(event, state)` in order. What it leaves in `state` is what the events inside that one start with.
template <typename State, typename Visit>
void walkNested(const formats::ProfileLine& line, const Visit& visit) {
    std::vector<std::pair<int64_t, State>> open;
    for (const formats::ProfileEvent& event : line.events) {
        while (!open.empty() && open.back().first <= event.startNs && open.back().first < event.endNs)
            open.pop_back();
        State state = open.empty() ? State() : open.back().second;
        visit(event, state);
        open.emplace_back(event.endNs, state);
    }
}

} // namespace tfscope::recorder
