// In a recorded run, the probe tells ProfileImporter when each call ran. Here the calls are found in the profile
// itself, and handed over in the same form.

#include "recorder/profile_session.h"

#include "formats/file_kind.h"
#include "formats/format_error.h"
#include "formats/profile_files.h"
#include "recorder/profile_calls.h"
#include "recorder/profile_events.h"
#include "recorder/profile_importer.h"
#include "recorder/profile_pipelines.h"
#include "session/facts.h"
#include "session/writer.h"
#include "support/files.h"
#include "support/format.h"
#include "support/version.h"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

namespace tfscope::recorder {
namespace {

using session::Id;
using support::Json;

void addGapOfProfile(session::SessionWriter& writer, std::string_view what, const std::string& message) {
    writer.add(session::Observation{.kind = std::string(facts::NotSeen::kind),
                                    .data = support::dumpJson({{"what", what}, {"message", message}})});
}

/// The ids of one host. The writer makes them the run's.
struct HostRows {
    session::SessionWriter& writer;
    std::map<std::string, Id> functions;
    std::map<std::string, Id, std::less<>> sites;
    std::map<std::string, Id> lastIds;

    Id next(const std::string& table) { return ++lastIds[table]; }

    Id function(const std::string& name) {
        const auto [known, isNew] = functions.try_emplace(name, std::ssize(functions) + 1);
        if (isNew)
            writer.add(session::Function{known->second, name, name, writer.info().script});
        return known->second;
    }

    /// A profile knows no lines, so every place is the profile itself.
    Id site(std::string_view function = {}) {
        const auto [known, isNew] = sites.try_emplace(std::string(function), std::ssize(sites) + 1);
        if (isNew)
            writer.add(session::Site{known->second, writer.info().script, 0, known->first});
        return known->second;
    }

    void observe(std::string_view kind, const Json& data) {
        writer.add(session::Observation{.kind = std::string(kind), .site = site(), .data = support::dumpJson(data)});
    }
};

class HostImport {
public:
    HostImport(session::SessionWriter& writer, formats::Profile profile)
        : m_rows{writer}, m_writer(writer), m_profile(std::move(profile)) {}

    /// False if the profile has no event.
    bool write() {
        survey();
        if (!m_extent)
            return false;
        m_writer.info().durationNs = std::max(m_writer.info().durationNs, since(m_extent->endNs));
        m_writer.process().endNs = since(m_extent->endNs);
        const ProfiledActivity activity = findActivity(m_hostLines);
        for (const ProfiledCall& call : activity.calls)
            addCall(call);
        addEagerOps(activity.eagerOps);
        addSteps(activity.steps);
        for (const Json& pipeline : findPipelines(m_hostLines, m_rows.site()))
            m_rows.observe(facts::Pipeline::kind, pipeline);
        addOps();
        return true;
    }

private:
    int64_t since(int64_t profileNs) const { return profileNs - m_extent->startNs; }

    void survey() {
        for (const formats::ProfilePlane& plane : m_profile.planes) {
            bool hasEvents = false;
            for (const formats::ProfileLine& line : plane.lines) {
                if (plane.name.starts_with("/host:"))
                    m_hostLines.push_back(&line);
                for (const formats::ProfileEvent& event : line.events) {
                    hasEvents = true;
                    const ProfileSpan known = m_extent.value_or(ProfileSpan{event.startNs, event.endNs});
                    m_extent = {std::min(known.startNs, event.startNs), std::max(known.endNs, event.endNs)};
                    m_hasPythonEvents |= event.name.starts_with('$');
                    m_hasOps |= isOpEvent(event.name) || !event.text("hlo_op").empty();
                }
            }
            if (hasEvents && plane.name.starts_with("/device:GPU"))
                m_writer.info().device = "gpu";
            else if (hasEvents && !plane.name.starts_with("/host:"))
                addGapOfProfile(m_writer, "op_times",
                                fmt::format("What ran on {}. Only CPUs and GPUs are read.", plane.name));
        }
        if (m_hasPythonEvents)
            addGapOfProfile(m_writer, "op_times",
                            "The profile's events of Python's own functions, which are not read.");
        if (!m_hasOps)
            addGapOfProfile(m_writer, "op_times",
                            "Ops on the CPU: the profile has none. Take it with a `host_tracer_level` of 2.");
    }

    Id trackOf(const formats::ProfileLine* line) {
        Id& track = m_tracks[line];
        if (!track) {
            track = m_rows.next("track");
            const std::string_view name = line ? line->name.substr(0, line->name.find('/')) : "no recorded call";
            m_writer.add(session::Track{track, std::string(name), "python"});
        }
        return track;
    }

    Id objectOf(const std::string& function, bool jitCompile, const std::string& role = "") {
        Id& object = m_objects[function];
        if (!object) {
            object = m_rows.next("object");
            m_writer.add(session::FunctionObject{object, m_rows.function(function), m_rows.site(), "user", role, false,
                                                 jitCompile});
        }
        return object;
    }

    Id addTrace(session::Trace trace) {
        trace.id = m_rows.next("trace");
        trace.site = m_rows.site();
        trace.finished = true;
        m_writer.add(trace);
        m_traceRows.push_back({{"trace", trace.id}, {"origins", Json::object()}, {"paths", Json::object()}});
        return trace.id;
    }

    /// The trace that served a call: the one that it made, or one that is known by its graph's name.
    Id traceOf(const ProfiledCall& found, const session::Call& call) {
        // Under a tape, a trace runs as another graph.
        const bool isOwnGraph = found.graph.starts_with("__inference_");
        Id& latest = m_traces[{call.object, ""}];
        Id& trace = m_traces[{call.object, isOwnGraph ? found.graph : ""}];
        if (found.traced) {
            const ProfileSpan span = found.tracing.value_or(ProfileSpan{found.startNs, found.executeNs});
            trace = addTrace({.object = call.object,
                              .reason = "profiled",
                              .call = call.id,
                              .track = call.track,
                              .startNs = since(span.startNs),
                              .endNs = since(span.endNs)});
            m_unnamedTraces[call.object] = isOwnGraph ? 0 : trace;
        } else if (!trace) {
            trace = std::exchange(m_unnamedTraces[call.object], 0);
            trace = trace ? trace : addTrace({.object = call.object, .reason = "earlier", .track = call.track});
        }
        return latest = trace;
    }

    void addCall(const ProfiledCall& found) {
        session::Call call{.id = m_rows.next("call"),
                           .startNs = since(found.startNs),
                           .executeNs = since(found.executeNs),
                           .endNs = since(found.endNs),
                           .object = objectOf(found.function, found.jitCompile),
                           .site = m_rows.site(),
                           .track = trackOf(found.line),
                           .flags = protocol::CallOpsTimed};
        call.flags |= found.traced ? uint32_t{protocol::CallMiss} : 0;
        call.flags |= found.direct ? uint32_t{protocol::CallDirect} : 0;
        call.flags |= found.eager ? uint32_t{protocol::CallEager} : 0;
        call.flags |= found.compiling ? uint32_t{protocol::CallCompiled} : 0;
        call.trace = found.eager ? 0 : traceOf(found, call);
        m_writer.add(call);
        if (found.compiling) {
            m_writer.add(session::Compilation{.id = m_rows.next("compilation"),
                                              .trace = call.trace,
                                              .kind = found.jitCompile ? "function" : "unknown",
                                              .name = std::string(found.graph),
                                              .program = call.trace,
                                              .caller = call.trace,
                                              .call = call.id,
                                              .site = call.site,
                                              .track = call.track,
                                              .startNs = since(found.compiling->startNs),
                                              .endNs = since(found.compiling->endNs)});
            m_compilationRuns[call.trace] = {m_rows.lastIds["compilation"], 0};
        }
        if (const auto latest = m_compilationRuns.find(call.trace); latest != m_compilationRuns.end())
            m_writer.setRunsOfCompilation(latest->second.first, ++latest->second.second);
        m_callRows.push_back({{"call", call.id},
                              {"trace", call.trace},
                              {"track", call.track},
                              {"site", call.site},
                              {"start_ns", call.executeNs},
                              {"end_ns", std::max<int64_t>(call.endNs, 1)},
                              {"first", found.traced},
                              {"xla", found.ranXla || found.jitCompile},
                              {"compiled", found.compiling.has_value()}});
    }

    void addEagerOps(const std::vector<ProfiledSpan>& ops) {
        session::EagerTotal total{.site = m_rows.site(), .firstNs = since(m_extent->endNs)};
        for (const ProfiledSpan& op : ops) {
            const int64_t startNs = since(op.startNs);
            const int64_t endNs = since(op.endNs);
            if (readsIterator(op.name) && !op.inCall) {
                m_writer.add(
                    session::Phase{protocol::PhaseKind::InputWait, 0, 0, total.site, trackOf(op.line), startNs, endNs});
                continue;
            }
            m_eagerRows.push_back({trackOf(op.line), startNs, endNs, total.site, 0});
            if (!op.inCall) {
                total.count += 1;
                total.busyNs += endNs - startNs;
                total.firstNs = std::min(total.firstNs, startNs);
                total.lastNs = std::max(total.lastNs, endNs);
            }
        }
        if (total.count)
            m_writer.add(total);
    }

    /// On a track of their own, where they are no part of any call's step.
    void addSteps(const std::vector<ProfiledSpan>& steps) {
        if (steps.empty())
            return;
        const Id track = m_rows.next("track");
        m_writer.add(session::Track{track, "marked steps", "python"});
        for (const ProfiledSpan& step : steps) {
            m_writer.add(session::Phase{protocol::PhaseKind::Callback, 0, 0, m_rows.site(step.name), track,
                                        since(step.startNs), since(step.endNs)});
        }
    }

    /// A profile does not say which of tf.data's functions an op is in, so they share one trace.
    Json datasetOps() {
        Json ops = Json::object();
        Id trace = 0;
        for (const formats::ProfileLine* line : m_hostLines) {
            walkNested<bool>(*line, [&](const formats::ProfileEvent& event, bool& inFunction) {
                inFunction |= event.name.starts_with("InstantiatedCapturedFunction::");
                if (!isOpEvent(event.name) || !(inFunction || line->name.starts_with("tf_data")))
                    return;
                if (!trace)
                    trace = addTrace({.object = objectOf("tf.data functions", false, "dataset"), .reason = "earlier"});
                ops[std::string(event.name)] = trace;
            });
        }
        return ops;
    }

    void addOps() {
        const Json dataset = datasetOps();
        // The marks by which the probe ties a profile's clock and threads to those of the run.
        formats::ProfilePlane marks{"/host:tfscope", {{}}};
        const int64_t startNs = m_extent->startNs;
        marks.lines[0].events.push_back({"tfscope_clock", startNs, startNs, {{"at", {}, 0}}});
        for (const auto& [line, track] : m_tracks) {
            if (line)
                marks.lines.push_back({line->id, {}, {{"tfscope_thread", startNs, startNs, {{"track", {}, track}}}}});
        }
        m_profile.planes.push_back(std::move(marks));
        ProfileImporter(m_writer).import({{"start_ns", 0},
                                          {"end_ns", since(m_extent->endNs)},
                                          {"calls", std::move(m_callRows)},
                                          {"eager_ops", std::move(m_eagerRows)},
                                          {"traces", std::move(m_traceRows)},
                                          {"dataset_ops", dataset}},
                                         m_profile);
    }

    HostRows m_rows;
    session::SessionWriter& m_writer;
    formats::Profile m_profile;
    std::vector<const formats::ProfileLine*> m_hostLines;
    std::optional<ProfileSpan> m_extent;
    bool m_hasPythonEvents = false;
    bool m_hasOps = false;
    std::map<const formats::ProfileLine*, Id> m_tracks;
    std::map<std::string, Id> m_objects;
    std::map<std::pair<Id, std::string_view>, Id> m_traces; ///< By object and graph; with no graph, the latest.
    std::map<Id, Id> m_unnamedTraces;                       ///< By object: one that has run only under a tape.
    std::map<Id, std::pair<Id, int64_t>> m_compilationRuns; ///< By trace: its latest, and the calls since.
    Json m_callRows = Json::array();
    Json m_eagerRows = Json::array();
    Json m_traceRows = Json::array();
};

formats::Profile readProfileFile(const std::string& file) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(file, error);
    if (error)
        throw formats::FormatError(fmt::format("cannot read {}: {}. Check the path.", file, error.message()));
    if (size > std::numeric_limits<int>::max())
        throw formats::FormatError(fmt::format("{} is larger than 2 GB, which no profile can be.", file));
    if (const formats::FileKind* kind = formats::fileKindOf(file); kind && kind != &formats::profileKind)
        throw formats::FormatError(kind->refusal(file, "a profile"));
    try {
        return formats::decodeXSpace(support::readFile(file));
    } catch (const formats::FormatError&) {
        throw formats::FormatError(fmt::format(
            "{} is cut off, or is not a profile. Copy it again, or name an .xplane.pb or its log folder.", file));
    }
}

void sayWhatIsMissing(session::SessionWriter& writer, const formats::ProfileFiles& found) {
    addGapOfProfile(writer, "profile",
                    "Source lines, arguments, graphs, layers and resident memory, which a profile does not "
                    "hold, and all that came before and after it. So it cannot show why a function was traced "
                    "again, or a wrong result. `tfscope run SCRIPT` records these.");
    addGapOfProfile(writer, "xla",
                    "Compilations by XLA for which this version of TensorFlow put no events in the profile.");
    writer.addNotice("Every time was measured with TensorFlow's profiler on, and includes its cost.");
    if (found.files.size() > 1)
        writer.addNotice("Each host's timeline starts at its own first event: their clocks are not aligned.");
    if (!found.others.empty())
        writer.addNotice(fmt::format("This is the latest of {}. To import another, name its folder, such as {}.",
                                     support::countOf(std::ssize(found.others) + 1, "capture"), found.others.front()));
}

} // namespace

void importProfile(const std::string& profile, const std::string& sessionPath) {
    const formats::ProfileFiles found = formats::findProfileFiles(profile);
    const std::filesystem::path first = std::filesystem::absolute(found.files.front()).lexically_normal();
    session::SessionWriter writer(sessionPath);
    writer.beginRun({.mode = "profile",
                     .script = found.files.size() == 1 ? first : first.parent_path(),
                     .directory = std::filesystem::current_path(),
                     .options = "{}",
                     .backend = "tensorflow",
                     .device = "cpu",
                     .environment = {{"tfscope", support::releaseVersion()}},
                     .ending = session::Ending::Exited,
                     .status = 0});
    sayWhatIsMissing(writer, found);
    for (const std::string& file : found.files) {
        if (&file != found.files.data())
            writer.selectProcess(writer.addProcess({}));
        writer.process().name = writer.process().host = formats::hostOfProfile(file);
        if (!HostImport(writer, readProfileFile(file)).write())
            throw formats::FormatError(fmt::format(
                "{} has no events: nothing ran while the profiler was on, or it is not a profile. Take it again.",
                file));
    }
    writer.endRun();
}

} // namespace tfscope::recorder
