#include "recorder/profile_names.h"

#include "session/writer.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace tfscope::recorder {
namespace {

/// tf.data starts new threads for every iterator. Past this many of one name, they share tracks.
constexpr size_t maxPoolTracks = 256;
constexpr int64_t maxOutputBytes = int64_t{1} << 40;

} // namespace

void ProfileNames::learn(const nlohmann::json& event) {
    for (const auto& trace : event.at("traces")) {
        Nodes& nodes = m_traces[trace.at("trace").get<session::Id>()];
        for (const auto& [name, origins] : trace.at("origins").items())
            nodes.origins[name] = origins.get<std::vector<std::string>>();
        for (const auto& [path, node] : trace.at("paths").items())
            nodes.paths[path] = node.get<std::string>();
        if (const auto sizes = trace.find("bytes"); sizes != trace.end()) {
            for (const auto& [name, size] : sizes->items())
                nodes.bytes[name] = std::clamp<int64_t>(size.get<int64_t>(), 0, maxOutputBytes);
        }
        // The slices of a long first run come before the origins of its nodes.
        const session::Id id = trace.at("trace");
        for (auto op = m_ops.lower_bound(std::tuple(id, "", "", "", 0, 0));
             op != m_ops.end() && std::get<0>(op->first) == id; ++op) {
            const auto& [owner, node, type, kind, site, program] = op->first;
            if (const auto known = nodes.origins.find(node); known != nodes.origins.end())
                m_writer.add(session::OpName{op->second, type, kind, owner, node, known->second, site, program});
        }
    }
    for (const auto& [name, trace] : event.at("dataset_ops").items())
        m_datasetOps[name] = trace.get<session::Id>();
}

bool ProfileNames::runs(session::Id trace, std::string_view node) const {
    const auto found = m_traces.find(trace);
    return found != m_traces.end() && (found->second.origins.empty() || found->second.origins.contains(node));
}

void ProfileNames::addTracedNodes(session::Id trace, std::string_view name, std::vector<std::string>& nodes) const {
    const auto found = m_traces.find(trace);
    if (found == m_traces.end())
        return;
    const auto add = [&](const std::string& node) {
        if (std::ranges::find(nodes, node) == nodes.end())
            nodes.push_back(node);
    };
    const auto& [origins, paths, bytes] = found->second;
    if (const auto known = origins.find(name); known != origins.end()) {
        std::ranges::for_each(known->second, add);
        return;
    }
    // Inlining and XLA put scopes in front of a node's name.
    while (true) {
        if (const auto known = paths.find(name); known != paths.end()) {
            add(known->second);
            return;
        }
        const size_t slash = name.find('/');
        if (slash == std::string_view::npos)
            return;
        name.remove_prefix(slash + 1);
    }
}

int64_t ProfileNames::outputBytes(session::Id trace, std::string_view node) const {
    const auto found = m_traces.find(trace);
    if (found == m_traces.end())
        return 0;
    const auto size = found->second.bytes.find(node);
    return size == found->second.bytes.end() ? 0 : size->second;
}

session::Id ProfileNames::datasetTrace(std::string_view event) const {
    const auto found = m_datasetOps.find(event);
    return found == m_datasetOps.end() ? 0 : found->second;
}

session::Id ProfileNames::store(session::OpName name) {
    name.id = m_writer.freshId();
    m_writer.add(name);
    m_ops[{name.trace, name.node, name.type, name.kind, name.site, name.program}] = name.id;
    return name.id;
}

session::Id ProfileNames::track(std::string_view plane, int64_t line, std::string_view name) {
    session::Id& track = m_tracks[{std::string(plane), line}];
    if (track)
        return track;
    constexpr std::string_view devicePrefix = "/device:";
    if (plane.starts_with(devicePrefix)) {
        track = m_writer.freshId();
        m_writer.add(session::Track{track, fmt::format("{} {}", plane.substr(devicePrefix.size()), name), "gpu"});
        return track;
    }
    const std::string poolName(name.empty() ? "thread" : name.substr(0, name.find('/')));
    std::vector<session::Id>& pool = m_pools[poolName];
    if (pool.size() == maxPoolTracks)
        return track = pool[m_recycled++ % maxPoolTracks];
    track = pool.emplace_back(m_writer.freshId());
    m_writer.add(session::Track{track, fmt::format("{} {}", poolName, pool.size()), "executor"});
    return track;
}

} // namespace tfscope::recorder
