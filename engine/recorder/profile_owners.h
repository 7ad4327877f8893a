#pragma once

// How an event finds its call: the probe says when each timed call ran and on which thread. On that thread, the event
// FunctionRun names a step, and on any thread each op lies inside an ExecutorState::Process of its step. A GPU
// activity shares a correlation id with its launch, which lies inside an op. XLA's events on the CPU name no step,
// and go by time.

#include "formats/xspace.h"
#include "session/run.h"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <limits>
#include <map>
#include <set>

namespace tfscope::recorder {

constexpr int64_t stillRunning = std::numeric_limits<int64_t>::max();

/// Times here are on the protocol's clock.
struct TimedCall {
    session::Id id = 0;
    session::Id trace = 0;
    session::Id track = 0;
    session::Id site = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
    bool first = false;
    bool xla = false;
    int64_t compiledUntil = 0;
};

struct TimedEagerOp {
    int64_t endNs = 0;
    session::Id site = 0;
    int64_t bytes = 0;
};

/// On whose behalf an event ran.
struct EventOwner {
    enum Kind {
        Unknown,
        Graph,   ///< With no `call`, a run that is not being timed.
        Eager,   ///< An eager op, which TensorFlow may run as a one-node function.
        Dataset, ///< A function of tf.data's.
        Folding,
    };

    Kind kind = Unknown;
    session::Id call = 0;
    session::Id trace = 0;
    std::string_view node;
    std::string_view type;
    session::Id site = 0;
    int64_t step = 0;
};

EventOwner ownerOf(const TimedCall* call);

/// Finds the owners of one profile's events.
class ProfileOwners {
public:
    /// What one profile leaves for the next.
    struct Known {
        std::map<int64_t, session::Id> threadTracks; ///< By line.
        std::map<int64_t, EventOwner> stepsStillRunning;
    };
    /// By track and start.
    template <typename Span>
    using Spans = std::map<std::pair<session::Id, int64_t>, Span>;

    /// Of a `profile` event and its profile. Throws FormatError.
    ProfileOwners(const nlohmann::json& event, const formats::Profile& profile, Known& known);

    int64_t startNs() const { return m_startNs; }
    int64_t endNs() const { return m_endNs; }
    /// From the profile's clock to the protocol's.
    int64_t offsetNs() const { return m_offsetNs; }
    const std::vector<const formats::ProfileLine*>& hostLines() const { return m_hostLines; }
    const Spans<TimedCall>& calls() const { return m_calls; }
    /// 0 unless it is a thread of the script's.
    session::Id threadTrack(const formats::ProfileLine& line) const;

    /// These began on the line's thread, and cover the middle of the event.
    const TimedCall* callAround(const formats::ProfileLine& line, const formats::ProfileEvent& event) const;
    const TimedEagerOp* eagerOpAround(const formats::ProfileLine& line, const formats::ProfileEvent& event) const;
    /// The call that was running when the event began, if it was the only one that `fits`.
    const TimedCall* onlyCall(const formats::ProfileEvent& event,
                              const std::function<bool(const TimedCall&)>& fits) const;

    /// Works out the event's owner from that of the event around it, and notes which steps it starts.
    void follow(const formats::ProfileLine& line, const formats::ProfileEvent& event, EventOwner& owner);
    /// For the calls that go on in the next profile.
    void keepStepsOf(const std::set<session::Id>& calls);

private:
    void readMarkers();
    template <typename Span>
    const Span* covering(const Spans<Span>& spans, const formats::ProfileLine& line,
                         const formats::ProfileEvent& event) const;

    Known& m_known;
    int64_t m_startNs = 0;
    int64_t m_endNs = 0;
    int64_t m_offsetNs = 0;
    std::vector<const formats::ProfileLine*> m_hostLines;
    Spans<TimedCall> m_calls;
    Spans<TimedEagerOp> m_eagerOps;
    std::map<int64_t, EventOwner> m_steps;
};

} // namespace tfscope::recorder
