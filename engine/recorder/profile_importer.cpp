#include "recorder/profile_importer.h"

#include "formats/format_error.h"
#include "formats/op_traits.h"
#include "formats/xspace.h"
#include "recorder/profile_events.h"
#include "recorder/profile_names.h"
#include "recorder/profile_owners.h"
#include "recorder/program_store.h"
#include "recorder/step_blocks.h"
#include "recorder/xla_tasks.h"
#include "session/facts.h"
#include "session/writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <utility>

namespace tfscope::recorder {

using formats::ProfileEvent;
using formats::ProfileLine;
using session::Id;

/// What has been seen of a graph's first run, which begins with optimising and perhaps compiling it.
struct FirstRun {
    int64_t firstOpNs = stillRunning;
    int64_t firstHloNs = stillRunning;
    int64_t firstCompilerNs = stillRunning;
};

namespace {

bool splitOpEvent(std::string_view event, EventOwner& owner) {
    if (!isOpEvent(event))
        return false;
    const size_t colon = event.find(':');
    owner.node = event.substr(0, colon);
    owner.type = event.substr(colon + 1);
    return true;
}

bool usesXla(const TimedCall& call) {
    return call.xla;
}

bool launchesXla(std::string_view type) {
    const formats::OpKind kind = formats::opKind(type);
    return type.starts_with("__") || kind == formats::OpKind::Call || kind == formats::OpKind::XlaLaunch;
}

bool isCompilerEvent(std::string_view name) {
    return name.find("Compile") != std::string_view::npos || name.starts_with("HLO pass");
}

int64_t bytesIn(std::string_view details) {
    int64_t bytes = 0;
    for (const std::string_view field : {"size:", "num_bytes:"}) {
        if (const size_t at = details.find(field); at != std::string_view::npos)
            std::from_chars(details.data() + at + field.size(), details.data() + details.size(), bytes);
    }
    return std::max<int64_t>(bytes, 0);
}

} // namespace

struct ProfileImporter::Impl {
    explicit Impl(session::SessionWriter& target) : writer(target), names(target), programs(target) {}

    session::SessionWriter& writer;
    ProfileNames names;
    ProgramStore programs;
    std::set<std::string, std::less<>> errors;
    ProfileOwners::Known known;
    std::map<Id, FirstRun> firstRuns;
    std::set<Id> prepared; ///< First runs that go on, but whose phases have been stored.
    std::set<Id> tracesWithBlocks;
    std::map<Id, std::map<std::string, int64_t, std::less<>>> shapeCounts; ///< By op name and input shapes.

    class Pass;
    void add(const nlohmann::json& event, const formats::Profile& profile);
};

/// The import of one profile.
class ProfileImporter::Impl::Pass {
public:
    Pass(Impl& state, const nlohmann::json& event, const formats::Profile& profile)
        : m_state(state), m_writer(state.writer), m_names(state.names), m_profile(profile),
          m_owners(event, profile, state.known), m_hostLines(m_owners.hostLines()) {
        for (const auto& [key, call] : m_owners.calls()) {
            if (call.compiledUntil)
                m_compiledUntil[call.id] = call.compiledUntil;
            if (call.first && !state.prepared.contains(call.id))
                state.firstRuns.try_emplace(call.id);
        }
    }

    void run() {
        findIteratorWork();
        m_taskEnds = endsOfXlaTasks(m_hostLines);
        for (const ProfileLine* line : m_hostLines)
            importHostLine(*line);
        addPooledOps();
        addBlocks();
        for (const auto& plane : m_profile.planes) {
            if (plane.name.starts_with("/device:GPU")) {
                for (const ProfileLine& line : plane.lines)
                    importStream(plane.name, line);
            }
        }
        for (const session::Op& launch : m_xlaLaunches) {
            if (!m_callsWithHlo.contains(launch.call) && !m_compiledUntil.contains(launch.call))
                m_writer.add(launch);
        }
        addPhase(protocol::PhaseKind::Sampled, {}, m_owners.startNs(), m_owners.endNs());
        finishCalls();
    }

private:
    void findIteratorWork() {
        for (const ProfileLine* line : m_hostLines) {
            for (const ProfileEvent& event : line->events) {
                if (event.name.starts_with("IteratorGetNext") && event.name.ends_with("::DoCompute"))
                    m_iteratorWork[{event.number("id").value_or(0), event.startNs}] = {line, &event};
            }
        }
    }

    int64_t clock(int64_t profileNs) const { return profileNs + m_owners.offsetNs(); }
    int64_t sinceOrigin(int64_t clockNs) const { return m_writer.clock().sinceStart(clockNs); }

    Id trackOf(const ProfileLine& line) {
        const Id track = m_owners.threadTrack(line);
        return track ? track : m_names.track("/host", line.id, line.name);
    }

    /// For an op whose step began before the profile, or whose Process had not ended when the profile did.
    void findOwnerByName(const ProfileLine& line, const ProfileEvent& event, EventOwner& owner) const {
        if (line.name.starts_with("tf_data")) {
            owner.kind = EventOwner::Dataset;
            return;
        }
        const TimedCall* call =
            m_owners.onlyCall(event, [&](const TimedCall& running) { return m_names.runs(running.trace, owner.node); });
        if (call) {
            owner.kind = EventOwner::Graph;
            owner.call = call->id;
            owner.trace = call->trace;
        }
    }

    void importHostLine(const ProfileLine& line) {
        walkNested<EventOwner>(line, [&](const ProfileEvent& event, EventOwner& owner) {
            m_owners.follow(line, event, owner);
            const bool isEager = owner.kind == EventOwner::Eager;
            if (const auto correlation = event.number("correlation_id")) {
                m_launches[*correlation] = {owner, clock(event.startNs)};
            } else if (event.name == "EagerExecute" && isEager) {
                addEagerOp(line, event, owner);
            } else if (!event.text("hlo_op").empty()) {
                addHloOp(line, event);
            } else if (!isEager && splitOpEvent(event.name, owner)) {
                if (owner.kind == EventOwner::Unknown)
                    findOwnerByName(line, event, owner);
                if (owner.type == "_Arg" || owner.type == "_Retval")
                    return;
                if (owner.kind == EventOwner::Dataset)
                    addDatasetOp(line, event, owner);
                else if (owner.trace)
                    addGraphOp(line, event, owner);
            } else if (isCompilerEvent(event.name)) {
                if (FirstRun* run = firstRunOf(ownerOf(m_owners.onlyCall(event, usesXla)).call))
                    run->firstCompilerNs = std::min(run->firstCompilerNs, clock(event.startNs));
            }
        });
    }

    FirstRun* firstRunOf(Id call) {
        const auto found = m_state.firstRuns.find(call);
        return found == m_state.firstRuns.end() ? nullptr : &found->second;
    }

    session::Op span(const ProfileEvent& event, Id call, Id name, Id track) const {
        return {call, name, track, sinceOrigin(clock(event.startNs)), sinceOrigin(clock(event.endNs)), 0, 0};
    }

    Id nameOf(const EventOwner& owner, std::string_view type, std::string_view kind) {
        return m_names.op(owner.trace, owner.node, type, kind, owner.site, [&] {
            std::vector<std::string> nodes;
            m_names.addTracedNodes(owner.trace, owner.node, nodes);
            return nodes;
        });
    }

    void addEagerOp(const ProfileLine& line, const ProfileEvent& event, const EventOwner& owner) {
        // Without the probe's row it is TensorFlow's own doing, such as the copy behind a constant.
        if (const TimedEagerOp* op = m_owners.eagerOpAround(line, event)) {
            session::Op row = span(event, owner.call, nameOf(owner, owner.type, "op"), trackOf(line));
            row.bytes = op->bytes;
            m_writer.add(row);
        }
    }

    void addDatasetOp(const ProfileLine& line, const ProfileEvent& event, const EventOwner& owner) {
        if (const Id trace = m_names.datasetTrace(event.name)) {
            const auto nodes = [&] { return std::vector{std::string(owner.node)}; };
            m_writer.add(span(event, 0, m_names.op(trace, owner.node, owner.type, "op", 0, nodes), trackOf(line)));
        }
    }

    void addGraphOp(const ProfileLine& line, const ProfileEvent& event, const EventOwner& owner) {
        if (FirstRun* run = firstRunOf(owner.call))
            run->firstOpNs = std::min(run->firstOpNs, clock(event.startNs));
        // A function that XLA compiled as a whole runs as one op, under the function's name.
        const Id name = nameOf(owner, owner.type.starts_with("__") ? "XlaLaunch" : owner.type, "op");
        if (launchesXla(owner.type)) {
            m_xlaLaunches.push_back(span(event, owner.call, name, trackOf(line)));
        } else if (!readsIterator(owner.type)) {
            session::Op row = span(event, owner.call, name, trackOf(line));
            row.bytes = m_names.outputBytes(owner.trace, owner.node);
            m_writer.add(row);
            if (formats::opFamily(owner.type) == formats::OpFamily::Linear)
                countShapes(row, event.text("shape"));
        } else if (const auto work = m_iteratorWork.lower_bound({owner.step, event.startNs});
                   work != m_iteratorWork.end() && work->first.first == owner.step) {
            // The op itself only hands the wait over to another thread.
            m_writer.add(span(*work->second.second, owner.call, name, trackOf(*work->second.first)));
            m_iteratorWork.erase(work);
        }
    }

    /// A graph with open sizes does not say how much its products compute. A count is stored each time that it doubles.
    void countShapes(const session::Op& op, std::string_view shapes) {
        constexpr size_t mostShapes = 16;
        auto& counts = m_state.shapeCounts[op.name];
        if (shapes.empty() || (counts.size() == mostShapes && !counts.contains(shapes)))
            return;
        if (const int64_t count = ++counts[std::string(shapes)]; std::has_single_bit(static_cast<uint64_t>(count))) {
            m_writer.add(session::Observation{
                .kind = std::string(facts::OpShapes::kind),
                .timeNs = op.startNs,
                .data = support::dumpJson({{"op", op.name}, {"shapes", shapes}, {"count", count}})});
        }
    }

    /// The name of an event of XLA's, or 0 for a loop or call, whose time is that of the instructions inside it.
    Id hloName(const ProfileEvent& event, const EventOwner& owner, std::string_view kind) {
        const ProgramStore::Found found = m_state.programs.find(event);
        const formats::HloInstruction* instruction = found.instruction;
        m_callsWithHlo.insert(owner.call);
        if (FirstRun* run = firstRunOf(owner.call))
            run->firstHloNs = std::min(run->firstHloNs, clock(event.startNs));

        std::string_view type = event.name;
        if (instruction && kind == "op") {
            if (instruction->opcode == "while" || instruction->opcode == "conditional" || instruction->opcode == "call")
                return 0;
            const bool isOneOp = instruction->opcode != "fusion" && !instruction->opType.empty();
            type = isOneOp ? instruction->opType : instruction->opcode;
        }
        const auto nodesOf = [&] {
            std::vector<std::string> nodes;
            if (instruction) {
                for (const std::string& name : instruction->opNames)
                    m_names.addTracedNodes(owner.trace, name, nodes);
            }
            return nodes;
        };
        return m_names.op(owner.trace, event.text("hlo_op"), type, kind, 0, nodesOf, found.program);
    }

    void addHloOp(const ProfileLine& line, const ProfileEvent& event) {
        if (event.name.starts_with("end: ")) // A mark that newer versions set.
            return;
        const TimedCall* call = m_owners.callAround(line, event);
        if (!call || !call->trace)
            call = m_owners.onlyCall(event, usesXla);
        if (!call)
            m_writer.count("unattributed_ops", 1);
        const Id name = call ? hloName(event, ownerOf(call), "op") : 0;
        if (!name)
            return;
        session::Op row = span(event, call->id, name, trackOf(line));
        if (const auto end = m_taskEnds.find(&event); end != m_taskEnds.end()) {
            row.endNs = sinceOrigin(clock(end->second));
            m_pooledOps.push_back(row);
        } else {
            m_writer.add(row);
        }
    }

    /// Of each trace's first warm call that a profile holds whole.
    void addBlocks() {
        for (const auto& [key, call] : m_owners.calls()) {
            if (!call.trace || call.first || call.xla || call.startNs < m_owners.startNs() ||
                call.endNs > m_owners.endNs() || !m_state.tracesWithBlocks.insert(call.trace).second)
                continue;
            if (const support::Json data =
                    blocksBetween(m_hostLines, call.startNs - m_owners.offsetNs(), call.endNs - m_owners.offsetNs());
                !data.is_null())
                m_writer.add(session::Observation{0, std::string(facts::StepBlocks::kind), call.trace, call.id, 0,
                                                  sinceOrigin(call.startNs), support::dumpJson(data)});
        }
    }

    /// They outlast what their threads went on to do, so they get tracks of their own.
    void addPooledOps() {
        std::ranges::sort(m_pooledOps, {}, &session::Op::startNs);
        std::vector<int64_t> busyUntil;
        for (session::Op& op : m_pooledOps) {
            const auto lane =
                std::ranges::find_if(busyUntil, [&](int64_t ns) { return ns <= op.startNs; }) - busyUntil.begin();
            busyUntil.resize(std::max<size_t>(busyUntil.size(), lane + 1));
            busyUntil[lane] = op.endNs;
            op.track = m_names.track("/pool", lane, "XLA in the thread pool");
            m_writer.add(op);
        }
    }

    void importStream(std::string_view plane, const ProfileLine& line) {
        for (const ProfileEvent& event : line.events) {
            // The lines without correlation ids are summaries that are derived from the streams.
            const auto correlation = event.number("correlation_id");
            if (!correlation)
                continue;
            const auto launch = m_launches.find(*correlation);
            EventOwner owner = launch == m_launches.end() ? EventOwner() : launch->second.first;
            if (!owner.call && owner.kind != EventOwner::Eager) {
                owner = ownerOf(m_owners.onlyCall(event, [](const TimedCall&) { return true; }));
                splitOpEvent(event.text("tf_op"), owner);
            }
            // XLA's autotuner tries kernels out while it compiles.
            if (const auto until = m_compiledUntil.find(owner.call);
                until != m_compiledUntil.end() && clock(event.startNs) < until->second)
                continue;
            const std::string_view copy = event.text("memcpy_details");
            const std::string_view fill = event.text("memset_details");
            const std::string_view kind = !copy.empty() ? "copy" : !fill.empty() ? "fill" : "kernel";
            const Id name =
                event.text("hlo_op").empty() ? nameOf(owner, event.name, kind) : hloName(event, owner, kind);
            session::Op row = span(event, owner.call, name, m_names.track(plane, line.id, line.name));
            row.launchNs = launch == m_launches.end() ? 0 : sinceOrigin(launch->second.second);
            row.bytes = bytesIn(copy.empty() ? fill : copy);
            m_writer.add(row);
        }
    }

    void addPhase(protocol::PhaseKind kind, const TimedCall& call, int64_t startNs, int64_t endNs) {
        if (startNs < endNs && endNs != stillRunning)
            m_writer.add(session::Phase{kind, call.id, call.trace, call.site, call.track, sinceOrigin(startNs),
                                        sinceOrigin(endNs)});
    }

    /// The probe reports compilations itself. If the op that compiled is missing, what came before cannot be told
    /// apart.
    void addPreparation(const TimedCall& call, const FirstRun& run) {
        if (run.firstOpNs <= std::min(run.firstCompilerNs, run.firstHloNs))
            addPhase(protocol::PhaseKind::Optimize, call, call.startNs, run.firstOpNs);
    }

    void finishCalls() {
        std::set<Id> running;
        for (const auto& [key, call] : m_owners.calls()) {
            if (call.endNs == stillRunning)
                running.insert(call.id);
            const FirstRun* run = firstRunOf(call.id);
            // The probe may give up on a long call, so its phases are stored as soon as they are known.
            if (run && (call.endNs != stillRunning || (call.xla ? run->firstHloNs : run->firstOpNs) != stillRunning)) {
                addPreparation(call, *run);
                m_state.firstRuns.erase(call.id);
                m_state.prepared.insert(call.id);
            }
        }
        std::erase_if(m_state.firstRuns, [&](const auto& entry) { return !running.contains(entry.first); });
        std::erase_if(m_state.prepared, [&](Id call) { return !running.contains(call); });
        m_owners.keepStepsOf(running);
    }

    Impl& m_state;
    session::SessionWriter& m_writer;
    ProfileNames& m_names;
    const formats::Profile& m_profile;
    ProfileOwners m_owners;
    const std::vector<const ProfileLine*>& m_hostLines;

    std::map<int64_t, std::pair<EventOwner, int64_t>> m_launches; ///< With their times, by correlation id.
    /// By step and start.
    std::map<std::pair<int64_t, int64_t>, std::pair<const ProfileLine*, const ProfileEvent*>> m_iteratorWork;
    /// Kept only where XLA reports nothing finer, or they would count its time twice.
    std::vector<session::Op> m_xlaLaunches;
    std::map<const ProfileEvent*, int64_t> m_taskEnds;
    std::vector<session::Op> m_pooledOps;
    std::set<Id> m_callsWithHlo;
    /// For the calls that compiled. Their launches took as long as the compiler.
    std::map<Id, int64_t> m_compiledUntil;
};

void ProfileImporter::Impl::add(const nlohmann::json& event, const formats::Profile& profile) {
    programs.learn(profile);
    for (const std::string_view error : profile.errors) {
        if (errors.emplace(error).second)
            writer.addNotice("TensorFlow's profiler reported: " + std::string(error));
    }
    Pass(*this, event, profile).run();
}

ProfileImporter::ProfileImporter(session::SessionWriter& writer) : m_impl(std::make_unique<Impl>(writer)) {}

ProfileImporter::~ProfileImporter() = default;

void ProfileImporter::importPrograms(std::string_view xspace) {
    try {
        m_impl->programs.learn(formats::decodeXSpace(xspace));
    } catch (const formats::FormatError&) {
        m_impl->writer.count("dropped_profiles", 1);
    }
}

void ProfileImporter::import(const nlohmann::json& event, const formats::Profile& profile) {
    m_impl->names.learn(event);
    m_impl->add(event, profile);
}

void ProfileImporter::import(const nlohmann::json& event, std::string_view xspace) {
    try {
        m_impl->names.learn(event);
        if (!xspace.empty())
            m_impl->add(event, formats::decodeXSpace(xspace));
    } catch (const formats::FormatError&) {
        m_impl->writer.count("dropped_profiles", 1);
    } catch (const nlohmann::json::exception&) {
        m_impl->writer.count("dropped_profiles", 1);
    }
}

} // namespace tfscope::recorder
