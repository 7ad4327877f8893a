#include "report/csv_report.h"

#include "analysis/not_seen.h"
#include "analysis/profile/op_sites.h"
#include "analysis/xla/compile_causes.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

using session::Id;

std::string csvField(std::string_view text) {
    // A spreadsheet would run a cell that starts like a formula, quoted or not. The apostrophe makes it text.
    const size_t first = text.find_first_not_of(' ');
    const bool formula =
        first != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
    if (!formula && text.find_first_of("\",;\t\r\n") == std::string_view::npos)
        return std::string(text);
    std::string field = formula ? "\"'" : "\"";
    for (const char character : text)
        field.append(character == '"' ? 2 : 1, character);
    return field + '"';
}

std::string numberOrBlank(int64_t number) {
    return number ? std::to_string(number) : "";
}

std::string csvTime(int64_t ns) {
    return fmt::format("{:.3f}", static_cast<double>(ns) / 1000);
}

class CsvRun {
public:
    CsvRun(const support::Sink& out, const session::Session& session, const session::Run& run)
        : m_out(out), m_run(run), m_sites(session),
          m_label(fmt::format("{},{},{}", csvField(run.mode), csvField(run.backend), csvField(run.device))) {
        std::map<Id, int64_t> counts;
        for (const auto& [id, trace] : run.traces)
            m_traceNumbers[id] = ++counts[run.object(trace.object).function];
    }

    void write(const session::Call& call) {
        const Id function = m_run.object(call.object).function;
        if (call.flags & protocol::CallEager && call.flags & protocol::CallOpsTimed)
            m_eagerCalls[call.id] = function;
        std::string flags;
        for (const auto& [flag, name] : {std::pair{protocol::CallMiss, "traced"},
                                         {protocol::CallCompiled, "compiled"},
                                         {protocol::CallLaunched, "launched"},
                                         {protocol::CallFailed, "failed"},
                                         {protocol::CallNested, "nested"},
                                         {protocol::CallOpsTimed, "ops_timed"}})
            flags += call.flags & flag ? (flags.empty() ? "" : " ") + std::string(name) : "";
        m_out(fmt::format("call,{},{},{},{},,,{},{},{},{},{},{},,{}\r\n", m_label, call.id,
                          csvField(m_run.function(function).name), numberOrBlank(m_traceNumbers[call.trace]),
                          placeFields(call.site), csvField(m_run.track(call.track).name), csvTime(call.startNs),
                          csvTime(call.busyNs), call.count > 1 ? "" : csvTime(call.endNs - call.executeNs), call.count,
                          flags));
    }

    void write(const session::Compilation& compilation) {
        m_out(fmt::format("compilation,{},{},{},{},{},,{},{},{},{},,1,,\r\n", m_label, numberOrBlank(compilation.call),
                          csvField(m_run.functionOf(m_run.trace(compilation.trace)).name),
                          numberOrBlank(m_traceNumbers[compilation.trace]), csvField(compilation.name),
                          placeFields(analysis::callingSite(m_run, compilation)),
                          csvField(m_run.track(compilation.track).name), csvTime(compilation.startNs),
                          csvTime(compilation.durationNs())));
    }

    void write(const session::Op& op) {
        const session::OpName& name = m_run.opName(op.name);
        std::string& described = m_opFields[op.name];
        if (described.empty())
            described = fmt::format("{},{},{},{}", numberOrBlank(m_traceNumbers[name.trace]), csvField(name.node),
                                    csvField(name.type), placeFields(m_sites.of(m_run, name).site));
        const auto eagerCall = m_eagerCalls.find(op.call);
        const session::Function& function = eagerCall != m_eagerCalls.end() ? m_run.function(eagerCall->second)
                                                                            : m_run.functionOf(m_run.trace(name.trace));
        m_out(fmt::format("{},{},{},{},{},{},{},{},,1,{},\r\n", csvField(name.kind), m_label, numberOrBlank(op.call),
                          csvField(function.name), described, csvField(m_run.track(op.track).name), csvTime(op.startNs),
                          csvTime(op.endNs - op.startNs), numberOrBlank(op.bytes)));
    }

    void write(const analysis::NotSeen& gap) {
        m_out(fmt::format("not_seen,{},,,,,,,,,,,,,,{}\r\n", m_label, csvField(gap.what)));
    }

private:
    const std::string& placeFields(Id id) {
        std::string& fields = m_placeFields[id];
        if (fields.empty())
            fields = csvField(m_run.shortPath(m_run.site(id).file)) + "," + numberOrBlank(m_run.site(id).line);
        return fields;
    }

    const support::Sink& m_out;
    const session::Run& m_run;
    analysis::OpSites m_sites;
    std::string m_label;
    std::map<Id, int64_t> m_traceNumbers;
    std::map<Id, Id> m_eagerCalls;
    std::map<Id, std::string> m_opFields;
    std::map<Id, std::string> m_placeFields;
};

} // namespace

void writeCsv(const support::Sink& out, const session::Session& session) {
    out("kind,mode,backend,device,call,function,trace,node,op_type,file,line,track,start_us,duration_us,execute_us,"
        "count,output_bytes,flags\r\n");
    for (const session::RunInfo& info : session.runs()) {
        const auto run = session.run(info.id);
        CsvRun rows(out, session, *run);
        for (const analysis::NotSeen& gap : analysis::gatherNotSeen(session, *run))
            rows.write(gap);
        session.forEachCall(info.id, [&](const session::Call& call) {
            rows.write(call);
            return true;
        });
        for (const auto& [id, compilation] : run->compilations)
            rows.write(compilation);
        session.forEachOp(info.id, [&](const session::Op& op) {
            rows.write(op);
            return true;
        });
    }
}

} // namespace tfscope::report
