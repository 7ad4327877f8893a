#include "recorder/event_decoder.h"

#include "formats/format_error.h"
#include "recorder/profile_importer.h"
#include "session/error_json.h"
#include "session/facts.h"
#include "support/json_fields.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <utility>

namespace tfscope::recorder {
namespace {

// SQLite's own limit on a value is 1,000,000,000 bytes.
constexpr uint32_t maxFrameSize = 900'000'000;
// Far beyond any real run, and low enough that sums of damaged values do not overflow.
constexpr int64_t maxRunNs = int64_t{1} << 53;

template <class Record>
Record recordAt(std::string_view bytes) {
    if (bytes.size() < sizeof(Record))
        throw formats::FormatError("a record is cut off");
    Record record;
    std::memcpy(&record, bytes.data(), sizeof record);
    return record;
}

template <class Record, class Visit>
void forEachRecord(std::string_view payload, Visit visit) {
    for (; !payload.empty(); payload.remove_prefix(sizeof(Record)))
        visit(recordAt<Record>(payload));
}

int64_t boundedCount(uint64_t count) {
    return static_cast<int64_t>(std::min<uint64_t>(count, maxRunNs));
}

} // namespace

EventDecoder::EventDecoder(session::SessionWriter& writer)
    : m_writer(writer), m_profiles(std::make_unique<ProfileImporter>(writer)) {}

EventDecoder::~EventDecoder() = default;

int64_t EventDecoder::sinceStart(int64_t clockNs) const {
    return m_writer.clock().sinceStart(clockNs);
}

void EventDecoder::decode(std::string& bytes) {
    std::string_view rest = bytes;
    while (rest.size() >= sizeof(protocol::FrameHeader)) {
        const auto header = recordAt<protocol::FrameHeader>(rest);
        if (header.size > maxFrameSize)
            throw formats::FormatError(fmt::format("an event of {} bytes is too large to store", header.size));
        if (rest.size() - sizeof header < header.size)
            break;
        decodeFrame(header.type, rest.substr(sizeof header, header.size));
        rest.remove_prefix(sizeof header + header.size);
    }
    bytes.erase(0, bytes.size() - rest.size());
}

void EventDecoder::decodeFrame(protocol::FrameType type, std::string_view payload) {
    using namespace protocol;
    switch (type) {
    case FrameType::Event: {
        const auto length = recordAt<uint32_t>(payload);
        payload.remove_prefix(sizeof length);
        const support::Json event = support::parseJson(payload.substr(0, length));
        if (event.is_object() && length <= payload.size())
            decodeEvent(event, payload.substr(length));
        else
            m_writer.count("dropped_malformed_events", 1);
        return;
    }
    case FrameType::Calls:
        return forEachRecord<CallRecord>(payload, [&](const CallRecord& call) {
            m_writer.add(session::Call{boundedCount(call.id), sinceStart(call.startNs), sinceStart(call.executeNs),
                                       sinceStart(call.endNs), call.object, call.trace, call.key, call.site, call.track,
                                       call.flags, boundedCount(call.elements)});
        });
    case FrameType::Ops:
        return forEachRecord<OpRecord>(payload, [&](const OpRecord& op) {
            m_writer.add(session::Op{boundedCount(op.call), op.name, op.track, sinceStart(op.startNs),
                                     sinceStart(op.endNs), sinceStart(op.launchNs), boundedCount(op.bytes)});
        });
    case FrameType::Phases:
        return forEachRecord<PhaseRecord>(payload, [&](const PhaseRecord& phase) {
            m_writer.add(session::Phase{phase.kind, boundedCount(phase.call), phase.trace, phase.site, phase.track,
                                        sinceStart(phase.startNs), sinceStart(phase.endNs)});
        });
    }
    throw formats::FormatError(fmt::format("a frame has the unknown type {}", static_cast<uint32_t>(type)));
}

void EventDecoder::decodeEvent(const support::Json& event, std::string_view blob) {
    using namespace session;
    using namespace support;
    const std::string name = textMember(event, "event");
    if (decodeTracing(name, event, blob) || decodeDefinition(name, event) || decodeStatus(name, event))
        return;
    if (name == "observation") {
        decodeObservation(event);
    } else if (name == "eager_totals") {
        for (const Json& row : arrayMember(event, "rows")) {
            const auto at = [&](size_t index) { return toInteger(element(row, index)); };
            m_writer.add(EagerTotal{at(0), at(1), at(2), sinceStart(at(3)), sinceStart(at(4)), at(5)});
        }
    } else if (name == "profile") {
        m_profiles->import(event, blob);
    } else if (name == "programs") {
        m_profiles->importPrograms(blob);
    } else {
        m_writer.count("dropped_malformed_events", 1);
    }
}

void EventDecoder::decodeObservation(const support::Json& event) {
    using namespace support;
    const std::string kind = textMember(event, "kind");
    try {
        session::checkFact(kind, member(event, "data"));
    } catch (const RecordError& error) {
        m_writer.count("dropped_malformed_events", 1);
        if (!std::exchange(m_refusedAFact, true))
            m_writer.addNotice(
                fmt::format("After a fault in tfscope, an observation `{}` was dropped: {}.", kind, error.what()));
        return;
    }
    m_writer.add(session::Observation{0, kind, integerMember(event, "trace"), integerMember(event, "call"),
                                      integerMember(event, "site"), sinceStart(integerMember(event, "time_ns")),
                                      dumpJson(member(event, "data"))});
}

bool EventDecoder::decodeDefinition(const std::string& name, const support::Json& event) {
    using namespace session;
    using namespace support;
    const auto text = [&](const char* field) { return textMember(event, field); };
    const auto number = [&](const char* field) { return integerMember(event, field); };
    const auto line = static_cast<int>(number("line"));
    if (name == "site") {
        m_writer.add(Site{number("id"), text("file"), line, text("function"), number("caller")});
    } else if (name == "key") {
        const Json& tree = member(event, "tree");
        m_writer.addKey(number("id"), tree.is_object() ? dumpJson(tree) : "{}");
    } else if (name == "op_name") {
        m_writer.add(OpName{number("id"), text("type"), text("kind").empty() ? "op" : text("kind"), number("trace"),
                            text("node"), toTexts(member(event, "nodes")), number("site")});
    } else if (name == "object") {
        m_writer.add(FunctionObject{number("id"), number("function"), number("site"), text("origin"), text("role"),
                                    number("reduce_retracing") != 0, number("jit_compile") != 0,
                                    text("input_signature"), 1, text("model")});
    } else if (name == "function") {
        m_writer.add(Function{number("id"), text("name"), text("qualified_name"), text("file"), line,
                              number("library") != 0, text("keras_step")});
    } else if (name == "track") {
        m_writer.add(Track{number("id"), text("name"), text("kind")});
    } else if (name == "source") {
        Source source{text("file"), text("text"), number("main") != 0};
        for (const Json& first : arrayMember(event, "cells"))
            source.cells.push_back(static_cast<int>(toInteger(first)));
        m_writer.add(source);
        m_state.userFiles.push_back(source.file);
    } else if (name == "outline") {
        m_writer.addOutline(text("file"), text("outline"));
    } else {
        return false;
    }
    return true;
}

bool EventDecoder::decodeTracing(const std::string& name, const support::Json& event, std::string_view blob) {
    using namespace session;
    using namespace support;
    const auto number = [&](const char* field) { return integerMember(event, field); };
    if (name == "trace_begin") {
        Trace& trace = m_openTraces[number("id")];
        trace = {
            number("id"),   number("object"), number("key"),    number("traced_key"), textMember(event, "reason"),
            number("site"), number("call"),   number("parent"), number("track"),      sinceStart(number("time_ns"))};
        trace.endNs = trace.startNs;
        m_state.hasTraced = true;
        m_writer.add(trace);
    } else if (name == "trace_end") {
        auto open = m_openTraces.extract(number("id"));
        if (open.empty())
            return false;
        Trace& trace = open.mapped();
        trace.finished = true;
        trace.endNs = sinceStart(number("time_ns"));
        trace.ownNs = std::max<int64_t>(0, std::min(integerMember(event, "own_ns"), trace.endNs - trace.startNs));
        trace.error = toScriptError(member(event, "error"));
        trace.signature = textMember(event, "signature");
        trace.nodes = number("nodes");
        trace.retainedBytes = number("retained_bytes");
        trace.createdVariables = number("created_variables");
        m_writer.add(trace);
        m_writer.addGraph(trace.id, GraphVariant::Traced, blob, textMember(event, "details"));
    } else if (name == "run_graph") {
        m_writer.addGraph(number("trace"), GraphVariant::AsRun, blob, textMember(event, "details"));
    } else if (name == "compilation") {
        m_writer.add(Compilation{number("id"), number("trace"), textMember(event, "kind"), textMember(event, "name"),
                                 number("program"), number("key"), number("caller"), number("call"), number("site"),
                                 number("track"), sinceStart(number("start_ns")), sinceStart(number("end_ns")),
                                 boundedCount(number("runs"))});
    } else if (name == "compilation_runs") {
        m_writer.setRunsOfCompilation(number("id"), boundedCount(number("runs")));
    } else {
        return false;
    }
    return true;
}

bool EventDecoder::decodeStatus(const std::string& name, const support::Json& event) {
    using namespace session;
    using namespace support;
    RunInfo& info = m_writer.info();
    const bool isChild = m_writer.process().id != 1;
    if (name == "hello") {
        // A script that leaves TensorFlow to its children learns its version and device from them.
        for (const auto& [field, value] : {std::pair{"backend", &info.backend},
                                           {"version", &info.version},
                                           {"device", &info.device},
                                           {"python", &info.python}})
            if (event.contains(field) && (!isChild || value->empty() || textMember(event, field) == "gpu"))
                *value = textMember(event, field);
        for (const auto& [field, value] : toTextMap(member(event, "environment")))
            if (!isChild || !info.environment.contains(field))
                info.environment[field] = value;
    } else if (name == "process") {
        m_writer.process().pid = integerMember(event, "pid");
        m_writer.process().host = textMember(event, "host");
        if (event.contains("name"))
            m_writer.process().name = textMember(event, "name");
    } else if (name == "child_ended") {
        m_state.endedChildren.emplace_back(integerMember(event, "pid"), integerMember(event, "status"));
    } else if (name == "finished") {
        m_state.finished = true;
    } else if (name == "started") {
        m_state.started = true;
    } else if (name == "notice") {
        m_writer.addNotice(textMember(event, "text"));
    } else if (name == "count") {
        m_writer.count(textMember(event, "name"), std::clamp<int64_t>(integerMember(event, "value"), 0, maxRunNs));
    } else if (name == "pause") {
        info.paused = integerMember(event, "paused") != 0;
        m_writer.clock().setPaused(info.paused, integerMember(event, "time_ns"));
        m_state.wantsCommit = true;
    } else if (name == "refusal") {
        m_state.refusal = textMember(event, "text");
    } else if (name == "cut_short") {
        m_state.cutShort = m_state.cutShort == "fault" ? "fault" : textMember(event, "reason");
    } else if (name == "exit") {
        info.error = toScriptError(member(event, "error"));
        info.endFile = textMember(event, "file");
        info.endLine = static_cast<int>(integerMember(event, "line"));
        m_state.interrupted = integerMember(event, "interrupted") != 0;
    } else {
        return false;
    }
    return true;
}

} // namespace tfscope::recorder
