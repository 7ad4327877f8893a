#pragma once

#include "session/writer.h"

#include <nlohmann/json_fwd.hpp>

namespace tfscope::recorder {

/// What the worker has said of itself so far.
struct WorkerState {
    bool started = false;
    bool interrupted = false;
    bool wantsCommit = false; ///< Somebody is waiting to see the last event.
    bool hasTraced = false;
    bool finished = false;                          ///< It will report no more.
    std::vector<std::pair<int, int>> endedChildren; ///< Each with its pid and status.
    std::string refusal;
    std::string cutShort;
    std::vector<std::string> userFiles;
};

/// Turns the channel's bytes into the rows of the writer's current run.
class EventDecoder {
public:
    explicit EventDecoder(session::SessionWriter& writer);
    ~EventDecoder();

    /// Decodes the whole frames at the start of `bytes`, and removes them.
    /// Throws formats::FormatError if the stream makes no sense, after which it cannot go on.
    void decode(std::string& bytes);

    WorkerState& state() { return m_state; }

private:
    void decodeFrame(protocol::FrameType type, std::string_view payload);
    void decodeEvent(const nlohmann::json& event, std::string_view blob);
    void decodeObservation(const nlohmann::json& event);
    bool decodeDefinition(const std::string& name, const nlohmann::json& event);
    bool decodeTracing(const std::string& name, const nlohmann::json& event, std::string_view blob);
    bool decodeStatus(const std::string& name, const nlohmann::json& event);
    int64_t sinceStart(int64_t clockNs) const;

    session::SessionWriter& m_writer;
    WorkerState m_state;
    bool m_refusedAFact = false;
    std::map<session::Id, session::Trace> m_openTraces;
    std::unique_ptr<class ProfileImporter> m_profiles;
};

} // namespace tfscope::recorder
