#include "session/run.h"

#include "session/error_text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace tfscope::session {
namespace {

constexpr std::array<std::string_view, 8> endingNames{"running", "exited",    "max_calls", "crashed",
                                                      "stopped", "timed_out", "failed",    "abandoned"};

template <class Row>
const Row& rowOrEmpty(const std::map<Id, Row>& rows, Id id) {
    static const Row empty{};
    const auto found = rows.find(id);
    return found == rows.end() ? empty : found->second;
}

} // namespace

std::string_view endingName(Ending ending) {
    return endingNames.at(static_cast<size_t>(ending));
}

Ending endingNamed(std::string_view name) {
    const auto* found = std::ranges::find(endingNames, name);
    return found == endingNames.end() ? Ending::Abandoned : static_cast<Ending>(found - endingNames.begin());
}

const Site& Run::site(Id id) const {
    return rowOrEmpty(sites, id);
}

std::string Function::label() const {
    if (kerasStep.empty())
        return {};
    const std::string_view method = kerasStep == "training" ? "fit" : kerasStep == "test" ? "evaluate" : "predict";
    return fmt::format("{}: {} step", method, kerasStep);
}

std::string Function::title() const {
    if (kerasStep.empty() || models.empty())
        return kerasStep.empty() ? name : label();
    return fmt::format("{} of {}", label(),
                       models.size() == 1 ? models.front() : fmt::format("{} models", models.size()));
}

const Function& Run::function(Id id) const {
    return rowOrEmpty(functions, id);
}

const FunctionObject& Run::object(Id id) const {
    return rowOrEmpty(objects, id);
}

const Trace& Run::trace(Id id) const {
    return rowOrEmpty(traces, id);
}

const Compilation& Run::compilation(Id id) const {
    return rowOrEmpty(compilations, id);
}

const OpName& Run::opName(Id id) const {
    return rowOrEmpty(opNames, id);
}

const Track& Run::track(Id id) const {
    return rowOrEmpty(tracks, id);
}

const Key& Run::key(Id id) const {
    static const Key empty;
    const auto& found = rowOrEmpty(keys, id);
    return found ? *found : empty;
}

const Source* Run::source(const std::string& file) const {
    const auto found = std::ranges::find(sources, file, &Source::file);
    return found == sources.end() ? nullptr : &*found;
}

std::vector<const Site*> Run::stack(Id innermost) const {
    std::vector<const Site*> frames;
    for (const Site* frame = &site(innermost); frame->id != 0; frame = &site(frame->caller))
        frames.push_back(frame);
    return frames;
}

const Process& Run::process(Id id) const {
    static const Process none;
    const auto found = processes.find(id);
    return found == processes.end() ? none : found->second;
}

int64_t Run::recordedNs() const {
    int64_t ns = processes.empty() ? durationNs : 0;
    for (const auto& [id, each] : processes)
        ns += each.endNs - each.startNs;
    return ns;
}

int64_t Run::droppedEvents() const {
    int64_t dropped = 0;
    for (const auto& [name, value] : counters)
        dropped += name.starts_with("dropped_") ? value : 0;
    return dropped;
}

std::string Run::shortPath(const std::string& file) const {
    const std::string folder = script.starts_with('/') ? script.substr(0, script.rfind('/') + 1) : directory + '/';
    return file.starts_with(folder) ? file.substr(folder.size()) : file;
}

std::string Run::place(const std::string& file, int line) const {
    if (const Source* text = source(file)) {
        const auto next = std::ranges::upper_bound(text->cells, line);
        if (next != text->cells.begin())
            return fmt::format("{}, cell {}, line {}", shortPath(file), next - text->cells.begin(),
                               int64_t{line} - *(next - 1) + 1);
    }
    return line > 0 ? fmt::format("{}:{}", shortPath(file), line) : shortPath(file);
}

std::string Run::label() const {
    return fmt::format("{}{}{} · {}", backend, version.empty() ? "" : " ", version, device);
}

std::string Run::outcome() const {
    if (imported())
        return "It was imported from a profile.";
    const std::string where = endLine > 0 ? " at " + place(endFile, endLine) : "";
    switch (ending) {
    case Ending::Running: return paused ? "The script is paused." : "The script is running.";
    case Ending::MaxCalls: return "The recording ended at its bound on calls.";
    case Ending::Stopped: return fmt::format("The script was stopped{}.", where);
    case Ending::TimedOut: return fmt::format("The script ran out of time, and was stopped{}.", where);
    case Ending::Failed: return "The recording broke off before the script ended.";
    case Ending::Abandoned:
        return "The recording was cut off: tfscope was killed, or this is a copy made while it ran.";
    case Ending::Crashed:
        return fmt::format("The script crashed{}: {}", where, error ? error->message : "a signal ended it.");
    case Ending::Exited: break;
    }
    if (error) {
        const std::string_view words = ownWordsOf(error->message);
        const std::string_view gist = words.substr(0, words.find('\n'));
        return fmt::format("{}{}{}{}", error->type, where, gist.empty() ? "" : ": ", gist);
    }
    if (endLine > 0)
        return fmt::format("The script called sys.exit{}, with status {}.", where, status.value_or(0));
    return status.value_or(0) == 0 ? "The script finished."
                                   : fmt::format("The script exited with status {}.", status.value_or(0));
}

} // namespace tfscope::session
