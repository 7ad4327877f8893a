#include "target.h"

#include "formats/format_error.h"
#include "formats/xspace.h"
#include "recorder/event_decoder.h"
#include "xspace.pb.h"

#include <filesystem>
#include <fmt/core.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

namespace tfscope::fuzz {
namespace {

std::string frameOf(protocol::FrameType type, std::string_view payload) {
    const protocol::FrameHeader header{static_cast<uint32_t>(payload.size()), type};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
}

template <class Record>
std::string frameOf(const Record& record) {
    return frameOf(Record::frameType, {reinterpret_cast<const char*>(&record), sizeof record});
}

std::string eventFrame(std::string_view json, std::string_view blob = {}) {
    const auto length = static_cast<uint32_t>(json.size());
    return frameOf(protocol::FrameType::Event,
                   std::string(reinterpret_cast<const char*>(&length), sizeof length).append(json).append(blob));
}

/// Records the stream and reads it back, so that whatever the decoder lets through also meets the session's readers.
std::shared_ptr<const session::Run> recordStream(std::string stream) {
    const std::filesystem::path folder =
        access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
    const std::string path = folder / fmt::format("fuzz-{}.tfscope", getpid());
    {
        session::SessionWriter writer(path);
        writer.beginRun({});
        recorder::EventDecoder(writer).decode(stream);
        writer.endRun();
    }
    const session::Session session(path);
    std::filesystem::remove(path);
    auto run = session.run();
    for (const auto& [id, trace] : run->traces) {
        session.graphDetails(1, id);
        run->place(run->site(trace.site).file, static_cast<int>(run->stack(trace.site).size()));
    }
    session.forEachCall(1, [&](const session::Call& call) { return session.opsOfCall(1, call.id).size() < 100; });
    run->outcome();
    return run;
}

constexpr const char* profileEvent = R"({"event":"profile","start_ns":1000,"end_ns":90000,"eager_ops":[],
    "calls":[{"call":1,"trace":1,"track":1,"site":1,"start_ns":2000,"end_ns":80000,"first":true,"xla":false}],
    "traces":[{"trace":1,"origins":{"add":["add"]},"paths":{}}],"dataset_ops":{}})";

constexpr const char* xspaceText = R"(
    planes {
      name: "/host:CPU"
      lines { id: 1 name: "python"
        events { metadata_id: 1 stats { metadata_id: 1 int64_value: 1000 } }
        events { metadata_id: 2 offset_ps: 1000 stats { metadata_id: 2 int64_value: 1 } }
        events { metadata_id: 3 offset_ps: 2000000 duration_ps: 60000000 stats { metadata_id: 3 int64_value: 7 } }
        events { metadata_id: 4 offset_ps: 3000000 duration_ps: 50000000 stats { metadata_id: 3 int64_value: 7 } }
        events { metadata_id: 5 offset_ps: 4000000 duration_ps: 9000000 }
        events { metadata_id: 6 offset_ps: 5000000 duration_ps: 1000000 stats { metadata_id: 4 uint64_value: 9 } } }
      event_metadata { key: 1 value { name: "tfscope_clock" } }
      event_metadata { key: 2 value { name: "tfscope_thread" } }
      event_metadata { key: 3 value { name: "FunctionRun" } }
      event_metadata { key: 4 value { name: "ExecutorState::Process" } }
      event_metadata { key: 5 value { name: "add:AddV2" } }
      event_metadata { key: 6 value { name: "cuLaunchKernel" } }
      stat_metadata { key: 1 value { name: "at" } }
      stat_metadata { key: 2 value { name: "track" } }
      stat_metadata { key: 3 value { name: "id" } }
      stat_metadata { key: 4 value { name: "correlation_id" } }
    }
    planes {
      name: "/device:GPU:0"
      lines { id: 13 name: "Stream #13"
        events { metadata_id: 1 offset_ps: 8000000 duration_ps: 2000000 stats { metadata_id: 1 uint64_value: 9 }
                 stats { metadata_id: 2 str_value: "kind_src:pinned size:4096" } } }
      event_metadata { key: 1 value { name: "MemcpyH2D" } }
      stat_metadata { key: 1 value { name: "correlation_id" } }
      stat_metadata { key: 2 value { name: "memcpy_details" } }
    })";

std::string xspaceSeed() {
    proto::XSpace space;
    if (!google::protobuf::TextFormat::ParseFromString(xspaceText, &space))
        throw std::logic_error("the XSpace seed does not fit the schema");
    return space.SerializeAsString();
}

} // namespace

Target eventsTarget() {
    std::string stream;
    for (const char* json :
         {R"({"event":"hello","backend":"embedded","environment":{"Python":"3.11"}})",
          R"({"event":"source","file":"/a.ipynb","text":"f(1)\n","main":true,"cells":[1]})",
          R"({"event":"site","id":1,"file":"/a.ipynb","line":1,"function":"f","caller":0})",
          R"({"event":"track","id":1,"name":"main","kind":"python"})",
          R"({"event":"function","id":1,"name":"f","file":"/a.ipynb","line":1})",
          R"({"event":"object","id":1,"function":1,"site":1,"origin":"user"})",
          R"({"event":"key","id":1,"tree":{"parameters":[{"name":"x","type":{"kind":"list","items":[
                 {"kind":"tensor","shape":[2,null]}]}}],"context":{"device":"cpu"}}})",
          R"({"event":"trace_begin","id":1,"object":1,"key":1,"site":1,"time_ns":5})",
          R"({"event":"trace_end","id":1,"time_ns":9,"details":{"sites":{"":[1]},"constants":[{"bytes":7}]}})",
          R"({"event":"op_name","id":1,"type":"Add","trace":1,"nodes":["add"]})",
          R"({"event":"eager_totals","rows":[[1,2,3,4,5,6]]})",
          R"({"event":"observation","kind":"object_died","data":{"eq":2}})",
          R"({"event":"count","name":"dropped_ops","value":3})",
          R"({"event":"exit","error":{"type":"E","message":"in user code E: x","frames":[["/a.ipynb",1,"f"]]}})"})
        stream += eventFrame(json);
    stream += frameOf(protocol::CallRecord{1, 2, 10, 20, 4, 1, 1, 0, 1, 1, protocol::CallMiss});
    stream += frameOf(protocol::OpRecord{1, 11, 12, 0, 8, 1, 1});
    stream += frameOf(protocol::PhaseRecord{0, 0, 1, protocol::PhaseKind::Import, 1, 1, 0});
    return {"events", {stream, eventFrame(profileEvent, xspaceSeed())}, [](std::string_view bytes) {
                const auto run = recordStream(std::string(bytes));
                return run->traces.size() + run->opTotals.size();
            }};
}

Target xspaceTarget() {
    return {"xspace", {xspaceSeed()}, [](std::string_view bytes) {
                formats::decodeXSpace(bytes);
                return recordStream(eventFrame(profileEvent, bytes))->opTotals.size();
            }};
}

} // namespace tfscope::fuzz
