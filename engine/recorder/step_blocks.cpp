#include "recorder/step_blocks.h"

#include <algorithm>

namespace tfscope::recorder {

support::Json blocksBetween(std::span<const formats::ProfileLine* const> lines, int64_t startNs, int64_t endNs) {
    constexpr size_t mostBlocks = 20'000;
    std::vector<const formats::ProfileEvent*> events;
    std::map<std::string_view, int64_t> bytesByAllocator;
    for (const formats::ProfileLine* line : lines) {
        for (const formats::ProfileEvent& event : line->events) {
            if ((event.name == "MemoryAllocation" || event.name == "MemoryDeallocation") && startNs <= event.startNs &&
                event.startNs <= endNs) {
                events.push_back(&event);
                bytesByAllocator[event.text("allocator_name")] +=
                    std::clamp<int64_t>(event.number("allocation_bytes").value_or(0), 0, int64_t{1} << 40);
            }
        }
    }
    if (events.empty() || events.size() > 2 * mostBlocks)
        return {};
    // A step on a GPU also takes a little of the host's memory, which is not to be added to the device's.
    const std::string_view allocator =
        std::ranges::max_element(bytesByAllocator, {}, [](const auto& entry) { return entry.second; })->first;
    std::ranges::stable_sort(events, {}, &formats::ProfileEvent::startNs);

    support::Json blocks = support::Json::array();
    std::map<int64_t, size_t> live; // By address.
    for (const formats::ProfileEvent* event : events) {
        const int64_t address = event->number("addr").value_or(0);
        if (event->text("allocator_name") != allocator)
            continue;
        if (event->name == "MemoryAllocation") {
            live[address] = blocks.size();
            blocks.push_back({{"node", event->text("tf_op")},
                              {"shape", event->text("shape")},
                              {"bytes", event->number("allocation_bytes").value_or(0)},
                              {"born_ns", event->startNs - startNs}});
        } else if (const auto block = live.extract(address)) {
            blocks[block.mapped()]["died_ns"] = event->startNs - startNs;
        }
    }
    return blocks.empty() ? support::Json() : support::Json{{"allocator", allocator}, {"blocks", std::move(blocks)}};
}

} // namespace tfscope::recorder
