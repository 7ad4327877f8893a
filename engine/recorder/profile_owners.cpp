#include "recorder/profile_owners.h"

#include "formats/format_error.h"
#include "recorder/profile_events.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace tfscope::recorder {

using formats::ProfileEvent;
using formats::ProfileLine;
using session::Id;

namespace {

constexpr int64_t latestClockNs = int64_t{1} << 60;
/// The step under which Grappler runs the ops that it folds.
constexpr int64_t foldingStep = -1;

int64_t clockTime(const nlohmann::json& value) {
    return std::clamp<int64_t>(value.get<int64_t>(), 0, latestClockNs);
}

EventOwner ownerOfKind(EventOwner::Kind kind, Id call = 0, Id trace = 0) {
    return {kind, call, trace, {}, {}, 0};
}

} // namespace

EventOwner ownerOf(const TimedCall* call) {
    return call ? ownerOfKind(EventOwner::Graph, call->id, call->trace) : ownerOfKind(EventOwner::Graph);
}

ProfileOwners::ProfileOwners(const nlohmann::json& event, const formats::Profile& profile, Known& known)
    : m_known(known), m_startNs(clockTime(event.at("start_ns"))), m_endNs(clockTime(event.at("end_ns"))),
      m_steps(known.stepsStillRunning) {
    for (const auto& row : event.at("calls")) {
        const int64_t end = clockTime(row.at("end_ns"));
        const TimedCall call{.id = row.at("call"),
                             .trace = row.at("trace"),
                             .track = row.at("track"),
                             .site = row.at("site"),
                             .startNs = clockTime(row.at("start_ns")),
                             .endNs = end ? end : stillRunning,
                             .first = row.at("first"),
                             .xla = row.at("xla"),
                             .compiledUntil = row.value("compiled_until", int64_t{0})};
        m_calls[{call.track, call.startNs}] = call;
    }
    for (const auto& row : event.at("eager_ops"))
        m_eagerOps[{row.at(0), clockTime(row.at(1))}] = {clockTime(row.at(2)), row.at(3), row.at(4)};
    for (const auto& plane : profile.planes) {
        for (const ProfileLine& line : plane.lines) {
            if (plane.name.starts_with("/host:"))
                m_hostLines.push_back(&line);
        }
    }
    readMarkers();
    // Twice, since a function that an op calls is on another line than the step of that op.
    for (int round = 0; round < 2; ++round) {
        for (const ProfileLine* line : m_hostLines)
            walkNested<EventOwner>(*line, [&](const ProfileEvent& each, auto& owner) { follow(*line, each, owner); });
    }
}

void ProfileOwners::readMarkers() {
    std::optional<int64_t> offset;
    for (const ProfileLine* line : m_hostLines) {
        for (const ProfileEvent& event : line->events) {
            if (event.name == "tfscope_clock") {
                // The clock was read just after the event began, so the least difference is the truest.
                const int64_t at = std::clamp<int64_t>(event.number("at").value_or(0), 0, latestClockNs);
                offset = std::min(offset.value_or(stillRunning), at - event.startNs);
            } else if (event.name == "tfscope_thread") {
                m_known.threadTracks[line->id] = event.number("track").value_or(0);
            }
        }
    }
    if (!offset)
        throw formats::FormatError("The profile has no clock marker.");
    m_offsetNs = *offset;
}

Id ProfileOwners::threadTrack(const ProfileLine& line) const {
    const auto found = m_known.threadTracks.find(line.id);
    return found == m_known.threadTracks.end() ? 0 : found->second;
}

template <typename Span>
const Span* ProfileOwners::covering(const Spans<Span>& spans, const ProfileLine& line,
                                    const ProfileEvent& event) const {
    const Id track = threadTrack(line);
    const int64_t middle = m_offsetNs + event.startNs + (event.endNs - event.startNs) / 2;
    // Spans of one thread nest only a little, as when an eager body calls a gradient function.
    auto found = spans.upper_bound({track, middle});
    for (int tries = 0; tries < 8 && found != spans.begin() && (--found)->first.first == track; ++tries) {
        if (found->second.endNs >= middle)
            return &found->second;
    }
    return nullptr;
}

const TimedCall* ProfileOwners::callAround(const ProfileLine& line, const ProfileEvent& event) const {
    return covering(m_calls, line, event);
}

const TimedEagerOp* ProfileOwners::eagerOpAround(const ProfileLine& line, const ProfileEvent& event) const {
    return covering(m_eagerOps, line, event);
}

const TimedCall* ProfileOwners::onlyCall(const ProfileEvent& event,
                                         const std::function<bool(const TimedCall&)>& fits) const {
    const int64_t time = m_offsetNs + event.startNs;
    const TimedCall* only = nullptr;
    for (auto first = m_calls.begin(); first != m_calls.end();) {
        const Id track = first->first.first;
        auto found = m_calls.upper_bound({track, time});
        for (int tries = 0; tries < 8 && found != first; ++tries) {
            const TimedCall& call = (--found)->second;
            if (time <= call.endNs && call.trace && fits(call) && std::exchange(only, &call))
                return nullptr;
        }
        first = m_calls.upper_bound({track, stillRunning});
    }
    return only;
}

void ProfileOwners::follow(const ProfileLine& line, const ProfileEvent& event, EventOwner& owner) {
    if (event.name == "EagerExecute") {
        owner = ownerOf(callAround(line, event));
        if (event.number("is_func") == 0) {
            const TimedEagerOp* op = eagerOpAround(line, event);
            owner = {EventOwner::Eager, owner.call, 0, {}, event.text("eager_op"), op ? op->site : 0};
        }
    } else if (event.name.starts_with("InstantiatedCapturedFunction::")) {
        owner = ownerOfKind(EventOwner::Dataset);
    } else if (event.name == "FunctionRun") {
        // The EagerExecute around it is missing if the profile was cut before it ended.
        if (const TimedCall* call = callAround(line, event); call && owner.kind == EventOwner::Unknown)
            owner = ownerOf(call);
        m_steps[event.number("id").value_or(0)] = owner;
    } else if (event.name == "ExecutorState::Process") {
        const int64_t step = event.number("id").value_or(foldingStep);
        if (step == foldingStep)
            owner = ownerOfKind(EventOwner::Folding);
        else if (const auto known = m_steps.find(step); known != m_steps.end())
            owner = known->second;
        owner.step = step;
    }
}

void ProfileOwners::keepStepsOf(const std::set<Id>& calls) {
    m_known.stepsStillRunning.clear();
    for (const auto& [step, owner] : m_steps) {
        if (calls.contains(owner.call) && owner.kind == EventOwner::Graph)
            m_known.stepsStillRunning[step] = ownerOfKind(EventOwner::Graph, owner.call, owner.trace);
    }
}

} // namespace tfscope::recorder
