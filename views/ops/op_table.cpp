#include "ops/op_table.h"

#include "analysis/timing/statistics.h"
#include "analysis/timing/traced_ops.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

namespace tfscope::views {
namespace {

bool runsBodies(std::string_view type) {
    return type.ends_with("While") || type.ends_with("If") || type.ends_with("Case") ||
           type.ends_with("PartitionedCall");
}

class OpTabulator {
public:
    OpTabulator(const session::Session& session, const session::Run& run, OpSites& sites, const OpQuery& query)
        : m_session(session), m_run(run), m_sites(sites), m_query(query) {
        for (const auto& [id, name] : run.opNames) {
            if (name.node.find("::") != std::string::npos)
                m_tracesWithTimedBodies.insert(name.trace);
        }
    }

    OpTable tabulate(const std::atomic<bool>& cancelled) {
        const auto addOp = [&](const session::Op& op) {
            const bool onlyTouches = m_query.range && op.startNs < op.endNs &&
                                     (op.endNs == m_query.range->startNs || op.startNs == m_query.range->endNs);
            if (Group* group = onlyTouches ? nullptr : add(op.name, {1, op.endNs - op.startNs, op.bytes}))
                group->durations.push_back(float(op.endNs - op.startNs));
            return !cancelled;
        };
        if (m_query.call) {
            std::ranges::for_each(m_session.opsOfCall(m_run.id, m_query.call), addOp);
        } else if (m_query.range || m_query.quantiles) {
            m_session.forEachOp(m_run.id, addOp, m_query.range.value_or(session::TimeRange()));
        } else {
            for (const auto& [name, total] : m_run.opTotals)
                add(name, total);
        }
        return cancelled ? OpTable() : finish();
    }

private:
    struct Group {
        OpRow row;
        std::vector<float> durations; ///< Single precision, since there can be twenty million.
        int64_t longestNs = -1;
    };
    /// The group of an op name; null if the query leaves it out.
    struct Member {
        Group* group = nullptr;
        int64_t totalNs = 0;
    };

    Group* groupOf(const session::OpName& name) {
        if (m_query.function && m_run.functionOf(m_run.trace(name.trace)).id != m_query.function)
            return nullptr;
        const session::Site& site = m_run.site(m_sites.siteOf(m_session, m_run, name));
        OpRow row{.type = name.type, .file = site.file, .line = site.line, .gpu = name.kind != "op"};
        row.encloses = runsBodies(name.type) && m_tracesWithTimedBodies.contains(name.trace);
        std::string key = name.type;
        if (m_query.grouping == OpGrouping::Line) {
            if (row.encloses)
                return nullptr;
            row.type.clear();
            key = site.file + ':' + std::to_string(site.line);
        } else if (m_query.grouping == OpGrouping::Node) {
            row.node = name.node;
            // The traces of one function share their node names, and are added up.
            key += ' ' + std::to_string(m_run.functionOf(m_run.trace(name.trace)).id) + ' ' + name.node + ' ' +
                   site.file + std::to_string(site.line);
        }
        Group& group = m_groups.try_emplace({row.gpu, row.encloses, key}, Group{row}).first->second;
        if (group.row.line != site.line || group.row.file != site.file)
            group.row.line = 0;
        return &group;
    }

    Group* add(Id name, const session::OpTotal& total) {
        const auto [entry, isNew] = m_members.try_emplace(name);
        Member& member = entry->second;
        if (isNew)
            member.group = groupOf(m_run.opName(name));
        if (member.group) {
            member.totalNs += total.totalNs;
            member.group->row.count += total.count;
            member.group->row.totalNs += total.totalNs;
            member.group->row.bytes += total.bytes;
        }
        return member.group;
    }

    OpTable finish() {
        for (const auto& [id, member] : m_members) {
            if (member.group && member.totalNs > member.group->longestNs) {
                const session::OpName& name = m_run.opName(id);
                member.group->longestNs = member.totalNs;
                member.group->row.trace = name.trace;
                member.group->row.tracedNode = name.nodes.empty() ? name.node : name.nodes.back();
            }
        }
        OpTable table;
        for (auto& [key, group] : m_groups) {
            if (!group.durations.empty()) {
                std::vector<double> sorted(group.durations.begin(), group.durations.end());
                group.durations = std::vector<float>();
                std::sort(sorted.data(), sorted.data() + sorted.size());
                group.row.medianNs = analysis::quantile(sorted, 0.5);
                group.row.p95Ns = analysis::quantile(sorted, 0.95);
            }
            table.count += group.row.count;
            (group.row.gpu ? table.gpuNs : table.cpuNs) += group.row.encloses ? 0 : group.row.totalNs;
            table.rows.push_back(std::move(group.row));
        }
        std::ranges::stable_sort(table.rows, std::greater(), &OpRow::totalNs);
        return table;
    }

    const session::Session& m_session;
    const session::Run& m_run;
    OpSites& m_sites;
    const OpQuery& m_query;
    std::set<Id> m_tracesWithTimedBodies;
    std::map<std::tuple<bool, bool, std::string>, Group> m_groups;
    std::unordered_map<Id, Member> m_members;
};

} // namespace

struct OpSites::Impl {
    std::mutex mutex;
    std::map<Id, std::map<std::string, analysis::TracedOp>> traces;
};

OpSites::OpSites() : m_impl(std::make_unique<Impl>()) {}

OpSites::~OpSites() = default;

Id OpSites::siteOf(const session::Session& session, const session::Run& run, const session::OpName& name) {
    if (name.site || !run.trace(name.trace).finished)
        return name.site;
    const std::lock_guard lock(m_impl->mutex);
    if (!m_impl->traces.contains(name.trace))
        m_impl->traces[name.trace] = analysis::tracedOps(session, run.id, name.trace);
    const auto& ops = m_impl->traces[name.trace];
    // As on the graph, a fused op's time goes to the last node that it stands for.
    for (auto node = name.nodes.rbegin(); node != name.nodes.rend(); ++node) {
        if (const auto found = ops.find(*node); found != ops.end() && found->second.site)
            return found->second.site;
    }
    const auto found = ops.find(name.node);
    return found == ops.end() ? 0 : found->second.site;
}

OpTable tabulateOps(const session::Session& session, const session::Run& run, OpSites& sites, const OpQuery& query,
                    const std::atomic<bool>& cancelled) {
    return OpTabulator(session, run, sites, query).tabulate(cancelled);
}

} // namespace tfscope::views
