#include "report/perfetto_trace.h"

#include "analysis/profile/op_sites.h"
#include "analysis/workers/collectives.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace tfscope::report {
namespace {

using session::Id;

std::string jsonString(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class TraceEventWriter {
public:
    TraceEventWriter(const support::Sink& out, const ReportData& data, const session::Run& run)
        : m_out(out), m_data(data), m_run(run), m_sites(data.session) {}

    void write() {
        m_out(fmt::format(
            R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":{}}}}})", m_run.id,
            jsonString(fmt::format("{}, {} run on {}", m_run.shortPath(m_run.script), m_run.mode, m_run.label()))));
        for (const analysis::NotSeen& gap : analysis::gatherNotSeen(m_data.session, m_run))
            m_out(fmt::format(",\n"
                              R"({{"ph":"i","s":"p","pid":{},"ts":0,"cat":"not_seen","name":{}}})",
                              m_run.id, jsonString("Not seen: " + gap.message)));
        m_data.session.forEachCall(m_run.id, [&](const session::Call& call) {
            writeCall(call);
            return true;
        });
        for (const auto& [id, trace] : m_run.traces)
            writeTrace(trace);
        m_data.session.forEachPhase(m_run.id, [&](const session::Phase& phase) {
            writePhase(phase);
            return true;
        });
        m_data.session.forEachOp(m_run.id, [&](const session::Op& op) {
            writeOp(op);
            return true;
        });
        for (const facts::Memory& sample : analysis::MemoryUse(m_data.session, m_run).samples) {
            writeCounter("resident memory", sample.timeNs, sample.resident);
            for (const facts::AllocatorUse& allocator : sample.allocators)
                writeCounter("allocator of " + allocator.device, sample.timeNs, allocator.bytes);
        }
    }

private:
    void writeCounter(const std::string& name, int64_t timeNs, int64_t bytes) {
        m_out(fmt::format(",\n"
                          R"({{"ph":"C","pid":{},"ts":{:.3f},"name":{},"args":{{"bytes":{}}}}})",
                          m_run.id, static_cast<double>(timeNs) / 1000, jsonString(name), bytes));
    }

    std::string processPrefix(Id track) const {
        return m_run.processes.size() > 1 && track ? analysis::titleOfProcess(m_run, m_run.track(track).process) + ": "
                                                   : "";
    }

    /// Perfetto drops a slice that half overlaps another on its thread, so what need not nest gets threads apart.
    size_t threadOf(Id track, std::string_view suffix) {
        const auto [at, fresh] =
            m_threads.try_emplace({track, std::string(suffix)}, m_run.id * 100'000 + m_threads.size());
        if (fresh)
            m_out(fmt::format(",\n"
                              R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                              m_run.id, at->second,
                              jsonString(processPrefix(track) + (track ? m_run.track(track).name : "all threads") +
                                         std::string(suffix))));
        return at->second;
    }

    /// `name` and `arguments` are JSON already.
    void slice(size_t thread, std::string_view category, std::string_view name, int64_t startNs, int64_t endNs,
               std::string_view arguments = {}) {
        m_out(
            fmt::format(",\n"
                        R"({{"ph":"X","pid":{},"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
                        m_run.id, thread, category, name, static_cast<double>(startNs) / 1000,
                        static_cast<double>(std::max<int64_t>(0, endNs - startNs)) / 1000, arguments));
    }

    const std::string& placeOf(Id id) {
        std::string& text = m_places[id];
        if (const session::Site& site = m_run.site(id); text.empty())
            text = jsonString(site.line ? m_run.place(site.file, site.line) : "");
        return text;
    }

    void writeCall(const session::Call& call) {
        const std::string& function = m_run.function(m_run.object(call.object).function).name;
        const std::string arguments =
            fmt::format(R"("call":{},"line":{},"traced":{},"ops_timed":{},"count":{})", call.id, placeOf(call.site),
                        (call.flags & protocol::CallMiss) != 0, (call.flags & protocol::CallOpsTimed) != 0, call.count);
        if (call.count > 1) {
            const std::string row =
                fmt::format(", merged calls {}.{}.{}.{}", call.object, call.trace, call.site, call.flags);
            slice(threadOf(call.track, row), "call", jsonString(function), call.startNs, call.endNs, arguments);
            return;
        }
        const size_t thread = threadOf(call.track, "");
        slice(thread, "call", jsonString(function), call.startNs, call.endNs, arguments);
        if (call.flags & (protocol::CallNested | protocol::CallEager) || call.executeNs >= call.endNs)
            return;
        if (!(call.flags & protocol::CallMiss))
            slice(thread, "dispatch", "\"dispatch\"", call.startNs, call.executeNs);
        slice(thread, "execution", "\"execution\"", call.executeNs, call.endNs);
    }

    void writeTrace(const session::Trace& trace) {
        const std::string cause = m_run.id == m_data.run().id ? m_data.diagnosis.headline(trace.id) : "";
        slice(threadOf(trace.track, ", tracing"), "tracing", jsonString("trace " + m_run.functionOf(trace).name),
              trace.startNs, trace.finished ? trace.endNs : m_run.durationNs,
              fmt::format(R"("cause":{},"nodes":{},"line":{})", jsonString(cause), trace.nodes, placeOf(trace.site)));
    }

    void writePhase(const session::Phase& phase) {
        constexpr std::array names{
            "phase",        "import",   "optimisation",          "compilation", "waiting for input",
            "op timing on", "callback", "waiting for the device"};
        const auto index = static_cast<size_t>(phase.kind);
        const std::string name = names.at(index < names.size() ? index : 0);
        std::string arguments = "\"line\":" + placeOf(phase.site);
        if (const Id id = m_run.id == m_data.run().id ? analysis::compilationOf(m_run, phase) : 0) {
            const analysis::CompilationDiagnosis& row = m_data.diagnosis.compilation(id);
            arguments += fmt::format(R"(,"function":{},"cause":{})", jsonString(m_run.function(row.function).name),
                                     jsonString(headlineOf(row)));
        }
        slice(threadOf(phase.track, ", " + name), "phase",
              jsonString(phase.kind == protocol::PhaseKind::Callback ? m_run.site(phase.site).function : name),
              phase.startNs, phase.endNs, arguments);
    }

    void writeOp(const session::Op& op) {
        const session::OpName& name = m_run.opName(op.name);
        auto& [type, arguments] = m_ops[op.name];
        if (type.empty()) {
            type = jsonString(name.type);
            arguments =
                fmt::format(R"("node":{},"line":{})", jsonString(name.node), placeOf(m_sites.of(m_run, name).site));
        }
        const std::string launch = op.launchNs ? fmt::format(R"(,"launch_latency_us":{:.3f})",
                                                             static_cast<double>(op.startNs - op.launchNs) / 1000)
                                               : "";
        slice(threadOf(op.track, m_run.track(op.track).kind == "python" ? ", ops" : ""), "op", type, op.startNs,
              op.endNs, fmt::format(R"({},"call":{},"output_bytes":{}{})", arguments, op.call, op.bytes, launch));
    }

    const support::Sink& m_out;
    const ReportData& m_data;
    const session::Run& m_run;
    analysis::OpSites m_sites;
    std::map<std::pair<Id, std::string>, size_t> m_threads;
    std::map<Id, std::string> m_places;
    std::map<Id, std::pair<std::string, std::string>> m_ops;
};

} // namespace

void writePerfettoTrace(const support::Sink& out, const ReportData& data) {
    out(R"({"displayTimeUnit":"ns","traceEvents":[)");
    const char* separator = "\n";
    for (const session::RunInfo& info : data.session.runs()) {
        out(std::exchange(separator, ",\n"));
        TraceEventWriter(out, data, *data.session.run(info.id)).write();
    }
    out("\n]}\n");
}

} // namespace tfscope::report
