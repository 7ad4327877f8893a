// Profiles built from the schema, for what cannot be had from a real run here: GPU planes, and damage.

#include "formats/format_error.h"
#include "formats/xspace.h"
#include "hlo.pb.h"
#include "recorder/profile_importer.h"
#include "session/writer.h"
#include "xspace.pb.h"

#include <QTemporaryDir>
#include <QTest>
#include <nlohmann/json.hpp>
#include <variant>

using namespace tfscope;

namespace {

using Stats = std::vector<std::pair<std::string, std::variant<int64_t, std::string>>>;

/// The profile's clock reads 0 when the protocol's reads this.
constexpr int64_t clockOffset = 1'000'000;

class Line {
public:
    Line(proto::XPlane& plane, int64_t id, const std::string& name) : m_plane(plane), m_line(*plane.add_lines()) {
        m_line.set_id(id);
        m_line.set_name(name);
    }

    Line& add(const std::string& name, int64_t startNs, int64_t endNs, const Stats& stats = {}) {
        proto::XEvent& event = *m_line.add_events();
        event.set_metadata_id(m_plane.event_metadata_size() + 1);
        (*m_plane.mutable_event_metadata())[event.metadata_id()].set_name(name);
        event.set_offset_ps(startNs * 1000);
        event.set_duration_ps((endNs - startNs) * 1000);
        for (const auto& [key, value] : stats) {
            proto::XStat& stat = *event.add_stats();
            stat.set_metadata_id(intern(m_plane, key));
            if (const auto* text = std::get_if<std::string>(&value))
                stat.set_ref_value(intern(m_plane, *text));
            else
                stat.set_int64_value(std::get<int64_t>(value));
        }
        return *this;
    }

    static int64_t intern(proto::XPlane& plane, const std::string& text) {
        const int64_t id = plane.stat_metadata_size() + 1;
        (*plane.mutable_stat_metadata())[id].set_name(text);
        return id;
    }

private:
    proto::XPlane& m_plane;
    proto::XLine& m_line;
};

proto::XPlane& addPlane(proto::XSpace& space, const std::string& name) {
    proto::XPlane& plane = *space.add_planes();
    plane.set_name(name);
    return plane;
}

/// Call 7 of trace 3 runs on track 1, from 100 to 900, as step 55.
proto::XPlane& addHost(proto::XSpace& space) {
    proto::XPlane& host = addPlane(space, "/host:CPU");
    Line(host, 1, "python")
        .add("tfscope_clock", 10, 20, {{"at", clockOffset + 10}})
        .add("tfscope_thread", 30, 40, {{"track", 1}})
        .add("EagerExecute", 110, 890, {{"is_func", 1}})
        .add("FunctionRun", 120, 130, {{"id", 55}});
    return host;
}

nlohmann::json profileEvent(bool first = false, bool xla = false, int64_t endNs = clockOffset + 900) {
    const nlohmann::json call{
        {"call", 7},       {"trace", 3},     {"track", 1}, {"site", 0}, {"start_ns", clockOffset + 100},
        {"end_ns", endNs}, {"first", first}, {"xla", xla}};
    nlohmann::json event = nlohmann::json::parse(R"({"eager_ops": [], "dataset_ops": {}, "traces": [{"trace": 3,
        "origins": {"Relu": ["MatMul", "Relu"], "load": ["load"], "inner": ["inner"]},
        "paths": {"add": "f::add", "Tanh": "f::Tanh"}}]})");
    event.update({{"start_ns", clockOffset}, {"end_ns", clockOffset + 2000}, {"calls", nlohmann::json::array({call})}});
    return event;
}

struct Imported {
    QStringList ops;
    QStringList phases;
    std::map<std::string, int64_t> counters;
};

Imported import(const std::vector<std::pair<nlohmann::json, std::string>>& profiles) {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("profile.tfscope").toStdString();
    {
        session::SessionWriter writer(path);
        session::RunInfo info;
        info.originNs = clockOffset;
        writer.beginRun(info);
        writer.add(session::Track{1, "MainThread", "python"});
        recorder::ProfileImporter importer(writer);
        for (const auto& [event, bytes] : profiles)
            importer.import(event, bytes);
        writer.endRun();
    }
    const session::Session session(path);
    const auto run = session.run();
    Imported imported;
    imported.counters = run->counters;
    session.forEachOp(1, [&](const session::Op& op) {
        const session::OpName& name = run->opName(op.name);
        std::string text = run->track(op.track).name + " | " + name.kind + " " + name.type + " |";
        for (const std::string& node : name.nodes)
            text += " " + node;
        imported.ops << QString::fromStdString(text) + QString(" | call %1 | %2-%3 | launch %4 | %5 B")
                                                           .arg(op.call)
                                                           .arg(op.startNs)
                                                           .arg(op.endNs)
                                                           .arg(op.launchNs)
                                                           .arg(op.bytes);
        return true;
    });
    session.forEachPhase(1, [&](const session::Phase& phase) {
        if (phase.kind != protocol::PhaseKind::Sampled) {
            imported.phases << QString("%1 %2-%3")
                                   .arg(phase.kind == protocol::PhaseKind::Compile ? "compile" : "optimize")
                                   .arg(phase.startNs)
                                   .arg(phase.endNs);
        }
        return true;
    });
    imported.ops.sort();
    return imported;
}

proto::XSpace gpuProfile() {
    proto::XSpace space;
    Line(addHost(space), 2, "tf_Compute/99")
        .add("ExecutorState::Process", 200, 500, {{"id", 55}})
        .add("load:_Recv", 210, 250)
        .add("cuMemcpyHtoDAsync_v2", 220, 230, {{"correlation_id", 1}})
        .add("Relu:_FusedMatMul", 300, 400)
        .add("cuMemsetD32Async", 310, 320, {{"correlation_id", 2}})
        .add("cuLaunchKernel", 330, 340, {{"correlation_id", 3}});
    proto::XPlane& gpu = addPlane(space, "/device:GPU:0");
    Line(gpu, 14, "Stream #14(MemcpyH2D)")
        .add("MemcpyH2D", 240, 290,
             {{"correlation_id", 1}, {"memcpy_details", "kind_src:pinned kind_dst:device size:4096 dest:0 async:1"}});
    Line(gpu, 13, "Stream #13(Compute)")
        .add("Memset", 350, 360, {{"correlation_id", 2}, {"memset_details", "kind:device num_bytes:64 async:1"}})
        .add("ampere_sgemm", 950, 1500, {{"correlation_id", 3}, {"kernel_details", "regs:32"}})
        .add("orphan_kernel", 600, 610, {{"correlation_id", 4}, {"tf_op", "inner:Tanh"}});
    Line(gpu, 99, "TensorFlow Ops").add("Relu:_FusedMatMul", 350, 1500);
    return space;
}

void addFusionProgram(proto::XSpace& space) {
    proto::HloProto hlo;
    proto::HloModule& module = *hlo.mutable_hlo_module();
    module.set_name("cluster");
    proto::HloComputation& fused = *module.add_computations();
    fused.set_id(1);
    fused.add_instructions()->mutable_metadata()->set_op_name("StatefulPartitionedCall/add");
    proto::HloInstruction& fusion = *module.add_computations()->add_instructions();
    fusion.set_name("fusion.1");
    fusion.set_opcode("fusion");
    fusion.add_called_computation_ids(1);
    fusion.mutable_metadata()->set_op_name("Tanh;StatefulPartitionedCall/Tanh");

    proto::XPlane& metadata = addPlane(space, "/host:metadata");
    proto::XStat& stat = *(*metadata.mutable_event_metadata())[1].add_stats();
    stat.set_metadata_id(Line::intern(metadata, "Hlo Proto"));
    stat.set_bytes_value(hlo.SerializeAsString());
}

} // namespace

class ProfileTest : public QObject {
    Q_OBJECT

private slots:
    void tiesGpuActivityToTheOpThatLaunchedIt() {
        QCOMPARE(
            import({{profileEvent(), gpuProfile().SerializeAsString()}}).ops,
            QStringList({
                "GPU:0 Stream #13(Compute) | fill Memset | MatMul Relu | call 7 | 350-360 | launch 310 | 64 B",
                "GPU:0 Stream #13(Compute) | kernel ampere_sgemm | MatMul Relu | call 7 | 950-1500 | launch 330 | 0 B",
                "GPU:0 Stream #13(Compute) | kernel orphan_kernel | inner | call 7 | 600-610 | launch 0 | 0 B",
                "GPU:0 Stream #14(MemcpyH2D) | copy MemcpyH2D | load | call 7 | 240-290 | launch 220 | 4096 B",
                "tf_Compute 1 | op _FusedMatMul | MatMul Relu | call 7 | 300-400 | launch 0 | 0 B",
                "tf_Compute 1 | op _Recv | load | call 7 | 210-250 | launch 0 | 0 B",
            }));
    }

    void mapsAnXlaKernelToItsNodes() {
        proto::XSpace space;
        addFusionProgram(space);
        Line(addHost(space), 2, "tf_Compute/99")
            .add("ExecutorState::Process", 200, 850, {{"id", 55}})
            .add("load:ReadVariableOp", 210, 220)
            .add("inner:StatefulPartitionedCall", 250, 840)
            .add("GpuCompiler::Compile", 300, 700)
            .add("cuLaunchKernel", 750, 760, {{"correlation_id", 1}});
        Line(addPlane(space, "/device:GPU:0"), 13, "Stream #13(Compute)")
            .add("fusion_1", 770, 800, {{"correlation_id", 1}, {"hlo_op", "fusion.1"}, {"hlo_module", "cluster"}});
        const Imported imported = import({{profileEvent(true, true), space.SerializeAsString()}});
        QCOMPARE(
            imported.ops,
            QStringList(
                {"GPU:0 Stream #13(Compute) | kernel fusion_1 | f::Tanh f::add | call 7 | 770-800 | launch 750 | 0 B",
                 "tf_Compute 1 | op ReadVariableOp | load | call 7 | 210-220 | launch 0 | 0 B"}));
        QCOMPARE(imported.phases, QStringList("optimize 100-210"));
    }

    void leavesOutWhatTheAutotunerTried() {
        nlohmann::json event = profileEvent(true, true);
        event["calls"][0]["compiled_until"] = clockOffset + 700;
        proto::XSpace space;
        addFusionProgram(space);
        Line(addHost(space), 2, "tf_Compute/99")
            .add("ExecutorState::Process", 200, 850, {{"id", 55}})
            .add("inner:StatefulPartitionedCall", 250, 840)
            .add("cuLaunchKernel", 400, 410, {{"correlation_id", 1}})
            .add("cuLaunchKernel", 750, 760, {{"correlation_id", 2}});
        Line(addPlane(space, "/device:GPU:0"), 13, "Stream #13(Compute)")
            .add("tried", 420, 450, {{"correlation_id", 1}, {"hlo_op", "fusion.1"}, {"hlo_module", "cluster"}})
            .add("chosen", 770, 800, {{"correlation_id", 2}, {"hlo_op", "fusion.1"}, {"hlo_module", "cluster"}});
        const QStringList kernels = import({{event, space.SerializeAsString()}}).ops.filter("kernel");
        QCOMPARE(kernels.size(), 1);
        QVERIFY(kernels[0].contains("kernel chosen"));
    }

    void keepsTheWarningOfDroppedGpuEvents() {
        proto::XSpace space = gpuProfile();
        space.add_warnings("12 GPU events were dropped");
        QCOMPARE(formats::decodeXSpace(space.SerializeAsString()).errors.at(0), "12 GPU events were dropped");
    }

    void followsACallAcrossSlicesAndIgnoresConstantFolding() {
        proto::XSpace first;
        Line(addHost(first), 2, "tf_Compute/99")
            .add("ExecutorState::Process", 140, 160, {{"id", -1}})
            .add("load:Mul", 145, 155);
        proto::XSpace second;
        proto::XPlane& host = addPlane(second, "/host:CPU");
        Line(host, 5, "watchdog").add("tfscope_clock", 0, 5, {{"at", clockOffset + 500}});
        // The Process around it was still open when the profile ended.
        Line(host, 2, "tf_Compute/99").add("Relu:Relu", 100, 150).add("stranger:Mul", 160, 170);
        const Imported imported = import({{profileEvent(true, false, 0), first.SerializeAsString()},
                                          {profileEvent(true), second.SerializeAsString()}});
        QCOMPARE(imported.ops, QStringList("tf_Compute 1 | op Relu | MatMul Relu | call 7 | 600-650 | launch 0 | 0 B"));
        QCOMPARE(imported.phases, QStringList("optimize 100-600"));
    }

    void countsWhatItCannotRead() {
        const std::string whole = gpuProfile().SerializeAsString();
        QVERIFY_THROWS_EXCEPTION(formats::FormatError, formats::decodeXSpace(whole.substr(0, whole.size() - 1)));
        proto::XSpace unmarked;
        addPlane(unmarked, "/host:CPU");
        const Imported imported = import({{profileEvent(), "\xff\xff"},
                                          {profileEvent(), unmarked.SerializeAsString()},
                                          {nlohmann::json::object(), whole}});
        QCOMPARE(imported.counters.at("dropped_profiles"), 3);
        QVERIFY(imported.ops.isEmpty());
    }

    void survivesEveryDamagedByte() {
        const std::string whole = gpuProfile().SerializeAsString();
        std::vector<std::pair<nlohmann::json, std::string>> profiles;
        for (size_t at = 0; at < whole.size(); ++at)
            profiles.emplace_back(profileEvent(true), whole).second[at] ^= 0x55;
        const int64_t dropped = import(profiles).counters.at("dropped_profiles");
        QVERIFY(dropped > 0 && dropped < std::ssize(profiles));
    }
};

QTEST_GUILESS_MAIN(ProfileTest)
#include "profile_test.moc"
