#include "analysis/profile/timed_calls.h"

#include <algorithm>
#include <optional>
#include <span>

namespace tfscope::analysis {
namespace {

std::optional<int64_t> quickestOfNext(std::span<const session::Call> later, session::Id trace) {
    constexpr int wanted = 4;
    std::optional<int64_t> quickestNs;
    int seen = 0;
    for (const session::Call& call : later) {
        if (call.trace != trace || call.count != 1 || call.flags & (unlikeTheRest | protocol::CallFailed))
            continue;
        const int64_t ns = call.endNs - call.executeNs;
        quickestNs = std::min(quickestNs.value_or(ns), ns);
        if (++seen == wanted)
            break;
    }
    return quickestNs;
}

} // namespace

TimedCalls timedCallsOf(const session::Session& session, const session::Run& run) {
    // An eager body has no trace.
    const auto bodyOf = [](const auto& calls) { return std::pair(calls.trace, calls.trace ? 0 : calls.object); };
    std::map<std::pair<session::Id, session::Id>, int64_t> firstNs;
    for (const session::CallTotal& total : run.callTotals) {
        if (!(total.flags & protocol::CallNested)) {
            int64_t& first = firstNs.try_emplace(bodyOf(total), total.firstNs).first->second;
            first = std::min(first, total.firstNs);
        }
    }
    TimedCalls timed;
    for (const session::SpanBlock& block : session.blocks(run.id)) {
        if (block.kind != session::SpanKind::Call || !(block.flags & protocol::CallOpsTimed))
            continue;
        const std::vector<session::Call> calls = session.calls(block);
        for (size_t at = 0; at < calls.size(); ++at) {
            const session::Call& call = calls[at];
            if (!(call.flags & protocol::CallOpsTimed))
                continue;
            const bool isWarmUp =
                call.flags & (protocol::CallMiss | protocol::CallCompiled) || call.startNs <= firstNs[bodyOf(call)];
            (isWarmUp ? timed.warmUp : timed.warm).push_back(call);
            if (const std::optional<int64_t> ns = quickestOfNext(std::span(calls).subspan(at + 1), call.trace))
                timed.untimedNs[call.id] = *ns;
        }
    }
    return timed;
}

std::vector<session::Call> typicalCalls(const TimedCalls& calls, session::Id trace) {
    constexpr int64_t most = 64;
    std::vector<session::Call> typical;
    std::ranges::copy_if(calls.warm, std::back_inserter(typical), [&](const session::Call& call) {
        return call.trace == trace && !(call.flags & protocol::CallFailed);
    });
    if (typical.empty())
        return typical;
    const auto lengthOf = [](const session::Call& call) { return call.endNs - call.executeNs; };
    std::ranges::sort(typical, {}, lengthOf);
    const int64_t medianNs = lengthOf(typical[(typical.size() - 1) / 2]);
    std::erase_if(typical, [&](const session::Call& call) { return 2 * lengthOf(call) > 3 * medianNs; });
    const int64_t spare = std::max<int64_t>(0, std::ssize(typical) - most) / 2;
    return {typical.begin() + spare, typical.end() - spare};
}

} // namespace tfscope::analysis
