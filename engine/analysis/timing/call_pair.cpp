#include "analysis/timing/call_pair.h"

#include "analysis/profile/op_profile.h"
#include "analysis/profile/op_sites.h"
#include "analysis/timing/traced_ops.h"

#include <algorithm>
#include <deque>
#include <tuple>

namespace tfscope::analysis {
namespace {

/// The executor runs ops in any order, but eager code runs them in the order of tracing, a loop's rounds one by one.
void linkOps(const session::Session& session, const session::Run& run, CallPair& pair) {
    const std::map<std::string, TracedOp> traced = tracedOps(session, run.id, pair.graph.call.trace);
    std::map<std::string, int> rounds;
    std::vector<std::tuple<int, size_t, size_t, std::string>> wanted;
    for (size_t index = 0; index < pair.graph.ops.size(); ++index) {
        const session::OpName& name = run.opName(pair.graph.ops[index].op.name);
        if (ranOnGpu(name))
            continue;
        for (const std::string& node : name.nodes.empty() ? std::vector{name.node} : name.nodes) {
            if (const auto found = traced.find(node); found != traced.end())
                wanted.emplace_back(rounds[node]++, found->second.position, index, found->second.type);
        }
    }
    // An op that was pruned or folded still ran eagerly, and must not be taken for the next one of its type.
    constexpr auto gone = static_cast<size_t>(-1);
    for (const auto& [node, op] : traced) {
        if (!rounds.contains(node) && node.find("::") == std::string::npos)
            wanted.emplace_back(0, op.position, gone, op.type);
    }
    std::sort(wanted.begin(), wanted.end());

    std::map<std::string, std::deque<size_t>> unmatched;
    for (size_t index = 0; index < pair.eager.ops.size(); ++index)
        if (!pair.eager.ops[index].gpu)
            unmatched[pair.eager.ops[index].type].push_back(index);
    std::map<std::string, int64_t> spare;
    for (const auto& [type, indices] : unmatched)
        spare[type] = std::ssize(indices);
    for (const auto& [round, position, index, type] : wanted)
        spare[type] -= index != gone;
    for (const auto& [round, position, index, type] : wanted) {
        std::deque<size_t>& candidates = unmatched[type];
        if (candidates.empty() || (index == gone && spare[type]-- <= 0))
            continue;
        if (index != gone)
            pair.links.emplace_back(index, candidates.front());
        candidates.pop_front();
    }
}

} // namespace

CallPicture pictureOf(const session::Session& session, const session::Run& run, const session::Call& call) {
    CallPicture picture{.call = call};
    const OpSites sites(session);
    std::map<bool, std::vector<int64_t>> laneEnds;
    for (const session::Op& op : session.opsOfCall(run.id, call.id)) {
        const session::OpName& name = run.opName(op.name);
        const session::Site& site = run.site(sites.of(run, name).site);
        const bool gpu = ranOnGpu(name);
        std::vector<int64_t>& ends = laneEnds[gpu];
        const auto lane =
            std::find_if(ends.begin(), ends.end(), [&](int64_t end) { return end <= op.startNs; }) - ends.begin();
        ends.resize(std::max(ends.size(), static_cast<size_t>(lane) + 1));
        ends[lane] = op.endNs;
        picture.ops.push_back(
            {op, name.type, name.node, site.line ? run.place(site.file, site.line) : "", gpu, static_cast<int>(lane)});
    }
    const auto cpuLanes = static_cast<int>(laneEnds[false].size());
    for (PlacedOp& op : picture.ops)
        op.lane += op.gpu ? cpuLanes : 0;
    picture.lanes = std::max(1, cpuLanes + static_cast<int>(laneEnds[true].size()));
    return picture;
}

std::optional<CallPair> pairCalls(const session::Session& session, const Comparison& comparison,
                                  const FunctionComparison& function) {
    if (!function.graph.timedCall || !function.eager.timedCall)
        return std::nullopt;
    const auto graphCall = session.call(comparison.graphRun, function.graph.timedCall);
    const auto eagerCall = session.call(comparison.eagerRun, function.eager.timedCall);
    if (!graphCall || !eagerCall)
        return std::nullopt;
    const auto graphRun = session.run(comparison.graphRun);
    CallPair pair{pictureOf(session, *graphRun, *graphCall),
                  pictureOf(session, *session.run(comparison.eagerRun), *eagerCall),
                  {}};
    linkOps(session, *graphRun, pair);
    return pair;
}

} // namespace tfscope::analysis
