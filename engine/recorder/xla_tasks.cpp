#include "recorder/xla_tasks.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::recorder {

std::map<const formats::ProfileEvent*, int64_t> endsOfXlaTasks(std::span<const formats::ProfileLine* const> lines) {
    using Event = const formats::ProfileEvent*;
    constexpr std::string_view pool = "ThreadpoolListener::";
    std::vector<std::pair<Event, size_t>> events;
    bool hasInstructions = false;
    for (size_t line = 0; line < lines.size(); ++line) {
        for (const formats::ProfileEvent& event : lines[line]->events) {
            const bool isInstruction = !event.text("hlo_op").empty();
            hasInstructions |= isInstruction;
            if (isInstruction || event.name.starts_with(pool))
                events.emplace_back(&event, line);
        }
    }
    if (!hasInstructions)
        return {};
    std::ranges::stable_sort(events, {}, [](const auto& entry) { return entry.first->startNs; });

    struct Thread {
        Event instruction = nullptr; ///< The latest to begin on it.
        Event worksFor = nullptr;    ///< The owner of the task that it runs, or has just run.
    };
    std::vector<Thread> threads(lines.size());
    std::unordered_map<int64_t, Event> owners; // By task.
    std::map<Event, int64_t> ends;
    for (const auto& [event, line] : events) {
        Thread& thread = threads[line];
        if (!event->name.starts_with(pool)) {
            thread = {event, nullptr}; // The thread that ends an instruction's last task goes on with the next one.
        } else if (event->name.ends_with("::Record")) {
            const bool isInside = thread.instruction && event->startNs <= thread.instruction->endNs;
            owners[event->number("_p").value_or(0)] = isInside ? thread.instruction : thread.worksFor;
        } else if (event->name.ends_with("::StartRegion")) {
            thread.worksFor = owners[event->number("_c").value_or(-1)];
        } else if (thread.worksFor && event->startNs > thread.worksFor->endNs) {
            ends[thread.worksFor] = event->startNs;
        }
    }
    return ends;
}

} // namespace tfscope::recorder
