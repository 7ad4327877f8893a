#pragma once

// Sessions whose spans have known lengths, for the tests of timing and of the Compare view.

#include "session/writer.h"

#include "graph.pb.h"

#include <QTemporaryDir>

namespace tfscope::testing {

using session::Id;

inline constexpr int64_t us = 1'000;
inline constexpr int64_t ms = 1'000'000;

/// Writes runs of one function, `step`, called from line 20. Each span starts where the last one ended.
class KnownSpans {
public:
    static constexpr Id callSite = 1, loopSite = 2, bodySite = 3;
    static constexpr Id pythonTrack = 1, gpuTrack = 2;

    KnownSpans() : m_writer(std::make_unique<session::SessionWriter>(path())) {}

    std::string path() const { return m_folder.filePath("known.tfscope").toStdString(); }
    session::SessionWriter& writer() { return *m_writer; }

    void begin(const std::string& mode) {
        m_writer->beginRun(
            {.mode = mode, .script = "/study/train.py", .backend = "tensorflow", .version = "2.19.1", .device = "cpu"});
        m_now = m_calls = m_trace = 0;
        m_opNames.clear();
        m_eager = mode == "eager";
        m_writer->add(session::Site{callSite, "/study/train.py", 20, "<module>"});
        m_writer->add(session::Site{loopSite, "/study/train.py", 19, "<module>"});
        m_writer->add(session::Site{bodySite, "/study/train.py", 9, "step"});
        m_writer->add(session::Track{pythonTrack, "MainThread", "python"});
        m_writer->add(session::Track{gpuTrack, "stream 7", "gpu"});
        m_writer->add(session::Function{1, "step", "step", "/study/train.py", 8});
        m_writer->add(session::FunctionObject{.id = 1, .function = 1, .origin = "user"});
    }

    void end(session::Ending ending = session::Ending::Exited) {
        m_writer->info().durationNs = m_now;
        m_writer->info().ending = ending;
        m_writer->info().status = 0;
        m_writer->endRun();
    }

    /// Closes the file, and opens it for reading.
    std::unique_ptr<session::Session> open() {
        m_writer.reset();
        return std::make_unique<session::Session>(path());
    }

    void python(int64_t ns) { m_now += ns; }

    void phase(protocol::PhaseKind kind, int64_t ns, Id site = 0) {
        m_writer->add(session::Phase{kind, 0, 0, site, pythonTrack, m_now, m_now + ns});
        m_now += ns;
    }

    void calls(int count, int64_t beforeNs, int64_t executeNs, uint32_t flags = 0) {
        for (int i = 0; i < count; ++i) {
            m_writer->add(session::Call{++m_calls, m_now, m_now + beforeNs, m_now + beforeNs + executeNs, 1, m_trace, 0,
                                        callSite, pythonTrack, flags | (m_eager ? protocol::CallEager : 0U)});
            m_now += beforeNs + executeNs;
        }
    }

    /// A call that traces, and optimises during the first part of its execution.
    void tracingCall(int64_t traceNs, int64_t executeNs, int64_t optimizeNs = 0) {
        m_writer->add(session::Trace{.id = ++m_trace,
                                     .object = 1,
                                     .reason = "call",
                                     .site = callSite,
                                     .call = m_calls + 1,
                                     .track = pythonTrack,
                                     .startNs = m_now,
                                     .finished = true,
                                     .endNs = m_now + traceNs});
        if (optimizeNs)
            m_writer->add(session::Phase{protocol::PhaseKind::Optimize, m_calls + 1, m_trace, 0, pythonTrack,
                                         m_now + traceNs, m_now + traceNs + optimizeNs});
        calls(1, traceNs, executeNs, protocol::CallMiss);
    }

    struct TimedOp {
        std::string type;
        int64_t ns = 0;
        std::vector<std::string> nodes;
        bool onGpu = false;
    };

    /// A call whose ops run one after another, each after a gap.
    void timedCall(int64_t beforeNs, int64_t gapNs, const std::vector<TimedOp>& ops) {
        int64_t at = m_now + beforeNs;
        for (const TimedOp& op : ops) {
            const std::string node = op.nodes.empty() ? "" : op.nodes.back();
            const auto [name, fresh] = m_opNames.try_emplace(op.type + node, m_opNames.size() + 1);
            if (fresh)
                m_writer->add(session::OpName{name->second, op.type, op.onGpu ? "kernel" : "op", m_trace, node,
                                              op.nodes, bodySite});
            m_writer->add(session::Op{m_calls + 1, name->second, op.onGpu ? gpuTrack : pythonTrack, at + gapNs,
                                      at + gapNs + op.ns});
            at += op.onGpu ? 0 : gapNs + op.ns;
        }
        calls(1, beforeNs, at - m_now - beforeNs, protocol::CallOpsTimed);
    }

    /// Each node is its name, its type and its inputs.
    void graph(session::GraphVariant variant, const std::vector<std::vector<std::string>>& nodes,
               std::string_view details = "{}") {
        proto::GraphDef definition;
        for (const std::vector<std::string>& words : nodes) {
            proto::NodeDef& node = *definition.add_node();
            node.set_name(words[0]);
            node.set_op(words[1]);
            for (size_t i = 2; i < words.size(); ++i)
                node.add_input(words[i]);
        }
        m_writer->addGraph(m_trace, variant, definition.SerializeAsString(), details);
    }

    /// A dense layer with one unused op and one constant expression: 30 µs as a graph, 100 µs eagerly, 7 ms to trace.
    void denseLayerComparison() {
        begin("graph");
        tracingCall(7 * ms, 30 * us);
        graph(session::GraphVariant::Traced, {{"x", "Placeholder"},
                                              {"w", "Const"},
                                              {"unused", "MatMul", "x", "x"},
                                              {"scaled", "Mul", "w", "w"},
                                              {"product", "MatMul", "x", "scaled"},
                                              {"biased", "BiasAdd", "product", "w"},
                                              {"active", "Relu", "biased"},
                                              {"total", "Sum", "active"},
                                              {"Identity", "Identity", "total"}});
        graph(session::GraphVariant::AsRun, {{"scaled", "Const"}, {"active", "_FusedMatMul"}, {"total", "Sum"}},
              R"({"origins": {"scaled": ["scaled"], "active": ["product", "biased", "active"], "total": ["total"]}})");
        timedCall(10 * us, 2 * us,
                  {{"_FusedMatMul", 40 * us, {"product", "biased", "active"}},
                   {"Sum", 20 * us, {"total"}},
                   {"gemm", 25 * us, {"active"}, true}});
        calls(998, 10 * us, 20 * us);
        end();
        begin("eager");
        calls(1, 30 * us, 100 * us);
        timedCall(30 * us, 15 * us,
                  {{"MatMul", 30 * us},
                   {"Mul", 10 * us},
                   {"MatMul", 30 * us},
                   {"BiasAdd", 10 * us},
                   {"Relu", 10 * us},
                   {"Sum", 20 * us}});
        calls(998, 30 * us, 100 * us);
        end();
    }

private:
    QTemporaryDir m_folder;
    std::unique_ptr<session::SessionWriter> m_writer;
    std::map<std::string, Id> m_opNames;
    int64_t m_now = 0;
    Id m_calls = 0;
    Id m_trace = 0;
    bool m_eager = false;
};

} // namespace tfscope::testing
